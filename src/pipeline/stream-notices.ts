import type { Profile } from "../pool/types.js";
import { profileNotices } from "../report/notices.js";
import { counted, listed, whole } from "../report/numbers.js";
import type { StreamSummary } from "./stream-totals.js";

/** One sentence or two for each guard that stepped in: what happened, and what to do about it. */
export function streamNotices(summary: StreamSummary, profile: Profile): string[] {
  const { reasons, newClasses, drift, unknownCategories } = summary;
  const quote = JSON.stringify;
  const notices = profileNotices(profile);
  if (reasons["new-class"]) {
    const names = listed(newClasses.map(({ label }) => quote(label)));
    notices.push(
      `A new class keeps arriving${names && ` (${names})`}: ${counted(reasons["new-class"], "row")} unjudged. ` +
        "Train a pool that knows it.",
    );
  }
  if (drift.rows > 0) {
    const names = listed(drift.features.map((name) => quote(name)));
    notices.push(
      `Features drifted from the training data${names && ` (${names})`} for ${counted(drift.rows, "row")}, leaving ` +
        `${counted(reasons.drift ?? 0, "suspect")} unjudged. Check the feed, or train a new pool. If the rows are only ` +
        "sorted by a feature, shuffle them or use audit.",
    );
  }
  if (unknownCategories.length > 0) {
    const counts = unknownCategories.map(({ column, cells }) => `${whole(cells)} in ${quote(column)}`);
    notices.push(`Categories that the pool never saw were scored as unknown: ${listed(counts)}.`);
  }
  return notices;
}
