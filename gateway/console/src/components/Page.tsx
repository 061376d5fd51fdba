import { Anchor, Box, Group, Paper, Stack, Text, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import { ArrowLeft } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "react-router";

interface HeadingProps {
  title: string;
  description?: ReactNode;
  actions?: ReactNode;
}

function Heading({ title, description, actions, order }: HeadingProps & { order: 1 | 2 }) {
  return (
    <Group justify="space-between" align="flex-start" gap="sm">
      <Box flex="1 1 16rem" miw={0}>
        <Title order={order}>{title}</Title>
        {description && (
          <Text component="div" c="dimmed" size="sm" mt={4} maw="46rem">
            {description}
          </Text>
        )}
      </Box>
      {actions && <Group gap="xs">{actions}</Group>}
    </Group>
  );
}

interface PageProps extends HeadingProps {
  back?: { to: string; label: string };
  children: ReactNode;
}

/** The frame of every page. It also names the browser's tab. */
export function Page({ back, children, ...heading }: PageProps) {
  useDocumentTitle(`${heading.title} · Package Gateway`);
  return (
    <Stack gap="lg">
      <div>
        {back && (
          <Anchor component={Link} to={back.to} size="sm" c="dimmed" display="inline-block" mb={6}>
            <Group component="span" gap={4}>
              <ArrowLeft size={14} />
              {back.label}
            </Group>
          </Anchor>
        )}
        <Heading order={1} {...heading} />
      </div>
      {children}
    </Stack>
  );
}

interface PanelProps extends HeadingProps {
  /** Leaves out the border, for content that has its own, such as a table. */
  plain?: boolean;
  children: ReactNode;
}

/** A titled part of a page. */
export function Panel({ plain, children, ...heading }: PanelProps) {
  const content = (
    <Stack gap="sm">
      <Heading order={2} {...heading} />
      {children}
    </Stack>
  );
  return plain ? (
    <section>{content}</section>
  ) : (
    <Paper component="section" withBorder p="md">
      {content}
    </Paper>
  );
}
