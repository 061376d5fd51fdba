import { Anchor, Button, Divider, PasswordInput, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useState } from "react";
import { Link } from "react-router";

import { $api, type Schemas } from "@/api/client";
import { Form } from "@/components/Form";
import { QueryState } from "@/components/QueryState";
import { signIn } from "@/session/session";

interface SignInWaysProps {
  /** Where an identity provider sends the browser back to. */
  next: string;
  /** For the ways that leave this page. */
  target?: "_blank";
}

/** The providers and the password form, as far as the gateway offers them. */
export function SignInWays(props: SignInWaysProps) {
  const methods = $api.useQuery("get", "/api/auth/methods", {}, { meta: { pinned: true } });
  return <QueryState query={methods}>{(ways) => <Ways ways={ways} {...props} />}</QueryState>;
}

function Ways({ ways, next, target }: SignInWaysProps & { ways: Schemas["SignInMethods"] }) {
  const [emergency, setEmergency] = useState(false);
  const withPassword = ways.password || emergency;
  return (
    <>
      {ways.providers.map(({ key, name, startUrl }) => (
        <Button
          key={key}
          component="a"
          href={`${startUrl}?next=${encodeURIComponent(next)}`}
          target={target}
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
        <Anchor component={Link} to="/set-password" target={target} size="sm" ta="center">
          Forgot your password?
        </Anchor>
      )}
    </>
  );
}

function PasswordForm() {
  const form = useForm({ initialValues: { email: "", password: "" } });
  return (
    <Form form={form} submit={signIn} submitLabel="Sign in" transient wide>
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
