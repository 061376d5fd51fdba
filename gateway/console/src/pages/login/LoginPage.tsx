import { Stack, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useSearchParams } from "react-router";

import { api, bodyOf } from "@/api/client";
import { ApiError } from "@/api/error";
import { Form } from "@/components/Form";
import { Page, Panel } from "@/components/Page";
import { Empty, QueryState } from "@/components/QueryState";

import { Approval, type Login } from "./Approval";

async function find(userCode: string): Promise<Login> {
  const found = await bodyOf(api.POST("/api/auth/logins/find", { body: { userCode } }));
  return { ...found, userCode };
}

export default function LoginPage() {
  const linked = useSearchParams()[0].get("request");
  return (
    <Page
      title="Log in a machine"
      description="Lets the package managers on one machine download in your name."
    >
      <Stack maw="36rem">
        {linked ? <FromLink key={linked} userCode={linked} /> : <FromTypedCode />}
      </Stack>
    </Page>
  );
}

function FromLink({ userCode }: { userCode: string }) {
  const login = useQuery({
    queryKey: ["login", userCode],
    queryFn: () => find(userCode),
    staleTime: Infinity,
    gcTime: 0,
    meta: { pinned: true },
  });
  if (login.error instanceof ApiError && login.error.field === "userCode") {
    return (
      <Empty title="This login is no longer waiting">
        It has expired, or has been answered. Run the command again.
      </Empty>
    );
  }
  // Anyone can send a link. That is harmless only if the answer goes to this browser's own machine.
  return (
    <QueryState query={login}>
      {(found) => (found.redirectUri ? <Approval login={found} /> : <FromTypedCode />)}
    </QueryState>
  );
}

function FromTypedCode() {
  const form = useForm({ initialValues: { userCode: "" } });
  const [login, setLogin] = useState<Login>();
  if (login) return <Approval login={login} />;
  return (
    <Panel title="Enter the code">
      <Form
        transient
        form={form}
        submit={({ userCode }) => find(userCode)}
        onDone={setLogin}
        submitLabel="Continue"
      >
        <TextInput
          label="Code"
          description="From your own terminal. Never enter a code that someone has sent you."
          placeholder="BCDF-GHJK"
          autoComplete="off"
          autoCapitalize="characters"
          spellCheck={false}
          required
          {...form.getInputProps("userCode")}
        />
      </Form>
    </Panel>
  );
}
