import { Button, Group, Stack } from "@mantine/core";
import type { UseFormReturnType } from "@mantine/form";
import { useMutation } from "@tanstack/react-query";
import { type ReactNode, use, useRef, useState } from "react";

import { ApiError } from "@/api/error";
import { SessionContext } from "@/session/session";

import { SaveError } from "./SaveError";
import { useUnsaved } from "./unsaved";

/** The form's field that a server's path falls in: `members[2]` is in `members`. */
function fieldHolding(path: string, values: unknown): string | undefined {
  const found: string[] = [];
  let value = values;
  for (const step of path.split(/[.[\]]+/).filter(Boolean)) {
    if (typeof value !== "object" || value === null || !(step in value)) break;
    const inner: unknown = (value as Record<string, unknown>)[step];
    // A list of plain values is one input.
    if (Array.isArray(value) && typeof inner !== "object") break;
    found.push(step);
    value = inner;
  }
  return found.join(".") || undefined;
}

interface FormProps<Values, Result> {
  form: UseFormReturnType<Values>;
  /**
   * Calls the API, or gives `false` if it stopped short of saving. What it throws is shown beside
   * the field it names, or above the buttons.
   */
  submit: (values: Values) => Promise<Result>;
  onDone?: (result: Result) => unknown;
  /** For a form whose fields are not named as in the request. */
  fieldFor?: (serverField: string) => string | undefined;
  submitLabel: string;
  onCancel?: () => void;
  /** More buttons, at the start of the row. */
  actions?: ReactNode;
  /** Hides the submit button; disable the inputs with a `Fieldset`. */
  readOnly?: boolean;
  /** It only asks a question, so leaving it loses nothing. */
  transient?: boolean;
  /** A button as wide as the form. */
  wide?: boolean;
  children: ReactNode;
}

export function Form<Values, Result>(props: FormProps<Values, Result>) {
  const { form, submit, onDone, fieldFor, submitLabel, onCancel, actions, readOnly, wide } = props;
  const element = useRef<HTMLFormElement>(null);
  const [unplaced, setUnplaced] = useState<unknown>(null);
  const hadSession = use(SessionContext) !== null;
  const saved = useRef<Values>(null);
  const isUnsaved = () => form.isDirty() && form.getValues() !== saved.current;
  useUnsaved(!props.transient && !readOnly && isUnsaved);

  const inputOf = (field: string) =>
    element.current?.querySelector<HTMLElement>(`[data-path="${CSS.escape(field)}"]`);

  function show(error: unknown): void {
    // The sign-in takes over, and the form returns once that is mended.
    if (hadSession && error instanceof ApiError && error.status === 401) return;
    if (error instanceof ApiError && error.field) {
      const field = fieldFor?.(error.field) ?? fieldHolding(error.field, form.getValues());
      const input = field ? inputOf(field) : null;
      if (field && input) {
        form.setFieldError(field, error.reason);
        input.focus();
        return;
      }
    }
    setUnplaced(error);
  }

  const mutation = useMutation({
    mutationFn: (values: Values) => submit(values),
    onMutate: () => setUnplaced(null),
    onSuccess: (result, values) => {
      if (result !== false) saved.current = values;
      return onDone?.(result);
    },
    onError: show,
  });

  return (
    <form
      ref={element}
      onSubmit={(event) => {
        // React carries a dialog's event up to the form that opened it.
        event.stopPropagation();
        form.onSubmit(
          () => mutation.mutate(form.getValues()),
          (errors) => inputOf(Object.keys(errors)[0] ?? "")?.focus(),
        )(event);
      }}
    >
      <Stack>
        {props.children}
        <SaveError error={unplaced} onRetry={() => element.current?.requestSubmit()} />
        <Group justify="flex-end" gap="xs">
          {actions && (
            <Group gap="xs" mr="auto">
              {actions}
            </Group>
          )}
          {onCancel && (
            <Button variant="default" onClick={onCancel}>
              {readOnly ? "Close" : "Cancel"}
            </Button>
          )}
          {!readOnly && (
            <Button type="submit" fullWidth={wide} loading={mutation.isPending}>
              {submitLabel}
            </Button>
          )}
        </Group>
      </Stack>
    </form>
  );
}
