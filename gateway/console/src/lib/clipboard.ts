/** Browsers offer the clipboard API only on HTTPS and localhost; an intranet may be neither. */
export async function copyText(text: string): Promise<void> {
  if (window.isSecureContext) return navigator.clipboard.writeText(text);
  const fill = (event: ClipboardEvent) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- the only way on plain HTTP
  const copied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  if (!copied)
    throw new Error("The browser refused to copy. Select the text and copy it yourself.");
}
