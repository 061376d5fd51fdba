const WORDS: Partial<Record<string, string>> = {
  auth: "credentials",
  conditions: "rule",
  hasAuth: "has credentials",
  jwks: "signing keys",
  oidc: "OpenID Connect",
  saml: "SAML",
  url: "address",
};

/** A path in a record, in words: `policyIds` is "policies", and `oidc.clientId` has two steps. */
export function fieldName(path: string): string {
  const inWords = (step: string) =>
    step
      .replace(/yIds$/, "ies")
      .replace(/Ids$/, "s")
      .replace(/\[(\d+)\]/g, (_, index: string) => ` ${Number(index) + 1}`)
      .replace(/(?<=[a-z])[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
  const steps = path.split(".").map((step) => WORDS[step] ?? inWords(step));
  return steps.join(" › ");
}
