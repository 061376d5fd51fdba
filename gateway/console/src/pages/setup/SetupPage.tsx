import { Alert, Button, Code, Divider, Group, List, Select, Stack, Text } from "@mantine/core";
import { KeyRound } from "lucide-react";
import { useState } from "react";

import { $api, basePath, type Schemas } from "@/api/client";
import { CodeBlock } from "@/components/Copy";
import { Dialog } from "@/components/Dialog";
import { Page, Panel } from "@/components/Page";
import { Empty, QueryState } from "@/components/QueryState";
import { Time } from "@/components/Time";
import { ECOSYSTEM_OPTIONS } from "@/lib/ecosystems";
import { useUrlFilters } from "@/lib/useUrlFilters";

import { type CreatedToken, TokenForm } from "../tokens/TokenForm";

type Setup = Schemas["Setup"];

const PLACEHOLDER = "YOUR_TOKEN";

export default function SetupPage() {
  const setups = $api.useQuery("get", "/api/setup");
  return (
    <Page
      title="Set up a client"
      description="Point your package manager at the gateway. Installs then work as before, unless a policy objects."
    >
      <Stack gap="lg" maw="52rem">
        <WithLogin />
        <Divider label="Or set up one client by hand" />
        <QueryState query={setups}>{({ items }) => <Steps setups={items} />}</QueryState>
      </Stack>
    </Page>
  );
}

function WithLogin() {
  const commands = [
    `package-gateway login ${window.location.origin}${basePath}`,
    "package-gateway setup --write",
  ];
  return (
    <Panel
      title="Log in from your machine"
      description="The first command signs you in through the browser, and its credential renews itself as you use it. The second configures every package manager that it finds."
    >
      <CodeBlock label="Terminal" code={commands.join("\n")} />
      <Text size="sm" c="dimmed">
        To keep the gateway’s address out of your lockfiles, skip the second and run{" "}
        <Code>package-gateway exec -- npm install</Code>. <Code>package-gateway doctor</Code> checks
        the result.
      </Text>
    </Panel>
  );
}

/** The set-ups that match, or all of them if none does. */
function preferring(setups: Setup[], field: keyof Setup, wanted: string | undefined): Setup[] {
  const matching = setups.filter((setup) => setup[field] === wanted);
  return matching.length > 0 ? matching : setups;
}

function Steps({ setups }: { setups: Setup[] }) {
  const [choice, choose] = useUrlFilters(["ecosystem", "client", "repository"]);
  const [token, setToken] = useState<CreatedToken>();
  const ofEcosystem = preferring(setups, "ecosystem", choice.ecosystem);
  const ofClient = preferring(ofEcosystem, "client", choice.client);
  const [setup] = preferring(ofClient, "repository", choice.repository ?? "default");
  if (!setup) {
    return <Empty title="No repository is open to clients">A Security user can add one.</Empty>;
  }
  const siblings = setups.filter(({ ecosystem }) => ecosystem === setup.ecosystem);
  const options = (field: "client" | "repository") => [...new Set(siblings.map((it) => it[field]))];
  return (
    <Stack gap="lg">
      <Panel title="1. Choose your client">
        <Group grow preventGrowOverflow={false}>
          <Select
            label="Ecosystem"
            data={ECOSYSTEM_OPTIONS.filter(({ value }) =>
              setups.some(({ ecosystem }) => ecosystem === value),
            )}
            value={setup.ecosystem}
            onChange={(ecosystem) => choose({ ecosystem, client: null, repository: null })}
          />
          <Select
            label="Client"
            data={options("client")}
            value={setup.client}
            onChange={(client) => choose({ ecosystem: setup.ecosystem, client })}
          />
          <Select
            label="Repository"
            data={options("repository")}
            value={setup.repository}
            onChange={(repository) => choose({ ecosystem: setup.ecosystem, repository })}
          />
        </Group>
      </Panel>
      <Panel title="2. Get a token">
        <TokenStep token={token} onCreated={setToken} client={setup.client} />
      </Panel>
      <Panel title="3. Save the configuration">
        <Snippets setup={setup} token={token?.token ?? PLACEHOLDER} />
      </Panel>
    </Stack>
  );
}

interface TokenStepProps {
  token?: CreatedToken;
  client: string;
  onCreated: (token: CreatedToken) => void;
}

function TokenStep({ token, client, onCreated }: TokenStepProps) {
  const [creating, setCreating] = useState(false);
  const close = () => setCreating(false);
  if (token) {
    return (
      <Alert color="teal" icon={<KeyRound size={18} />} role="status">
        The token “{token.name}” is filled in below, and expires <Time at={token.expiresAt} />. It
        is not shown again once you leave this page.
      </Alert>
    );
  }
  return (
    <Group justify="space-between">
      <Text size="sm" c="dimmed" flex="1 1 16rem">
        Create one, and it is filled in below. Or put one that you have in place of {PLACEHOLDER}.
      </Text>
      <Button onClick={() => setCreating(true)}>Create a token</Button>
      <Dialog opened={creating} onClose={close} title="New token">
        <TokenForm name={`My ${client}`} onCreated={onCreated} onCancel={close} />
      </Dialog>
    </Group>
  );
}

function Snippets({ setup, token }: { setup: Setup; token: string }) {
  const fill = (text: string) => text.replaceAll(PLACEHOLDER, token);
  const exports = Object.entries(setup.environment).map(
    ([name, value]) => `export ${name}='${fill(value).replaceAll("'", "'\\''")}'`,
  );
  return (
    <>
      {setup.files.map(({ path, content }) => (
        <CodeBlock key={path} label={path} code={fill(content)} />
      ))}
      {exports.length > 0 && <CodeBlock label="Environment" code={exports.join("\n")} />}
      {setup.notes.length > 0 && (
        <List size="sm" c="dimmed" spacing={4} className="wrapped">
          {setup.notes.map((note) => (
            <List.Item key={note}>{fill(note)}</List.Item>
          ))}
        </List>
      )}
    </>
  );
}
