import { Status, type Tone } from "@/components/Status";
import { Time } from "@/components/Time";
import { capitalise, formatCount } from "@/lib/format";
import { useNow } from "@/lib/useNow";

import type { Waiver } from "./waivers";

const TONES: Record<Waiver["status"], Tone> = {
  pending: "warn",
  approved: "good",
  rejected: "bad",
};

/** Also true once the end that the gateway gave has passed. */
function useHasEnded({ effect }: Waiver): boolean {
  const now = useNow();
  return !!effect && (!effect.endsAt || Date.parse(effect.endsAt) <= now);
}

/** An approval counts only for as long as its exceptions do. */
export function WaiverStatus({ waiver }: { waiver: Waiver }) {
  const { status, effect } = waiver;
  if (useHasEnded(waiver)) {
    return <Status tone="neutral">{effect?.endsAt ? "Expired" : "Revoked"}</Status>;
  }
  return <Status tone={TONES[status]}>{capitalise(status)}</Status>;
}

/** What has become of an approved request's exceptions. */
export function WaiverEffect({ waiver }: { waiver: Waiver }) {
  const { effect, exceptionIds } = waiver;
  const hasEnded = useHasEnded(waiver);
  if (!effect) return null;
  if (!effect.endsAt) {
    return exceptionIds.length === 1 ? "Its exception was deleted" : "Its exceptions were deleted";
  }
  const isPartial = !hasEnded && effect.inForce < exceptionIds.length;
  return (
    <>
      {hasEnded ? "Ended" : "Ends"} <Time at={effect.endsAt} />
      {isPartial &&
        `. It still holds for ${formatCount(effect.inForce)} of ${formatCount(exceptionIds.length)} packages`}
    </>
  );
}
