import { AppShell, Box, Burger, Button, Group, Stack, Text } from "@mantine/core";
import { useDidUpdate, useDisclosure } from "@mantine/hooks";
import { useRef } from "react";
import { NavLink, Outlet, ScrollRestoration, useLocation } from "react-router";

import { refreshRights } from "@/api/queries";
import { sections } from "@/pages/routes";
import { useSession } from "@/session/session";

import { AccountMenu } from "./AccountMenu";
import { Brand } from "./Brand";
import { mayOpen, type Section } from "./navigation";
import classes from "./Shell.module.css";

export function Shell() {
  const [opened, menu] = useDisclosure();
  const { pathname } = useLocation();
  const main = useRef<HTMLElement>(null);
  const focusContent = () => main.current?.focus({ preventScroll: true });

  // The keyboard and screen readers start at the new page, as after loading a document.
  useDidUpdate(() => {
    if (!main.current?.contains(document.activeElement)) focusContent();
  }, [pathname]);

  // Someone may have been made a lead since the last page, or may no longer be one.
  useDidUpdate(refreshRights, [pathname]);

  return (
    <AppShell
      header={{ height: 52 }}
      navbar={{ width: 228, breakpoint: "md", collapsed: { mobile: !opened } }}
      padding={{ base: "md", md: "xl" }}
    >
      <AppShell.Header>
        <Button className={classes.skip} onClick={focusContent}>
          Skip to content
        </Button>
        <Group h="100%" px="md" gap="sm" wrap="nowrap">
          <Burger
            opened={opened}
            onClick={menu.toggle}
            hiddenFrom="md"
            size="sm"
            aria-label="Navigation"
            aria-expanded={opened}
          />
          <Brand />
          <AccountMenu />
        </Group>
      </AppShell.Header>
      <AppShell.Navbar p="sm" className={classes.navbar} mod={{ opened }} aria-label="Pages">
        <Stack gap="sm">
          {sections.map((section) => (
            <Links key={section.title} section={section} onFollow={menu.close} />
          ))}
        </Stack>
      </AppShell.Navbar>
      <AppShell.Main ref={main} tabIndex={-1}>
        <Box maw="80rem" mx="auto">
          <Outlet />
        </Box>
      </AppShell.Main>
      <ScrollRestoration />
    </AppShell>
  );
}

function Links({ section, onFollow }: { section: Section; onFollow: () => void }) {
  const identity = useSession();
  const links = section.pages.flatMap((page) =>
    page.link && mayOpen(page, identity) ? { path: page.path, ...page.link } : [],
  );
  if (links.length === 0) return null;
  return (
    <div role="group" aria-label={section.title}>
      <Text size="xs" fw={600} c="dimmed" px={10} mb={4}>
        {section.title}
      </Text>
      {links.map(({ path, label, icon: Icon }) => (
        <NavLink key={path} to={`/${path}`} className={classes.link} onClick={onFollow}>
          <Icon size={16} />
          {label}
        </NavLink>
      ))}
    </div>
  );
}
