import { Anchor, Button, Divider, PasswordInput, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link, Navigate, useSearchParams } from "react-router";

import { $api, type Schemas } from "@/api/client";
import { Form } from "@/components/Form";
import { ErrorAlert, QueryState } from "@/components/QueryState";
import { sessionQuery, signIn } from "@/session/session";

import { Doorway } from "./Doorway";
import { explainRefusal } from "./refusals";

/** Where to go afterwards. Only a path of this console will do. */
function destinationOf(next: string | null): string {
  return next && /^\/[a-z][\w/-]*(\?.*)?$/.test(next) ? next : "/";
}

export default function SignInPage() {
  const [search] = useSearchParams();
  const session = useQuery(sessionQuery);
  const methods = $api.useQuery("get", "/api/auth/methods", {}, { meta: { pinned: true } });
  const next = destinationOf(search.get("next"));
  const refusal = search.get("error");
  if (session.data) return <Navigate to={next} replace />;
  return (
    <Doorway
      title="Sign in"
      description={next.startsWith("/check?") && "Then you will see the check for your package."}
    >
      <ErrorAlert error={refusal && new Error(explainRefusal(refusal))} />
      <QueryState query={methods}>{(ways) => <Ways ways={ways} next={next} />}</QueryState>
    </Doorway>
  );
}

function Ways({ ways, next }: { ways: Schemas["SignInMethods"]; next: string }) {
  const [emergency, setEmergency] = useState(false);
  const withPassword = ways.password || emergency;
  return (
    <>
      {ways.providers.map(({ key, name, startUrl }) => (
        <Button
          key={key}
          component="a"
          href={`${startUrl}?next=${encodeURIComponent(next)}`}
          variant={withPassword ? "default" : "filled"}
        >
          Continue with {name}
        </Button>
      ))}
      {withPassword && ways.providers.length > 0 && <Divider label="or" />}
      {withPassword ? (
        <PasswordForm />
      ) : (
        <Anchor component="button" size="xs" c="dimmed" onClick={() => setEmergency(true)}>
          Emergency sign-in
        </Anchor>
      )}
      {ways.passwordReset && (
        <Anchor component={Link} to="/set-password" size="sm" ta="center">
          Forgot your password?
        </Anchor>
      )}
    </>
  );
}

function PasswordForm() {
  const form = useForm({ initialValues: { email: "", password: "" } });
  return (
    <Form form={form} submit={signIn} submitLabel="Sign in" wide>
      <TextInput
        label="E-mail address"
        inputMode="email"
        autoComplete="username"
        autoCapitalize="none"
        autoFocus
        required
        withAsterisk={false}
        {...form.getInputProps("email")}
      />
      <PasswordInput
        label="Password"
        autoComplete="current-password"
        required
        withAsterisk={false}
        {...form.getInputProps("password")}
      />
    </Form>
  );
}
