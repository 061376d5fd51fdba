import { Users } from "lucide-react";

import { $api, api, bodyOf } from "@/api/client";
import { keepRows } from "@/api/queries";
import { confirm } from "@/components/confirm";
import { Page } from "@/components/Page";
import { Empty } from "@/components/QueryState";
import { Status } from "@/components/Status";
import { Time } from "@/components/Time";
import { useSession } from "@/session/session";

import { AddButton, menuColumn, useAct } from "../shared/actions";
import { Name, Note } from "../shared/cells";
import { showNotice } from "../shared/dialog";
import { SearchFilter } from "../shared/filters";
import { at, byId, PagedTable, useListing } from "../shared/PagedTable";
import { changeRole, invite, ROLES, showLink, type User } from "./forms";
import { Identities } from "./Identities";
import { UserTokens } from "./UserTokens";

function sendLink(user: User): void {
  confirm({
    title: user.invited ? `Invite ${user.email} again?` : `Reset the password of ${user.email}?`,
    message: "They get a new link on which to choose a password. Their earlier links stop working.",
    verb: "Make the link",
    harmless: true,
    action: () => bodyOf(api.POST("/api/admin/users/{id}/password-link", at(user))).then(showLink),
  });
}

function setDisabled(user: User, disabled: boolean) {
  return api.PUT("/api/admin/users/{id}", { ...at(user), body: { disabled } });
}

function disable(user: User): void {
  confirm({
    title: `Disable ${user.email}?`,
    message: "Their sessions and registry tokens end at once, and they cannot sign in.",
    verb: "Disable",
    action: () => setDisabled(user, true),
    done: "The user is disabled.",
  });
}

function remove(user: User): void {
  confirm({
    title: `Delete ${user.email}?`,
    message: `Their sessions and registry tokens end at once. What they did stays in the logs.${user.provisioned ? " Remove them at the identity provider too, or it may add them again." : ""}`,
    verb: "Delete",
    action: () => api.DELETE("/api/admin/users/{id}", at(user)),
    done: "The user is deleted.",
  });
}

function UserState({ user }: { user: User }) {
  if (user.disabled) return <Status tone="neutral">Disabled</Status>;
  if (!user.invited) return <Status tone="good">Active</Status>;
  if (user.invitationExpired) return <Status tone="warn">Invitation expired</Status>;
  return <Status tone="info">{user.provisioned ? "Not signed in yet" : "Invited"}</Status>;
}

export default function UsersPage() {
  const listing = useListing();
  const session = useSession();
  const { act } = useAct();
  const users = $api.useQuery(
    "get",
    "/api/admin/users",
    { params: { query: listing.query } },
    keepRows,
  );
  return (
    <Page
      title="Users"
      description="The people who sign in here, and install packages with their own tokens."
      actions={<AddButton label="Invite" onClick={invite} />}
    >
      <SearchFilter label="Search by e-mail address" />
      <PagedTable<User>
        kind="user"
        label="Users"
        query={users}
        listing={listing}
        rowKey={byId}
        empty={<Empty title="No users" icon={Users} />}
        columns={[
          {
            header: "User",
            cell: (row) => <Name note={row.id === session.id && "You"}>{row.email}</Name>,
          },
          { header: "Role", cell: (row) => ROLES[row.role].label },
          { header: "Status", cell: (row) => <UserState user={row} /> },
          {
            header: "Added",
            cell: (row) => (
              <>
                <Time at={row.createdAt} />
                <Note>{row.provisioned && "Provisioned through SCIM"}</Note>
              </>
            ),
          },
          menuColumn((row) => ({
            name: row.email,
            id: row.id,
            actions: [
              {
                label: "Linked identities",
                reads: true,
                run: () => showNotice(`Identities of ${row.email}`, <Identities user={row} />),
              },
              {
                label: "Machines and tokens",
                reads: true,
                run: () => showNotice(`Tokens of ${row.email}`, <UserTokens user={row} />),
              },
              { label: "Change role", run: () => changeRole(row) },
              !row.disabled && {
                label: row.invited ? "Invite again" : "Reset password",
                run: () => sendLink(row),
              },
              row.disabled
                ? {
                    label: "Enable",
                    run: () => act(() => setDisabled(row, false), "The user is enabled."),
                  }
                : { label: "Disable", run: () => disable(row) },
              { label: "Delete", danger: true, run: () => remove(row) },
            ],
          })),
        ]}
      />
    </Page>
  );
}
