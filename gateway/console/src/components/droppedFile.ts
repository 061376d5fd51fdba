import { useWindowEvent } from "@mantine/hooks";
import { useEffect, useEffectEvent } from "react";

/** One that was dropped while its page waited behind the sign-in. */
let held: { file: File; pathname: string } | undefined;

function useDrops(onFile: (file: File) => void): void {
  useWindowEvent("dragover", (event) => event.preventDefault());
  useWindowEvent("drop", (event) => {
    const file = event.dataTransfer?.files[0];
    if (!file) return;
    event.preventDefault();
    onFile(file);
  });
}

/** Takes a file that is dropped anywhere on the page, also while the session has ended. */
export function useDroppedFile(onFile: (file: File) => void): void {
  useDrops(onFile);
  const takeHeld = useEffectEvent(() => {
    if (held?.pathname === location.pathname) onFile(held.file);
    held = undefined;
  });
  useEffect(() => takeHeld(), []);
}

/** Stands in for a hidden page, which hears no events. The browser would open the file instead. */
export function HoldDroppedFile(): null {
  useDrops(hold);
  return null;
}

function hold(file: File): void {
  held = { file, pathname: location.pathname };
}
