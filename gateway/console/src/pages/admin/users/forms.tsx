import { Text, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";

import { api, bodyOf, type Schemas } from "@/api/client";
import { CodeBlock } from "@/components/Copy";
import { notifyDone } from "@/components/notify";
import { saveRecord } from "@/components/saveRecord";
import { formatMoment } from "@/lib/format";
import type { Role } from "@/session/session";

import { Warnings } from "../shared/cells";
import { type DialogProps, openDialog, showNotice } from "../shared/dialog";
import { Choice } from "../shared/inputs";
import { RecordForm } from "../shared/RecordForm";

export type User = Schemas["User"];

export const ROLES: Record<Role, { label: string; explanation: string }> = {
  developer: {
    label: "Developer",
    explanation: "Installs and checks packages, and asks for waivers.",
  },
  auditor: {
    label: "Auditor",
    explanation: "Reads everything that is not secret, and changes nothing.",
  },
  security: { label: "Security", explanation: "Manages policies, people and settings." },
};

/** The gateway gives the link only when it did not mail it. */
export function showLink({ email, url, emailError, expiresAt }: Schemas["IssuedLink"]): void {
  if (!url) {
    notifyDone(`The link is mailed to ${email}.`);
    return;
  }
  showNotice(
    `Pass this link to ${email}`,
    <>
      <Warnings items={emailError ? [`The mail could not be sent: ${emailError}`] : []} />
      <CodeBlock label="Link" code={url} />
      <Text size="sm">It is not shown again, and works until {formatMoment(expiresAt)}.</Text>
    </>,
  );
}

export function invite(): void {
  openDialog("Invite someone", (close) => <Invitation close={close} />);
}

export function changeRole(user: User): void {
  openDialog(`Role of ${user.email}`, (close) => <RoleForm user={user} close={close} />);
}

function Invitation({ close }: DialogProps) {
  const form = useForm<{ email: string; role: Role }>({
    initialValues: { email: "", role: "developer" },
  });
  return (
    <RecordForm
      form={form}
      close={close}
      submitLabel="Invite"
      onDone={showLink}
      submit={(body) => bodyOf(api.POST("/api/auth/invitations", { body }))}
    >
      <TextInput
        label="E-mail address"
        inputMode="email"
        required
        data-autofocus
        {...form.getInputProps("email")}
      />
      <Choice label="Role" options={ROLES} {...form.getInputProps("role")} />
    </RecordForm>
  );
}

function RoleForm({ user, close }: DialogProps & { user: User }) {
  const form = useForm({ initialValues: { role: user.role } });
  return (
    <RecordForm
      form={form}
      close={close}
      submitLabel="Save"
      done="The role is saved."
      submit={(body) => saveRecord("/api/admin/users/{id}", user, body)}
    >
      <Choice
        label="Role"
        description="It applies at once, also to open sessions."
        options={ROLES}
        {...form.getInputProps("role")}
      />
    </RecordForm>
  );
}
