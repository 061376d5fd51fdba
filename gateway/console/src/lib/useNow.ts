import { useSyncExternalStore } from "react";

/** How often times on screen are written again. */
const TICK_MILLISECONDS = 30_000;
/** The `Date` header has whole seconds, and takes a while to arrive. */
const PRECISION_MILLISECONDS = 5000;

/** How far the gateway's clock is ahead of this machine's. */
let offset = 0;
let shown = Date.now();
const listeners = new Set<() => void>();

/** The time by the gateway's clock, which wrote every time that the console shows. */
export function gatewayTime(): number {
  return Date.now() + offset;
}

function tick(): void {
  if (Math.abs(gatewayTime() - shown) < PRECISION_MILLISECONDS) return;
  shown = gatewayTime();
  for (const listener of listeners) listener();
}

setInterval(tick, TICK_MILLISECONDS);

/** Takes an answer's `Date` header, so that nothing in the answer seems to lie in the future. */
export function setClock(date: string | null): void {
  const measured = Date.parse(date ?? "") - Date.now();
  if (Math.abs(measured - offset) >= PRECISION_MILLISECONDS) offset = measured;
  tick();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** The gateway's time in milliseconds, renewed twice a minute and with each answer. */
export function useNow(): number {
  return useSyncExternalStore(subscribe, () => shown);
}
