import { Button, Group, Stack, Text } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";

import { openDialog } from "./DialogStack";
import { notifyDone } from "./notify";
import { SaveError } from "./SaveError";

interface Confirmation {
  title: string;
  /** What will follow from it. */
  message: ReactNode;
  /** The button's text: a verb, such as "Delete". */
  verb: string;
  action: () => Promise<unknown>;
  /** The notification after success. */
  done?: string;
  /** Gives the button the ordinary colour, for a step that destroys nothing. */
  harmless?: boolean;
}

/** Asks before acting. The dialog stays open, with the server's message, if the action fails. */
export function confirm(confirmation: Confirmation): void {
  openDialog(confirmation.title, (close) => <Question {...confirmation} onClose={close} />, "md");
}

function Question(props: Confirmation & { onClose: () => void }) {
  const { message, verb, action, done, harmless, onClose } = props;
  const mutation = useMutation({
    mutationFn: () => action(),
    onSuccess: () => {
      onClose();
      if (done) notifyDone(done);
    },
  });
  return (
    <Stack>
      <Text component="div" size="sm">
        {message}
      </Text>
      <SaveError error={mutation.error} onRetry={() => mutation.mutate()} />
      <Group justify="flex-end" gap="xs">
        <Button variant="default" data-autofocus onClick={onClose}>
          Cancel
        </Button>
        <Button
          color={harmless ? undefined : "red"}
          loading={mutation.isPending}
          onClick={() => mutation.mutate()}
        >
          {verb}
        </Button>
      </Group>
    </Stack>
  );
}
