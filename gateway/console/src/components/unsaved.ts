/** Keeps track of what would be lost if a dialog closed or the page were left. */

import { createContext, use, useEffect } from "react";

export interface Work {
  isUnsaved: () => boolean;
  /** What would be lost, as a sentence. */
  warning: string;
}

/** All of it, in dialogs too. */
export const pageWork = new Set<Work>();

/** That of the dialog around a component. */
export const DialogWork = createContext<Set<Work> | null>(null);

export function findUnsaved(works: Set<Work>): Work | undefined {
  return [...works].find((work) => work.isUnsaved());
}

/** Makes Escape, links and closing the tab ask first. A function is called at that moment. */
export function useUnsaved(
  isUnsaved: boolean | (() => boolean),
  warning = "What you entered is not saved.",
): void {
  const dialogWork = use(DialogWork);
  useEffect(() => {
    if (!isUnsaved) return;
    const work = { warning, isUnsaved: isUnsaved === true ? () => true : isUnsaved };
    pageWork.add(work);
    dialogWork?.add(work);
    return () => {
      pageWork.delete(work);
      dialogWork?.delete(work);
    };
  }, [isUnsaved, warning, dialogWork]);
}
