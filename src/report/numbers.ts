/** What stands in a table for a figure that does not exist, such as the precision of no flags. */
export const NO_FIGURE = "-";

/** 0.1234 gives "12.3%". */
export function percent(share: number, digits = 1): string {
  return Number.isFinite(share) ? `${(share * 100).toFixed(digits)}%` : NO_FIGURE;
}

/** A difference of two shares in percentage points: 0.031 gives "+3.1". */
export function signedPoints(difference: number): string {
  if (!Number.isFinite(difference)) return NO_FIGURE;
  const size = Math.abs(difference * 100).toFixed(1);
  return Number(size) === 0 ? size : `${difference > 0 ? "+" : "-"}${size}`;
}

/** 12345.6 gives "12,346". Intl would add its start-up time to every command. */
export function whole(count: number): string {
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** "1 row", "1,200 rows". */
export function counted(count: number, singular: string, plural = `${singular}s`): string {
  return `${whole(count)} ${Math.round(count) === 1 ? singular : plural}`;
}

/** The first few items, then how many were left out: "a, b and 3 more". */
export function listed(items: readonly string[], limit = 10): string {
  const shown = items.slice(0, limit).join(", ");
  return items.length > limit ? `${shown} and ${whole(items.length - limit)} more` : shown;
}

/** Cut to `limit` characters, with an ellipsis if any were lost. */
export function shortened(text: string, limit: number): string {
  return text.length > limit ? `${text.slice(0, limit - 1).replace(/\p{Surrogate}$/u, "")}…` : text;
}

/** Whether a formatted cell is a figure, and so belongs at the right of its column. */
export function isFigure(cell: string): boolean {
  return /^[-+<]?[\d.,/]*%?$/.test(cell);
}

/** A table's heading and rows, ready for the terminal or a page. */
export type Grid = [head: string[], rows: string[][]];
