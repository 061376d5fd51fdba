import { Button, getDefaultZIndex, Group, Stack, Text } from "@mantine/core";
import { randomId, useDidUpdate, useWindowEvent } from "@mantine/hooks";
import { type ReactNode, use, useEffect, useRef, useState } from "react";
import { NavigationType, useBlocker, useLocation, useNavigationType } from "react-router";

import { Dialog } from "./Dialog";
import { DialogWork, findUnsaved, pageWork } from "./unsaved";

interface Entry {
  id: string;
  title: string;
  size?: "md" | "lg" | "xl";
  content: ReactNode;
  close: () => void;
}

/** A drawer or a page's own dialog can open one of these. */
const ABOVE_OTHER_MODALS = getDefaultZIndex("modal") + 1;

let update: ((change: (entries: Entry[]) => Entry[]) => void) | undefined;

/** Shows a dialog in front of any other, which keeps its state and returns afterwards. */
export function openDialog(
  title: string,
  content: (close: () => void) => ReactNode,
  size: Entry["size"] = "lg",
): void {
  const id = randomId();
  const close = () => update?.((entries) => entries.filter((entry) => entry.id !== id));
  const entry = { id, title, size, content: content(close), close };
  update?.((entries) => [...entries, entry]);
}

/** The dialogs of `openDialog`, and the question before a link leaves unsaved work. */
export function DialogStack() {
  const [opened, setOpened] = useState<Entry[]>([]);
  useEffect(() => {
    update = setOpened;
  }, []);

  const { pathname } = useLocation();
  const isReplaced = useNavigationType() === NavigationType.Replace;
  useDidUpdate(() => {
    if (!isReplaced) setOpened([]);
  }, [pathname]);

  const leaving = useLeaveQuestion();
  const entries = leaving ? [...opened, leaving] : opened;
  const top = entries.at(-1);
  return (
    <Dialog
      opened={!!top}
      title={top?.title}
      size={top?.size}
      zIndex={ABOVE_OTHER_MODALS}
      onClose={() => top?.close()}
    >
      {entries.map((entry) => (
        <Layer key={entry.id} isOnTop={entry === top}>
          {entry.content}
        </Layer>
      ))}
    </Dialog>
  );
}

function Layer({ isOnTop, children }: { isOnTop: boolean; children: ReactNode }) {
  const works = use(DialogWork);
  const element = useRef<HTMLDivElement>(null);
  // The modal moves the focus only when it opens, not when its content changes.
  useEffect(() => {
    if (!isOnTop) return;
    // Not at once: the modal first notes where the focus is to return.
    const timer = setTimeout(() => {
      const layer = element.current;
      if (layer?.contains(document.activeElement)) return;
      (layer?.querySelector<HTMLElement>("[data-autofocus]") ?? layer)?.focus({
        preventScroll: true,
      });
    });
    return () => clearTimeout(timer);
  }, [isOnTop]);
  return (
    <div ref={element} hidden={!isOnTop} tabIndex={-1} style={{ outline: "none" }}>
      <DialogWork value={isOnTop ? works : null}>{children}</DialogWork>
    </div>
  );
}

function useLeaveQuestion(): Entry | undefined {
  useWindowEvent("beforeunload", (event) => {
    if (findUnsaved(pageWork)) event.preventDefault();
  });
  const blocker = useBlocker(
    ({ currentLocation, nextLocation, historyAction }) =>
      // A page replaces itself once its record is made or deleted.
      historyAction !== NavigationType.Replace &&
      currentLocation.pathname !== nextLocation.pathname &&
      !!findUnsaved(pageWork),
  );
  if (blocker.state !== "blocked") return undefined;
  const close = () => blocker.reset();
  const content = (
    <Stack>
      <Text size="sm">{findUnsaved(pageWork)?.warning}</Text>
      <Group justify="flex-end" gap="xs">
        <Button variant="default" data-autofocus onClick={close}>
          Stay
        </Button>
        <Button color="red" onClick={() => blocker.proceed()}>
          Leave anyway
        </Button>
      </Group>
    </Stack>
  );
  return { id: "leaving", title: "Leave this page?", content, close };
}
