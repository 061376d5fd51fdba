import { generateKeyPairSync, sign } from "node:crypto";
import { createServer } from "node:http";

import { listenOnLoopback } from "./registry";

const encode = (part: object) => Buffer.from(JSON.stringify(part)).toString("base64url");

/** An OpenID provider on another site than the gateway's, whose one page offers two answers. */
export async function startProvider(email: string) {
  const { privateKey, publicKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  let request = new URLSearchParams();

  function idToken(): string {
    const iat = Math.floor(Date.now() / 1000);
    const audience = { aud: request.get("client_id"), nonce: request.get("nonce") };
    const claims = { iss: issuer, sub: "1", email, email_verified: true, iat, exp: iat + 300 };
    const signed = `${encode({ alg: "RS256", kid: "1" })}.${encode({ ...claims, ...audience })}`;
    return `${signed}.${sign("sha256", Buffer.from(signed), privateKey).toString("base64url")}`;
  }

  const documents: Record<string, () => object> = {
    "/.well-known/openid-configuration": () => ({
      issuer,
      authorization_endpoint: `${issuer.replace("127.0.0.1", "localhost")}/authorize`,
      token_endpoint: `${issuer}/token`,
      jwks_uri: `${issuer}/keys`,
      response_types_supported: ["code"],
      subject_types_supported: ["public"],
      id_token_signing_alg_values_supported: ["RS256"],
    }),
    "/keys": () => ({ keys: [{ ...publicKey.export({ format: "jwk" }), kid: "1", use: "sig" }] }),
    "/token": () => ({ token_type: "Bearer", access_token: "unused", id_token: idToken() }),
  };

  const server = createServer((incoming, response) => {
    const { pathname, searchParams } = new URL(incoming.resume().url ?? "", issuer);
    const document = documents[pathname];
    if (document) {
      response.setHeader("Content-Type", "application/json").end(JSON.stringify(document()));
      return;
    }
    if (pathname === "/authorize") request = searchParams;
    const back = `${request.get("redirect_uri") ?? ""}?state=${request.get("state") ?? ""}`;
    response
      .setHeader("Content-Type", "text/html")
      .end(`<a href="${back}&code=1">Allow</a> <a href="${back}&error=access_denied">Deny</a>`);
  });
  const issuer: string = await listenOnLoopback(server);
  return { issuer, stop: () => server.close().closeAllConnections() };
}
