import { range, takeRows } from "../core/arrays.js";
import { InputError } from "../core/errors.js";
import { LIMITS } from "../core/limits.js";
import { Reason } from "../core/outcomes.js";
import { type Dataset, type Records, takeFeatures } from "./batch.js";
import { quoted, quotedList } from "./cells/text.js";
import type { Table } from "./chunk.js";
import { findColumn, isOwnColumn, requireColumn } from "./columns.js";
import { Encoder } from "./encoder.js";
import { type Column, type Encoding, type TrainingData, widthOf } from "./encoding.js";
import { NameReader } from "./field-encoders.js";
import { Fields } from "./fields.js";
import { chooseClasses, refuseTooFewRows } from "./inference/classes.js";
import type { ColumnSurvey } from "./inference/column-survey.js";
import { type Choice, CONSTANT, chooseVector, kindOf } from "./inference/column-types.js";
import { groupRows } from "./inference/groups.js";
import { findLabelCopies } from "./inference/label-copies.js";
import { chooseColumns, surveyTable } from "./inference/survey.js";

/** The part that each column plays. Names match in any letter case. */
export interface ColumnOptions {
  label: string;
  /** Never features. The name of a nested object covers its fields. */
  ignore?: string[];
  /** Features, although they look like an id, free text or a copy of the label. */
  use?: string[];
  id?: string;
  /** Rows that share this column's value are never used to predict each other. */
  group?: string;
  annotator?: string;
  /** Columns that imported members read in full precision. They may be features too, unless ignored. */
  carried?: string[];
  /** Labels that differ by case or spaces are different classes, and `NA` or `?` is a class. */
  exactLabels?: boolean;
}

/** Infers the encoding from the whole table, then encodes it as `filter` would. Reads the table several times. */
export async function readTrainingData(table: Table, options: ColumnOptions): Promise<TrainingData> {
  const roles = await findRoles(table, options);
  const survey = await surveyTable(table, roles.label);
  if (survey.rows === 0) throw new InputError(`${table.name} has no rows.`);
  if (survey.soundRows === 0) throw new InputError(`No row of ${table.name} can be read: ${await firstFault(table)}.`);
  const { classes, notices } = chooseClasses(roles.label, survey.labels, options.exactLabels ?? false);
  const candidates = survey.columns.filter(({ name }) => roles.isCandidate(name));
  const choices = await chooseColumns(table, survey, candidates);
  const featuresOf = () => usableColumns(choices, roles.isForced, survey.rows);
  const surveyed = new Map(survey.columns.map((column) => [column.name, column]));
  const encoding: Encoding = {
    label: roles.label,
    classes,
    columns: featuresOf(),
    carried: roles.carried.map((name) => carriedColumn(name, surveyed.get(name))),
    ...(roles.id !== undefined && { id: roles.id }),
    ...(roles.annotator !== undefined && { annotator: roles.annotator }),
  };
  let encoded = await encodeTable(table, encoding, survey.rows, roles.group);
  const copies = findLabelCopies(encoding, encoded.records).filter(({ name }) => !roles.isForced(name));
  if (copies.length > 0) {
    for (const choice of choices)
      if (copies.includes(choice.column as Column)) choice.objection = "a copy of the label";
    encoding.columns = featuresOf();
    encoded = await encodeTable(table, encoding, survey.rows, roles.group);
  }
  const { records, groupNames } = encoded;
  refuseTooFewRows(
    records.faults.reduce((count, fault) => count + Number(!fault), 0),
    "a label and features",
  );
  notices.push(...leftOutNotices(choices, roles.isForced), ...encoded.notices, ...rejectionNotices(records));
  return { encoding, records, groups: groupRows(records, groupNames), notices };
}

/** The rows that have a label and features, and where each was in the table. */
export function labelledRows({ records, groups, encoding }: TrainingData): { data: Dataset; rows: Int32Array } {
  const rows = range(records.rows).filter((row) => records.faults[row] === Reason.none && records.labels[row] >= 0);
  const classCount = encoding.classes.length;
  if (rows.length === records.rows) {
    const { levels, x, carried, labels } = records;
    return { data: { rows: rows.length, levels, x, carried, y: labels, classCount, groups }, rows };
  }
  const y = takeRows(records.labels, 1, rows);
  return { data: { ...takeFeatures(records, rows), y, classCount, groups: takeRows(groups, 1, rows) }, rows };
}

