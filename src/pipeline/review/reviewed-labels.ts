import { InputError } from "../../core/errors.js";
import { Reason } from "../../core/outcomes.js";
import { type Records, UNKNOWN } from "../../data/batch.js";
import { quotedList } from "../../data/cells/text.js";
import { createVocabulary } from "../../data/cells/vocabulary.js";
import type { Table } from "../../data/chunk.js";
import { Encoder } from "../../data/encoder.js";
import type { Encoding, TrainingData } from "../../data/encoding.js";
import { firstEqualRows } from "../../data/inference/groups.js";
import { counted, whole } from "../../report/numbers.js";
import { REVIEW_COLUMNS, settleAnswer } from "./answer.js";
import { Sheet } from "./sheet.js";

/** Reviewed records, encoded as the training rows are. */
interface Reviewed {
  records: Records;
  /** Each one's right class; `UNKNOWN` if the reviewer said only that its label is wrong, or named another class. */
  rightLabels: number[];
  otherClasses: Set<string>;
}

async function readReviewed(tables: readonly Table[], encoding: Encoding): Promise<Reviewed> {
  const encoder = new Encoder(encoding);
  const classOf = createVocabulary(encoding.classes);
  const answered = new Map<string, { record: object; label?: string; isWrong?: boolean }>();
  for (const table of tables) {
    const sheet = await Sheet.open(table);
    if (!sheet.hasAnswers()) {
      throw new InputError(
        `--reviewed: ${table.name} has no column ${REVIEW_COLUMNS.answer} or ${REVIEW_COLUMNS.wrong}.`,
      );
    }
    await encoder.check(table);
    await sheet.each((chunk, row) => {
      const said = sheet.answerAt(chunk, row);
      const answer = said && settleAnswer(said, (name) => classOf(name) >= 0);
      if (!answer) return;
      const id = sheet.idAt(chunk, row) || answer.origin;
      if (!answered.has(id)) answered.set(id, { ...answer, record: chunk.object(row) });
    });
  }
  const builder = encoder.begin(answered.size);
  for (const { record } of answered.values()) builder.addObject(record);
  const records = builder.finish();
  const otherClasses = new Set<string>();
  const rightLabels = [...answered.values()].map(({ label, isWrong }, row) => {
    if (label === undefined) return isWrong ? UNKNOWN : records.labels[row];
    if (classOf(label) < 0) otherClasses.add(label);
    return Math.max(UNKNOWN, classOf(label));
  });
  return { records, rightLabels, otherClasses };
}

/** The training rows and then the listed reviewed ones. A category that training never saw becomes a gap. */
function append(records: Records, more: Records, rows: readonly number[]): Records {
  function joined<Cells extends Float32Array | Float64Array | Int32Array | Uint8Array>(
    own: Cells,
    others: Cells,
  ): Cells {
    const width = own.length / records.rows;
    const cells = new (own.constructor as new (length: number) => Cells)(own.length + rows.length * width);
    cells.set(own);
    for (const [at, row] of rows.entries())
      cells.set(others.subarray(row * width, (row + 1) * width), own.length + at * width);
    return cells;
  }
  const { levels } = records;
  const known = more.x.map((value, at) => (levels[at % levels.length] > 0 && value === UNKNOWN ? Number.NaN : value));
  return {
    ...records,
    rows: records.rows + rows.length,
    x: joined(records.x, known),
    carried: joined(records.carried, more.carried),
    labels: joined(records.labels, more.labels),
    faults: joined(records.faults, more.faults),
    details: new Map(records.details),
    annotators: records.annotators?.concat(rows.map((row) => more.annotators?.[row] ?? "")),
  };
}

/**
 * For each reviewed row, a training row with its features and its given label, or undefined. No training row is used
 * twice. `firstEqual` covers the training rows and then the reviewed ones.
 */
function matchRows(training: Records, reviewed: Records, firstEqual: Int32Array): (number | undefined)[] {
  const waiting = new Map<number, number[]>();
  for (let row = reviewed.rows - 1; row >= 0; row--) {
    const first = firstEqual[training.rows + row];
    if (!waiting.has(first)) waiting.set(first, []);
    if (reviewed.faults[row] === Reason.none) waiting.get(first)?.push(row);
  }
  const matches = new Array<number | undefined>(reviewed.rows).fill(undefined);
  for (let row = 0; row < training.rows; row++) {
    const alike = waiting.get(firstEqual[row]);
    const at = alike?.findLastIndex((other) => reviewed.labels[other] === training.labels[row]) ?? -1;
    if (alike && at >= 0 && training.faults[row] === Reason.none) matches[alike.splice(at, 1)[0]] = row;
  }
  return matches;
}

/**
 * Training data with reviewers' labels. A reviewed record that the table holds, known by its features and given label,
 * is relabelled, or left out if its right label is not known. Any other is added, as flags are not in the clean topic.
 */
export async function withReviewedLabels(training: TrainingData, tables: readonly Table[]): Promise<TrainingData> {
  const { records: own, groups: ownGroups } = training;
  const { records: reviewed, rightLabels, otherClasses } = await readReviewed(tables, training.encoding);
  const everyRow = [...rightLabels.keys()];
  const firstEqual = firstEqualRows(append(own, reviewed, everyRow));
  const matches = matchRows(own, reviewed, firstEqual);
  const isUsable = (row: number) => rightLabels[row] >= 0 && reviewed.faults[row] === Reason.none;
  const added = everyRow.filter((row) => matches[row] === undefined && isUsable(row));
  const records = append(own, { ...reviewed, labels: Int32Array.from(rightLabels) }, added);
  const tally = { confirmed: 0, relabelled: 0, added: added.length };
  for (const [row, match] of matches.entries()) {
    if (match === undefined) continue;
    records.labels[match] = rightLabels[row];
    if (isUsable(row)) tally[rightLabels[row] === own.labels[match] ? "confirmed" : "relabelled"]++;
    else records.faults[match] = Reason["missing-label"];
  }
  // An added row joins the group of its first copy. Row numbers past the table's end are free as new group ids.
  const groups = new Int32Array(records.rows);
  groups.set(ownGroups);
  for (const [at, row] of added.entries()) {
    const first = firstEqual[own.rows + row];
    groups[own.rows + at] = first < own.rows ? ownGroups[first] : first;
  }
  return { ...training, records, groups, notices: [...training.notices, noticeOf(reviewed.rows, tally, otherClasses)] };
}

function noticeOf(answers: number, tally: Record<string, number>, otherClasses: Set<string>): string {
  const leftOut = Object.values(tally).reduce((rest, count) => rest - count, answers);
  const parts = Object.entries({ ...tally, "left out": leftOut }).map(([name, count]) => `${whole(count)} ${name}`);
  const others =
    otherClasses.size > 0 ? ` Answers that name no class of the table: ${quotedList([...otherClasses])}.` : "";
  return `${counted(answers, "reviewed record")}: ${parts.join(", ")}.${others}`;
}
