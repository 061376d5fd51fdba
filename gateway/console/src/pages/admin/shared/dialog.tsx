import { Button, Group, Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";

import { SecretOnce } from "@/components/Copy";
import { openDialog } from "@/components/DialogStack";

export { openDialog };

export interface DialogProps {
  close: () => void;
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
