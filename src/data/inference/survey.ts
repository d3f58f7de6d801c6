import type { DateOrder } from "../cells/dates.js";
import type { Table } from "../chunk.js";
import { refuseTooManyColumns } from "../columns.js";
import { type FieldReader, Fields } from "../fields.js";
import { ColumnSurvey } from "./column-survey.js";
import { type Choice, chooseCategory, chooseDate, chooseNumber, chooseVector, kindOf } from "./column-types.js";
import { Tally } from "./tally.js";

/** What a reading of the whole table showed. */
export interface Survey {
  rows: number;
  /** Rows that are not malformed. */
  soundRows: number;
  labels: Tally;
  /** Every column but the label, in the table's order. */
  columns: ColumnSurvey[];
  dateOrder?: DateOrder;
}

export async function surveyTable(table: Table, label: string): Promise<Survey> {
  const survey: Survey = { rows: 0, soundRows: 0, labels: new Tally(), columns: [] };
  const add = (name: string) => {
    const column = new ColumnSurvey(name);
    refuseTooManyColumns(survey.columns.push(column), table.name);
    return column;
  };
  const known = table.columns.filter((name) => name !== label).map((name): [string, FieldReader] => [name, add(name)]);
  const fields = new Fields([[label, survey.labels], ...known], add);
  for await (const chunk of table.chunks()) {
    chunk.feed(fields, chunk.first);
    survey.rows += chunk.rows;
    survey.soundRows += chunk.rows - chunk.faults.size;
    survey.dateOrder = chunk.dateOrder;
  }
  // A nested object that is null in some rows is no column of its own.
  const parents = new Set(
    survey.columns.flatMap(({ name }) => [...name.matchAll(/\./g)].map(({ index }) => name.slice(0, index))),
  );
  survey.columns = survey.columns.filter(
    (column) => !(parents.has(column.name) && column.isAllNumbers && column.numbers.count === 0),
  );
  return survey;
}

/** Types each of these columns. Categories take one more reading of the table, to count their values. */
export async function chooseColumns(table: Table, survey: Survey, columns: ColumnSurvey[]): Promise<Choice[]> {
  const kinds = columns.map((column) => (table.categorical?.has(column.name) ? "category" : kindOf(column)));
  const tallies = new Map(columns.filter((_, at) => kinds[at] === "category").map(({ name }) => [name, new Tally()]));
  if (tallies.size > 0) {
    const fields = new Fields(tallies);
    for await (const chunk of table.chunks()) chunk.feed(fields, chunk.first);
  }
  return columns.map((column, at) => {
    const tally = tallies.get(column.name);
    if (tally) return chooseCategory(column.name, tally, survey.soundRows);
    if (kinds[at] === "vector") return chooseVector(column);
    if (kinds[at] === "date") return chooseDate(column, survey.soundRows, survey.dateOrder);
    return chooseNumber(column, survey.soundRows);
  });
}
