const PLAIN = /^-?(\d+\.?\d*|\.\d+)$/;
/** `1,000` or `1 000`. Nobody writes thousands as `0,500`. */
const GROUPED = /^-?[1-9]\d{0,2}([,\s]\d{3})+(\.\d*)?$/;

/** The number that was typed, or what to type instead. It drops no character that has a meaning. */
export function readNumber(typed: string, whole: boolean): { number?: number; fault?: string } {
  const text = typed.trim();
  if (text === "") return {};
  const isNumber = PLAIN.test(text) || GROUPED.test(text);
  // `1.000` is a thousand in much of the world, so it does not pass for 1.
  if (whole && (!isNumber || text.includes("."))) return { fault: "Must be a whole number" };
  if (!isNumber) return { fault: "Must be a number, such as 2 or 0.5" };
  const number = Number(text.replace(/[,\s]/g, ""));
  return Math.abs(number) > Number.MAX_SAFE_INTEGER ? { fault: "Is too large" } : { number };
}
