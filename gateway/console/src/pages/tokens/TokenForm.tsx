import { Select, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";

import { api, bodyOf, type Schemas } from "@/api/client";
import { Form } from "@/components/Form";

export type CreatedToken = Schemas["CreatedRegistryToken"];

const LONGEST = "longest";
const LIFETIMES = [
  { value: "1h", label: "1 hour" },
  { value: "1d", label: "1 day" },
  { value: "7d", label: "7 days" },
  { value: LONGEST, label: "As long as this gateway allows" },
];

interface TokenFormProps {
  name?: string;
  onCreated: (token: CreatedToken) => void;
  onCancel: () => void;
}

export function TokenForm({ name = "", onCreated, onCancel }: TokenFormProps) {
  const form = useForm({ initialValues: { name, expiresIn: LONGEST } });
  function create(values: typeof form.values): Promise<CreatedToken> {
    const expiresIn = values.expiresIn === LONGEST ? undefined : values.expiresIn;
    return bodyOf(api.POST("/api/me/registry-tokens", { body: { name: values.name, expiresIn } }));
  }
  return (
    <Form form={form} submit={create} onDone={onCreated} onCancel={onCancel} submitLabel="Create">
      <TextInput
        label="Name"
        description="Where you will use it, so that you know which one to revoke."
        placeholder="Laptop"
        required
        data-autofocus
        {...form.getInputProps("name")}
      />
      <Select label="Lasts" data={LIFETIMES} {...form.getInputProps("expiresIn")} />
    </Form>
  );
}
