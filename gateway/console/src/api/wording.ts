/** The API's messages name its fields. These put the console's words in their place. */

import { capitalise } from "@/lib/format";

/** The inputs that messages refer to. */
const LABELS: Partial<Record<string, string>> = {
  agentDefault: "Default for the agent",
  allowPrivateAddresses: "Links to private addresses",
  alsoTeamIds: "In other repositories too",
  directAccess: "Direct access",
  hostCredentials: "Other hosts",
  onUnknown: "When data is missing",
  policyIds: "Policies to lift",
  repositoryIds: "Repositories",
  serviceAccountIds: "Service accounts",
  teamIds: "Teams",
  tokenFile: "Token file",
};

/** Fields whose name does not read as the subject of a sentence. */
const SUBJECTS: Partial<Record<string, string>> = {
  as: "The account",
  email: "The e-mail address",
  expiresAt: "The expiry",
  expiresIn: "The lifetime",
  filename: "The file",
  from: "The first day",
  to: "The last day",
  url: "The address",
};

/** "Set directAccess to false" as "Switch “Direct access” off". Quoted text is the user's own. */
export function inConsoleWords(message: string): string {
  const switched = (_: string, initial: string, name: string, value: string) =>
    `${initial}witch “${LABELS[name] ?? capitalise(name)}” ${value === "true" ? "on" : "off"}`;
  return message
    .replace(/\b([Ss])et (\w+) to (true|false)\b/g, switched)
    .replace(/"[^"]*"|\b[a-z]+(?:[A-Z][a-z]+)+\b/g, (word) =>
      LABELS[word] ? `“${LABELS[word]}”` : word,
    );
}

/** A refusal as a sentence, for when no input stands beside it: `versions[0]` is "Versions". */
export function aboutField(field: string, reason: string): string {
  // It quotes what was entered, which says more than the field's name.
  if (reason.startsWith('"')) return reason;
  const name = field.match(/[A-Za-z]\w*/g)?.at(-1) ?? field;
  const words = capitalise(name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`));
  const subject = SUBJECTS[name] ?? LABELS[name] ?? words;
  const isPredicate = /^(must|is|has|cannot|needs)\b/.test(reason);
  return `${subject}${isPredicate ? "" : ":"} ${reason}`;
}
