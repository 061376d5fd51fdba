import { PasswordInput } from "@mantine/core";
import { matchesField, type UseFormReturnType } from "@mantine/form";

export const newPasswordRules = { repeated: matchesField("password", "The two passwords differ.") };

/** The inputs `password` and `repeated`. */
export function NewPassword<Values>({ form }: { form: UseFormReturnType<Values> }) {
  const shared = { autoComplete: "new-password", required: true, withAsterisk: false };
  return (
    <>
      <PasswordInput
        label="New password"
        description="8 characters or more."
        {...shared}
        {...form.getInputProps("password")}
      />
      <PasswordInput label="Repeat it" {...shared} {...form.getInputProps("repeated")} />
    </>
  );
}
