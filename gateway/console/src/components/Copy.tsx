import { ActionIcon, Alert, Code, Group, Paper, Stack, Text, Tooltip } from "@mantine/core";
import { useTimeout } from "@mantine/hooks";
import { Check, Copy, KeyRound } from "lucide-react";
import { useEffect, useRef, useState } from "react";

import { copyText } from "@/lib/clipboard";

import { notifyError } from "./notify";
import { useUnsaved } from "./unsaved";

/** `label` names what is copied: "token" gives "Copy token". */
function CopyButton({ value, label }: { value: string; label: string }) {
  const [copied, setCopied] = useState(false);
  const reset = useTimeout(() => setCopied(false), 1500);
  const copy = () => {
    copyText(value).then(() => {
      setCopied(true);
      reset.start();
    }, notifyError);
  };
  return (
    <Tooltip label={copied ? "Copied" : "Copy"}>
      <ActionIcon variant="subtle" color="gray" aria-label={`Copy ${label}`} onClick={copy}>
        {copied ? <Check size={16} /> : <Copy size={16} />}
      </ActionIcon>
    </Tooltip>
  );
}

/** Text to paste elsewhere, under a caption such as its file's name. */
export function CodeBlock({ label, code }: { label: string; code: string }) {
  return (
    <Paper withBorder bg="var(--surface-muted)" role="group" aria-label={label}>
      <Group justify="space-between" wrap="nowrap" pl="sm" pr={6} pt={6}>
        <Text size="xs" fw={600} c="dimmed">
          {label}
        </Text>
        <CopyButton value={code} label={label} />
      </Group>
      <Code block bg="transparent" px="sm" pt={2} pb="sm" className="wrapped">
        {code}
      </Code>
    </Paper>
  );
}

/** A key or token that the gateway will never show again. */
export function SecretOnce({ label, value }: { label: string; value: string }) {
  useUnsaved(true, "This cannot be shown again. Have you copied it?");
  // A second Enter from the form before must not land on a button that closes this.
  const element = useRef<HTMLDivElement>(null);
  useEffect(() => element.current?.focus(), []);
  return (
    <Stack ref={element} gap="sm" tabIndex={-1} data-autofocus style={{ outline: "none" }}>
      <Alert color="yellow" icon={<KeyRound size={18} />}>
        Copy it now. It is not shown again.
      </Alert>
      <CodeBlock label={label} code={value} />
    </Stack>
  );
}
