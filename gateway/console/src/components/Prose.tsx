import { Text, type TextProps } from "@mantine/core";
import type { ReactNode } from "react";

/** What a person wrote, such as a reason. Its lines are kept, and a long link wraps. */
export function Prose({ children, ...text }: TextProps & { children: ReactNode }) {
  if (!children) return null;
  return (
    <Text component="div" className="prose" inherit={!text.size} {...text}>
      {children}
    </Text>
  );
}
