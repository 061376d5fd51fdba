import { Alert, Anchor, Text } from "@mantine/core";
import { Lock } from "lucide-react";
import { createSearchParams, Link } from "react-router";

import { ApiError } from "@/api/error";
import { about, useAskedAs } from "@/session/useAskedAs";

export function isRestricted(error: unknown): error is ApiError {
  return error instanceof ApiError && error.code === "repository_forbidden";
}

/** Explains `repository_forbidden`, after the gateway's own `message`. */
export function Restricted({ message }: { message: string }) {
  const as = useAskedAs();
  return (
    <Alert color="red" icon={<Lock size={18} />} title="Only some teams may read this repository">
      <Text inherit className="wrapped">
        {about(as, message)}
      </Text>
      <Text inherit mt="xs">
        No waiver lifts this, and the gateway serves no public package of the same name instead.
        Security can add {as ?? "you"} to one of those teams.{" "}
        <Anchor
          component={Link}
          to={{ pathname: "/rules", search: as && createSearchParams({ as }).toString() }}
          inherit
          underline="always"
          c="inherit"
        >
          See {as ? "their" : "your"} teams
        </Anchor>
      </Text>
    </Alert>
  );
}
