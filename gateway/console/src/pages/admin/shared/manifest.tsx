import { Text } from "@mantine/core";
import { stringify } from "yaml";

import { CodeBlock } from "@/components/Copy";

import { showNotice } from "./dialog";

/** A name that Kubernetes takes for an object, made from any text. */
export function objectName(text: string, fallback: string): string {
  const words = text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .match(/[a-z0-9]+/g);
  return words?.join("-").slice(0, 63).replace(/-$/, "") ?? fallback;
}

function isEmpty(value: unknown): boolean {
  return value == null || value === "" || (Array.isArray(value) && value.length === 0);
}

export function manifestOf(kind: string, name: string, spec: Record<string, unknown>): string {
  const manifest = {
    apiVersion: "packagegateway.dev/v1alpha1",
    kind,
    metadata: { name },
    spec: Object.fromEntries(Object.entries(spec).filter(([, value]) => !isEmpty(value))),
  };
  // kubectl reads YAML 1.1, in which a bare `no` or `on` is not text.
  return stringify(manifest, { version: "1.1" });
}

export function showManifest(manifest: string, note: string): void {
  showNotice(
    "Copy as manifest",
    <>
      <CodeBlock label="Manifest" code={manifest} />
      <Text size="sm" c="dimmed">
        {note}
      </Text>
    </>,
  );
}
