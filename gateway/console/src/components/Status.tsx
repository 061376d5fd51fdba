import { Badge } from "@mantine/core";
import type { ReactNode } from "react";

const COLORS = { good: "teal", bad: "red", warn: "yellow", info: "indigo", neutral: "gray" };

export type Tone = keyof typeof COLORS;

/** A state in a word. The colour only repeats what the word says. */
export function Status({ tone, children }: { tone: Tone; children: ReactNode }) {
  return <Badge color={COLORS[tone]}>{children}</Badge>;
}
