import { MultiSelect } from "@mantine/core";
import { useQueries } from "@tanstack/react-query";
import { useState } from "react";

import { $api } from "@/api/client";
import { messageOf } from "@/api/error";
import { useAccounts } from "@/lib/useAccounts";

import type { Bound } from "../shared/inputs";
import { at } from "../shared/PagedTable";

/** There may be thousands of accounts, so each is looked up by its id. */
export function useServiceAccountNames(ids: readonly string[]): string[] {
  const queries = ids.map((id) =>
    $api.queryOptions("get", "/api/admin/service-accounts/{id}", at({ id })),
  );
  return useQueries({ queries }).map(
    ({ data, isError }) => data?.name ?? (isError ? "(deleted)" : "…"),
  );
}

export function ServiceAccountSelect({ error, value = [], ...input }: Bound<string[]>) {
  const [typed, setTyped] = useState("");
  const found = useAccounts(typed, true);
  const names = useServiceAccountNames(value);
  const offered = found.accounts.filter(({ id, kind }) => kind !== "user" && !value.includes(id));
  return (
    <MultiSelect
      label="Service accounts"
      description="Only for their builds. Any key can claim a project’s name, so name its accounts."
      placeholder={value.length > 0 ? undefined : "Any account"}
      searchable
      searchValue={typed}
      onSearchChange={setTyped}
      nothingFoundMessage={found.nothingFound}
      data={[
        ...value.map((id, index) => ({ value: id, label: names[index] ?? "" })),
        ...offered.map(({ id, name }) => ({ value: id, label: name })),
      ]}
      value={value}
      error={error ?? (found.error && messageOf(found.error))}
      {...input}
    />
  );
}
