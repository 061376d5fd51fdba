import { Code, Group, Loader, Text } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { FileSearch } from "lucide-react";
import { useState } from "react";

import { api, bodyOf } from "@/api/client";
import { Page } from "@/components/Page";
import { Empty, ErrorAlert } from "@/components/QueryState";
import { RepositorySelect } from "@/components/RepositorySelect";

import { FileDrop } from "./FileDrop";
import { LockfileResults } from "./LockfileResults";

const FORMATS =
  "package-lock.json, pnpm-lock.yaml, yarn.lock, requirements.txt, uv.lock, poetry.lock, go.mod, " +
  "gradle.lockfile, packages.lock.json, Cargo.lock, composer.lock, Gemfile.lock or CycloneDX JSON";

function checkLockfile({ file, repository }: { file: File; repository: string }) {
  return bodyOf(
    api.POST("/api/package-check/lockfile", {
      params: { query: { filename: file.name, repository } },
      headers: { "Content-Type": "application/octet-stream" },
      // The bytes go as they are: the gateway works out their encoding.
      body: "",
      bodySerializer: () => file,
    }),
  );
}

export default function LockfilePage() {
  const [repository, setRepository] = useState("default");
  const check = useMutation({ mutationFn: checkLockfile });
  function chooseRepository(chosen: string | null): void {
    if (!chosen) return;
    setRepository(chosen);
    if (check.variables) check.mutate({ file: check.variables.file, repository: chosen });
  }
  return (
    <Page
      title="Lockfile check"
      description="Every dependency of a project at once, before a build finds out. The file is not kept."
      actions={
        <Group gap="xs" align="flex-end">
          <RepositorySelect w="10rem" value={repository} onChange={chooseRepository} />
          <FileDrop onFile={(file) => check.mutate({ file, repository })} />
        </Group>
      }
    >
      <ErrorAlert error={check.error} />
      {check.isPending && (
        <Group justify="center" py="xl" role="status">
          <Loader size="sm" />
          <Text size="sm">Checking {check.variables.file.name}…</Text>
        </Group>
      )}
      {check.data && <LockfileResults report={check.data} />}
      {(check.isIdle || check.isError) && (
        <Empty icon={FileSearch} title="Drop a lockfile here">
          {FORMATS}. In a pipeline, run <Code>package-gateway check FILE</Code>.
        </Empty>
      )}
    </Page>
  );
}
