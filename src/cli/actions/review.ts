import { loadReviewConfig } from "../../config/load.js";
import { InputError } from "../../core/errors.js";
import { openTable, type ReadOptions, type Table } from "../../data/table.js";
import type { ReviewSummary } from "../../pipeline/review/ledger.js";
import { drawSheet } from "../../pipeline/review/sheet.js";
import { reviewTables } from "../../pipeline/review/tables.js";
import { counted } from "../../report/numbers.js";
import { formatReview } from "../../report/review-table.js";
import { notice, printJson } from "../../report/terminal.js";

interface Flags extends ReadOptions, Record<string, unknown> {
  label?: string;
  draw?: number;
  seed?: string;
  out?: string;
  follow?: boolean;
  answersTopic?: string;
  reviewedTopic?: string;
  json?: boolean;
}

export async function run(paths: string[], flags: Flags): Promise<void> {
  const tables = await Promise.all(paths.map((path) => openTable(path, { ...flags, reread: true })));
  if (flags.draw !== undefined) return draw(tables, flags.draw, flags);
  if (flags.out) throw new InputError("--out is where --draw writes its sheet. Give --draw too.");
  const usesKafka = tables.length === 0 || Boolean(flags.brokers || flags.topic || flags.config || flags.follow);
  const summary = usesKafka ? await reviewOnKafka(tables, flags) : await reviewTables(tables, flags);
  if (!summary) return;
  if (flags.json) printJson(summary);
  else console.log(formatReview(summary));
}

async function draw(tables: Table[], share: number, { out, seed }: Flags): Promise<void> {
  if (tables.length !== 1) throw new InputError("--draw takes one table: the output of filter or audit.");
  const { flagged, passed } = await drawSheet(tables[0], { share, seed, out });
  console.error(`For review: ${counted(flagged, "flagged row")} and ${counted(passed, "passed row")}.`);
}

async function reviewOnKafka(tables: Table[], flags: Flags): Promise<ReviewSummary | undefined> {
  const config = loadReviewConfig(flags);
  const options = { tables, answersTopic: flags.answersTopic, reviewedTopic: flags.reviewedTopic };
  if (!flags.follow) {
    const { reviewTopic } = await import("../../service/review/service.js");
    return reviewTopic(config, { ...options, warn: notice });
  }
  const stop = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => stop.abort());
  return (await import("../../service/review/follow.js")).followReview(config, options, stop.signal);
}