async function findRoles(table: Table, options: ColumnOptions) {
  const one = async (name: string | undefined, role: string) =>
    name === undefined ? undefined : requireColumn(table, name, role);
  const label = await requireColumn(table, options.label, "--label");
  const id = await one(options.id, "--id");
  const group = await one(options.group, "--group");
  const annotator = await one(options.annotator, "--annotator");
  const ignored = await listedColumns(table, options.ignore ?? [], "--ignore");
  const forced = await listedColumns(table, options.use ?? [], "--use");
  const refused = [...forced].find((name) => name === label || isOwnColumn(name) || ignored.has(name));
  if (refused !== undefined) {
    throw new InputError(
      `--use: ${quoted(refused)} cannot be a feature: it is the label, ignored, or a sieve_ column.`,
    );
  }
  if (group === label) throw new InputError("--group cannot be the label: no class could then be learnt.");
  const carried: string[] = [];
  for (const name of options.carried ?? []) carried.push(await requireColumn(table, name, "An imported member"));
  return {
    label,
    id,
    group,
    annotator,
    carried,
    isForced: (name: string) => forced.has(name),
    isCandidate: (name: string) =>
      forced.has(name) || !(isOwnColumn(name) || ignored.has(name) || [id, group, annotator].includes(name)),
  };
}

/** Each entry is a column, a nested object, or several of those with commas between them. */
async function listedColumns(table: Table, entries: string[], role: string): Promise<Set<string>> {
  const listed = new Set<string>();
  const columns = entries.length ? await table.allColumns() : [];
  for (const name of entries.flatMap((entry) => (findColumn(entry, columns) ? entry : entry.split(",")))) {
    const nested = findColumn(name, columns) ? [] : columns.filter((column) => column.startsWith(`${name.trim()}.`));
    for (const column of nested.length ? nested : [await requireColumn(table, name, role)]) listed.add(column);
  }
  return listed;
}

function usableColumns(choices: Choice[], isForced: (name: string) => boolean, rows: number): Column[] {
  const columns = choices.flatMap(({ name, column, objection }) =>
    column && (!objection || isForced(name)) ? column : [],
  );
  if (columns.length === 0) {
    throw new InputError(["No column can be a feature.", ...leftOutNotices(choices, isForced)].join(" "));
  }
  const width = widthOf(columns);
  if (width > LIMITS.features) throw new InputError(`${width} features are more than the limit of ${LIMITS.features}.`);
  if (width * rows > LIMITS.trainingCells) {
    throw new InputError(
      `${rows} rows of ${width} features are more than the limit of ${LIMITS.trainingCells} cells. ` +
        "Train on a sample, then filter the whole table.",
    );
  }
  return columns;
}

function carriedColumn(name: string, column: ColumnSurvey | undefined): Column {
  const kind = column && kindOf(column);
  const vector = column && kind === "vector" ? chooseVector(column).column : undefined;
  if (vector || kind === "number") return vector ?? { kind: "number", name };
  throw new InputError(
    `An imported member reads ${quoted(name)}, which holds neither numbers nor lists of one length.`,
  );
}

async function encodeTable(table: Table, encoding: Encoding, rows: number, group?: string) {
  const encoder = new Encoder(encoding);
  const builder = encoder.begin(rows);
  const groupNames = new Array<string>(group === undefined ? 0 : rows).fill("");
  const storeGroup = (row: number, name: string) => {
    groupNames[row] = name;
  };
  const groupFields = group === undefined ? undefined : new Fields([[group, new NameReader(storeGroup)]]);
  for await (const chunk of table.chunks()) {
    if (chunk.first + chunk.rows > rows) throw new InputError(`${table.name} changed while it was being read.`);
    builder.addChunk(chunk);
    if (groupFields) chunk.feed(groupFields, chunk.first);
  }
  return { records: builder.finish(), groupNames, notices: encoder.notices() };
}

async function firstFault(table: Table): Promise<string | undefined> {
  for await (const chunk of table.chunks()) return chunk.faults.get(0)?.detail;
}

/** One line for each reason. */
function leftOutNotices(choices: Choice[], isForced: (name: string) => boolean): string[] {
  const leftOut = choices.filter(({ name, column, objection }) => objection && !(column && isForced(name)));
  return [...new Set(leftOut.map((choice) => choice.objection))].map((objection) => {
    const alike = leftOut.filter((choice) => choice.objection === objection);
    const override = alike[0].column && objection !== CONSTANT ? " Name a column in --use to keep it." : "";
    return `Left out ${quotedList(alike.map(({ name }) => name))}: ${objection}.${override}`;
  });
}

function rejectionNotices({ details, faults }: Records): string[] {
  const rows = [...details.keys()].sort((a, b) => a - b);
  return [...new Set(rows.map((row) => faults[row]))].map((reason) => {
    const [first, ...rest] = rows.filter((row) => faults[row] === reason);
    const which = rest.length ? `${rest.length + 1} rows are rejected, the first being row` : "Rejected row";
    return `${which} ${first + 1}: ${details.get(first)}.`;
  });
}
