import { Button, Group, Stack, Text } from "@mantine/core";
import { randomId } from "@mantine/hooks";
import { modals } from "@mantine/modals";
import type { ReactNode } from "react";

import { SecretOnce } from "@/components/Copy";

export interface DialogProps {
  close: () => void;
}

export function openDialog(
  title: string,
  content: (close: () => void) => ReactNode,
  size: "lg" | "xl" = "lg",
): void {
  const modalId = randomId();
  const children = content(() => modals.close(modalId));
  // A stray click must not discard a filled-in form, or a key that is shown once.
  modals.open({ modalId, title, size, children, closeOnClickOutside: false });
}

/** A dialog that only tells something. */
export function showNotice(title: string, content: ReactNode): void {
  openDialog(title, (close) => (
    <Stack>
      {content}
      <Group justify="flex-end">
        <Button onClick={close}>Done</Button>
      </Group>
    </Stack>
  ));
}

export function showSecret(title: string, label: string, value: string, use: string): void {
  showNotice(
    title,
    <>
      <Text size="sm">{use}</Text>
      <SecretOnce label={label} value={value} />
    </>,
  );
}
