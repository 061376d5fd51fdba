/** The gateway's address as this browser reaches it, without its last slash. */
export function gatewayAddress(): string {
  return document.baseURI.replace(/\/$/, "");
}
