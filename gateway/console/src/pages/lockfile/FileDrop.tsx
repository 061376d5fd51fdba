import { Button, FileButton } from "@mantine/core";
import { FileUp } from "lucide-react";
import { useRef } from "react";

import { useDroppedFile } from "@/components/droppedFile";

/** A button that picks a file. One dropped anywhere on the page counts too. */
export function FileDrop({ onFile }: { onFile: (file: File) => void }) {
  const reset = useRef<() => void>(null);
  useDroppedFile(onFile);
  function pick(file: File | null): void {
    if (file) onFile(file);
    // Or picking the same file after a fix would do nothing.
    reset.current?.();
  }
  return (
    <FileButton onChange={pick} resetRef={reset} inputProps={{ "aria-label": "Lockfile" }}>
      {(props) => (
        <Button leftSection={<FileUp size={16} />} {...props}>
          Choose a file
        </Button>
      )}
    </FileButton>
  );
}
