import { Alert, Anchor, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { Link, useLocation, useNavigate } from "react-router";

import { api, bodyOf, type Schemas } from "@/api/client";
import { ApiError } from "@/api/error";
import { Form } from "@/components/Form";
import { NewPassword, newPasswordRules } from "@/components/NewPassword";
import { notifyDone } from "@/components/notify";
import { QueryState } from "@/components/QueryState";
import { signIn } from "@/session/session";

import { Doorway } from "./Doorway";

/** The link's token, taken out of the address bar, where others could read it. */
function useLinkToken(): string {
  const given = useLocation().hash.slice(1);
  const navigate = useNavigate();
  const [token, setToken] = useState(given);
  if (given && given !== token) setToken(given);
  useEffect(() => {
    if (given) void navigate("/set-password", { replace: true });
  }, [given, navigate]);
  return token;
}

/** Where an invitation or a reset link leads. Without a link, it asks for one. */
export default function SetPasswordPage() {
  const token = useLinkToken();
  const link = useQuery({
    queryKey: ["link", token],
    queryFn: () => bodyOf(api.POST("/api/auth/check-link", { body: { token } })),
    enabled: token !== "",
    staleTime: Infinity,
    meta: { pinned: true },
  });
  const isSpent = link.error instanceof ApiError && link.error.code === "link_invalid";
  if (!token || isSpent) return <AskForLink notice={link.error?.message} />;
  return (
    <Doorway title={link.data?.purpose === "invitation" ? "Welcome" : "Choose a password"}>
      <QueryState query={link}>{(found) => <Choose link={found} token={token} />}</QueryState>
    </Doorway>
  );
}

function Choose({ link, token }: { link: Schemas["PasswordLink"]; token: string }) {
  const navigate = useNavigate();
  const form = useForm({
    initialValues: { password: "", repeated: "" },
    validate: newPasswordRules,
  });
  async function choose({ password }: { password: string }): Promise<void> {
    await api.POST("/api/auth/set-password", { body: { token, password } });
    notifyDone("Your password is set.");
    // The link is spent by now, so if this fails the sign-in page is the way on.
    await signIn({ email: link.email, password }).catch(() => undefined);
    await navigate(link.purpose === "invitation" ? "/setup" : "/");
  }
  return (
    <Form form={form} submit={choose} submitLabel="Set password and sign in" transient wide>
      <TextInput label="E-mail address" value={link.email} autoComplete="username" readOnly />
      <NewPassword form={form} />
    </Form>
  );
}

function AskForLink({ notice }: { notice?: string }) {
  const [asked, setAsked] = useState(false);
  const form = useForm({ initialValues: { email: "" } });
  return (
    <Doorway title="Reset your password" description="You get a link by e-mail.">
      {notice && !asked && <Alert color="yellow">{notice}</Alert>}
      {asked ? (
        <Alert color="teal">If that address has an account, a link is on its way.</Alert>
      ) : (
        <Form
          transient
          form={form}
          submit={(body) => api.POST("/api/auth/password-reset", { body })}
          onDone={() => setAsked(true)}
          submitLabel="Send a link"
          wide
        >
          <TextInput
            label="E-mail address"
            inputMode="email"
            autoComplete="username"
            required
            withAsterisk={false}
            {...form.getInputProps("email")}
          />
        </Form>
      )}
      <Anchor component={Link} to="/sign-in" size="sm" ta="center">
        Back to sign-in
      </Anchor>
    </Doorway>
  );
}
