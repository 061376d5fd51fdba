import { Alert, Button, Paper, Skeleton, Stack, Text, ThemeIcon } from "@mantine/core";
import { CircleAlert, Inbox, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

import { messageOf } from "@/api/error";

interface QueryStateProps<Data> {
  query: { data: Data | undefined; error: unknown; refetch: () => unknown };
  children: (data: Data) => ReactNode;
}

/** Shows a query's data, or that it is loading, or why it failed. A failed refresh keeps both. */
export function QueryState<Data>({ query, children }: QueryStateProps<Data>) {
  if (query.data === undefined && !query.error) return <Loading />;
  return (
    <>
      <ErrorAlert error={query.error} onRetry={query.refetch} />
      {query.data !== undefined && children(query.data)}
    </>
  );
}

function Loading() {
  return (
    <Stack gap="xs" role="status" aria-label="Loading" aria-busy>
      {[1, 0.7, 0.4].map((opacity) => (
        <Skeleton key={opacity} height={40} opacity={opacity} />
      ))}
    </Stack>
  );
}

/** Shows nothing while there is no error. */
export function ErrorAlert({ error, onRetry }: { error: unknown; onRetry?: () => unknown }) {
  if (!error) return null;
  return (
    <Alert color="red" icon={<CircleAlert size={18} />}>
      {messageOf(error)}
      {onRetry && (
        <Button variant="default" size="xs" display="block" mt="xs" onClick={() => onRetry()}>
          Try again
        </Button>
      )}
    </Alert>
  );
}

interface EmptyProps {
  title: string;
  icon?: LucideIcon;
  action?: ReactNode;
  children?: ReactNode;
}

export function Empty({ title, icon: Icon = Inbox, action, children }: EmptyProps) {
  return (
    <Paper withBorder px="md" py={40}>
      <Stack align="center" ta="center" gap={6}>
        <ThemeIcon variant="light" color="gray" size={40} radius="xl" mb={4}>
          <Icon size={20} />
        </ThemeIcon>
        <Text fw={600}>{title}</Text>
        {children && (
          <Text component="div" c="dimmed" size="sm" maw="30rem">
            {children}
          </Text>
        )}
        {action && <Stack mt="xs">{action}</Stack>}
      </Stack>
    </Paper>
  );
}
