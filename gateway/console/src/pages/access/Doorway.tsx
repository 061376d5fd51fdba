import { Center, Paper, Stack, Text, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import type { ReactNode } from "react";

import { Brand } from "@/shell/Brand";

interface DoorwayProps {
  title: string;
  description?: ReactNode;
  children: ReactNode;
}

/** The frame of the pages that come before a session. */
export function Doorway({ title, description, children }: DoorwayProps) {
  useDocumentTitle(`${title} · Package Gateway`);
  return (
    <Center component="main" mih="100dvh" p="md" bg="var(--surface-muted)">
      <Stack w="100%" maw="25rem" gap="lg" mb="10vh">
        <Center>
          <Brand />
        </Center>
        <Paper withBorder p="xl" shadow="xs">
          <Stack>
            <div>
              <Title order={1}>{title}</Title>
              {description && (
                <Text size="sm" c="dimmed" mt={4}>
                  {description}
                </Text>
              )}
            </div>
            {children}
          </Stack>
        </Paper>
      </Stack>
    </Center>
  );
}
