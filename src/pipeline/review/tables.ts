import { InputError } from "../../core/errors.js";
import type { Table } from "../../data/chunk.js";
import { type IdentifiedAnswer, REVIEW_COLUMNS } from "./answer.js";
import { Ledger, type ReviewSummary } from "./ledger.js";
import { Sheet } from "./sheet.js";

const { id, outcome, answer, wrong } = REVIEW_COLUMNS;

/** Every answer in these sheets, in order, with its verdict id. */
export async function answersOf(sheets: readonly Sheet[]): Promise<IdentifiedAnswer[]> {
  const answering = sheets.filter((sheet) => sheet.hasAnswers());
  if (sheets.length > 0 && answering.length === 0) {
    const names = sheets.map((sheet) => sheet.table.name).join(", ");
    throw new InputError(
      `There are no answers in ${names}. Add a column ${answer} (the right label) or ${wrong} (yes or no).`,
    );
  }
  const answers: IdentifiedAnswer[] = [];
  for (const sheet of answering) {
    await sheet.each((chunk, row) => {
      const found = sheet.answerAt(chunk, row);
      if (found) answers.push([sheet.idAt(chunk, row), found]);
    });
  }
  return answers;
}

function checkIds(sheets: readonly Sheet[]): void {
  const names = new Set<string>();
  for (const sheet of sheets.filter((sheet) => !sheet.has("id"))) {
    const { name } = sheet;
    if (!sheet.has("outcome")) throw new InputError(`${sheet.table.name} has neither ${id} nor ${outcome}.`);
    if (names.has(name)) throw new InputError(`Two tables with no ${id} are named ${name}. Rename one.`);
    names.add(name);
  }
  if (!sheets.some((sheet) => sheet.has("outcome"))) {
    throw new InputError(`No table has ${outcome}. Give the table of verdicts too, or --brokers and --topic.`);
  }
}

/**
 * Measures precision and recall from tables of verdicts and answers. One table may hold both. `label` names the column
 * of given labels. The tables must be readable more than once.
 */
export async function reviewTables(
  tables: readonly Table[],
  { label }: { label?: string } = {},
): Promise<ReviewSummary> {
  const sheets = await Promise.all(tables.map((table) => Sheet.open(table, label)));
  checkIds(sheets);
  const answers = await answersOf(sheets);
  const ledger = new Ledger();
  for (const sheet of sheets.filter((sheet) => sheet.has("outcome"))) {
    await sheet.each((chunk, row) => {
      const verdict = sheet.verdictAt(chunk, row);
      if (verdict) ledger.addVerdict(sheet.idAt(chunk, row), verdict, sheet.text("suggested", chunk, row));
    });
  }
  for (const [verdict, said] of answers) ledger.addAnswer(verdict, said);
  return ledger.summarise();
}
