import { range } from "../core/arrays.js";
import { Outcome } from "../core/outcomes.js";
import { cellText } from "../data/cells/text.js";
import type { Table } from "../data/chunk.js";
import type { JudgedTable } from "./judged-table.js";

export interface Suspect {
  /** From 1, after the header. */
  row: number;
  /** Its cell in the `--id` column. */
  id?: string;
  annotator?: string;
  given: string;
  suggested: string;
  score: number;
  /** The label that each member predicts, in the order of the members. */
  votes: string[];
}

/** The flagged rows with the highest scores. */
export async function mostSuspect(judged: JudgedTable, limit: number): Promise<Suspect[]> {
  const { table, training, profile, scores, verdicts } = judged;
  const { records, encoding } = training;
  const members = profile.members.length;
  const rows = range(verdicts.rows)
    .filter((row) => verdicts.outcomes[row] === Outcome.flagged)
    .sort((a, b) => verdicts.scores[b] - verdicts.scores[a])
    .subarray(0, limit);
  const ids = encoding.id === undefined ? undefined : await readCells(table, rows, [encoding.id]);
  return Array.from(rows, (row, at) => ({
    row: row + 1,
    id: ids?.[at][0],
    annotator: records.annotators?.[row],
    given: encoding.classes[records.labels[row]],
    suggested: encoding.classes[verdicts.suggested[row]],
    score: verdicts.scores[row],
    votes: Array.from(scores.votes.subarray(row * members, (row + 1) * members), (vote) => encoding.classes[vote]),
  }));
}

/** Some columns of some rows (from 0), as given. Reads the table only as far as the last of them. */
export async function readCells(table: Table, rows: ArrayLike<number>, columns: string[]): Promise<string[][]> {
  const found: string[][] = [];
  const waiting = Array.from(rows, (row, at) => ({ row, at })).sort((a, b) => b.row - a.row);
  for await (const chunk of table.chunks()) {
    for (let next = waiting.at(-1); next && next.row < chunk.first + chunk.rows; next = waiting.at(-1)) {
      const cells = chunk.cells(next.row - chunk.first);
      found[next.at] = columns.map((column) => cellText(cells.get(column) ?? ""));
      waiting.pop();
    }
    if (waiting.length === 0) break;
  }
  return found;
}
