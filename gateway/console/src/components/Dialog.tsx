import { Alert, Button, Group, Modal, type ModalProps, Text } from "@mantine/core";
import { useRef, useState } from "react";

import { DialogWork, findUnsaved, type Work } from "./unsaved";

type DialogProps = Pick<
  ModalProps,
  "opened" | "title" | "size" | "zIndex" | "onClose" | "children"
>;

/** A modal that asks before Escape, its close button or a stray click discards anything. */
export function Dialog({ onClose, children, ...modal }: DialogProps) {
  const [works] = useState(() => new Set<Work>());
  const [question, setQuestion] = useState<{ title: unknown; warning: string }>();
  // It was about content that has gone.
  if (question && (!modal.opened || question.title !== modal.title)) setQuestion(undefined);
  const interrupted = useRef<Element>(null);

  function keepOpen(): void {
    setQuestion(undefined);
    if (interrupted.current instanceof HTMLElement) interrupted.current.focus();
  }

  function askToClose(): void {
    const unsaved = findUnsaved(works);
    if (!unsaved) onClose();
    else if (question) keepOpen();
    else {
      interrupted.current = document.activeElement;
      setQuestion({ title: modal.title, warning: unsaved.warning });
    }
  }

  return (
    <Modal {...modal} onClose={askToClose} transitionProps={{ exitDuration: 0 }}>
      {question && (
        <Alert color="yellow" mb="md" p="xs">
          <Group gap="xs" p={6}>
            <Text size="sm" mr="auto">
              {question.warning}
            </Text>
            <Button variant="default" size="xs" autoFocus onClick={keepOpen}>
              Keep open
            </Button>
            <Button color="red" size="xs" onClick={onClose}>
              Close anyway
            </Button>
          </Group>
        </Alert>
      )}
      <DialogWork value={works}>{children}</DialogWork>
    </Modal>
  );
}
