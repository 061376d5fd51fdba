import { Button, Menu, Text, useMantineColorScheme } from "@mantine/core";
import { BookOpen, Check, CircleUser, LogOut, Monitor, Moon, Sun } from "lucide-react";
import { Link } from "react-router";

import { basePath } from "@/api/client";
import { notifyError } from "@/components/notify";
import { capitalise } from "@/lib/format";
import { signOut, useSession } from "@/session/session";

const SCHEMES = [
  { value: "light", label: "Light", icon: Sun },
  { value: "dark", label: "Dark", icon: Moon },
  { value: "auto", label: "As the system", icon: Monitor },
] as const;

export function AccountMenu() {
  const { email, role } = useSession();
  const { colorScheme, setColorScheme } = useMantineColorScheme();
  return (
    <Menu position="bottom-end" width={220} shadow="md">
      <Menu.Target>
        <Button variant="subtle" color="gray" ml="auto" px="xs" aria-label={`Account of ${email}`}>
          <CircleUser size={18} />
          <Text span size="sm" ml={8} visibleFrom="sm">
            {email}
          </Text>
        </Button>
      </Menu.Target>
      <Menu.Dropdown>
        <Menu.Label>{capitalise(role ?? "")}</Menu.Label>
        <Menu.Item component={Link} to="/account" leftSection={<CircleUser size={16} />}>
          Account
        </Menu.Item>
        <Menu.Item
          component="a"
          href={`${basePath}/api/docs/`}
          target="_blank"
          leftSection={<BookOpen size={16} />}
        >
          API reference
        </Menu.Item>
        <Menu.Divider />
        {SCHEMES.map(({ value, label, icon: Icon }) => (
          <Menu.Item
            key={value}
            leftSection={<Icon size={16} />}
            rightSection={value === colorScheme && <Check size={14} />}
            aria-current={value === colorScheme}
            onClick={() => setColorScheme(value)}
          >
            {label}
          </Menu.Item>
        ))}
        <Menu.Divider />
        <Menu.Item
          leftSection={<LogOut size={16} />}
          onClick={() => void signOut().catch(notifyError)}
        >
          Sign out
        </Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}
