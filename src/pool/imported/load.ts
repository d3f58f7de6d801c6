import { basename } from "node:path";
import { argmax, range, tally } from "../../core/arrays.js";
import { InputError, messageOf } from "../../core/errors.js";
import { takeDataset } from "../../data/batch.js";
import { quoted, quotedList } from "../../data/cells/text.js";
import type { Table } from "../../data/chunk.js";
import { findColumn, requireColumn } from "../../data/columns.js";
import type { TrainingData } from "../../data/encoding.js";
import { openTable } from "../../data/table.js";
import { type ColumnOptions, labelledRows, readTrainingData } from "../../data/training.js";
import { classesOfChance, listedClasses, matchClasses } from "./classes.js";
import { feedColumns, fieldColumns, levelsOf, namedColumns, placesOf, plainColumns, sourcesOf } from "./columns.js";
import {
  createImportedPredictor,
  type Engine,
  gatherInputs,
  type ImportedMember,
  type ImportedModel,
  isChance,
} from "./model.js";
import { markSeenRows, readRows, refuseMemoriser } from "./seen-rows.js";
import { openSource, type Source } from "./source.js";
import type { ImportSpec } from "./spec.js";

/** An import whose columns are settled. A field has no `source`. */
interface Plan {
  spec: ImportSpec;
  source?: Source;
  trainedOn: Table[];
  columns: string[];
  /** Those of `columns` that it reads as strings. */
  textual: Set<string>;
  isOrderAssumed: boolean;
}

/**
 * `readTrainingData`, and the pretrained members tied to that table, for `trainPool` or `crossScore`. Each comes with the rows
 * that it has seen. One for which those cannot be known is refused.
 */
export async function readWithImports(
  table: Table,
  options: ColumnOptions & { imports?: ImportSpec[] },
): Promise<{ training: TrainingData; imported: ImportedMember[] }> {
  const specs = options.imports ?? [];
  const plans: Plan[] = [];
  const ignore = [...(options.ignore ?? [])];
  // Fields come first: their columns are no features, neither the pool's nor another import's.
  for (const spec of specs.toSorted((one, other) => +("path" in one) - +("path" in other))) {
    const plan = await onBehalfOf(spec, () => planImport(spec, table, { ...options, ignore }));
    if (!plan.source) ignore.push(...plan.columns);
    plans[specs.indexOf(spec)] = plan;
  }
  const numeric = plans.flatMap(({ columns, textual }) => columns.filter((name) => !textual.has(name)));
  const use = [...(options.use ?? []), ...plans.flatMap(({ textual }) => [...textual])];
  const carried = [...new Set([...(options.carried ?? []), ...numeric])];
  const training = await readTrainingData(table, { ...options, ignore, use, carried });
  const imported: ImportedMember[] = [];
  for (const [index, plan] of plans.entries()) {
    const twins = specs.slice(0, index).filter((spec) => nameOf(spec) === nameOf(plan.spec)).length;
    const name = nameOf(plan.spec) + (twins > 0 ? `#${twins + 1}` : "");
    imported.push({ name, ...(await onBehalfOf(plan.spec, () => tieToTable(plan, training))) });
  }
  return { training, imported };
}

function nameOf(spec: ImportSpec): string {
  return "path" in spec ? basename(spec.path) : `field:${spec.field}`;
}

async function onBehalfOf<Result>(spec: ImportSpec, work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const what = "path" in spec ? spec.path : `the field ${quoted(spec.field)}`;
    throw new InputError(`Cannot import ${what}: ${error.message.replace(/([^.?])$/, "$1.")}`);
  }
}

async function planImport(spec: ImportSpec, table: Table, options: ColumnOptions): Promise<Plan> {
  const source = "path" in spec ? await openSource(spec.path) : undefined;
  if (!source?.storedRows && !spec.trainedOn?.length && !spec.unseen) {
    throw new InputError(
      "a member is weighed only on rows that it never saw, and this one does not say which it learnt from. Name its " +
        "training table with --trained-on FILE, or state with --unseen that it saw no row of this one",
    );
  }
  const trainedOn = await Promise.all((spec.trainedOn ?? []).map((path) => openTable(path, { reread: true })));
  const feeds = source?.engine.kind === "onnx" ? source.engine.feeds : [];
  let columns: string[];
  if (spec.columns) columns = await namedColumns(table, spec.columns);
  else if ("field" in spec) columns = await fieldColumns(table, spec.field);
  else if (feeds.length > 1) columns = await feedColumns(table, feeds);
  else columns = await namedColumns(table, await plainColumns(trainedOn[0] ?? table, options));
  if (findColumn(options.label, columns)) throw new InputError("it cannot read the label, which it is meant to check");
  const types = feeds.flatMap(({ type, width }) => new Array<string>(Math.min(width, columns.length)).fill(type));
  const textual = new Set(columns.filter((_, at) => types[at] === "string"));
  return {
    spec,
    source,
    trainedOn,
    columns,
    textual,
    isOrderAssumed: !spec.columns && source !== undefined && feeds.length < 2,
  };
}

async function tieToTable(plan: Plan, training: TrainingData): Promise<Omit<ImportedMember, "name">> {
  const { spec, columns } = plan;
  const { encoding, records } = training;
  const sources = sourcesOf(columns, plan.textual, encoding);
  const inputs = gatherInputs(sources, records);
  const given = spec.classes && listedClasses(spec.classes);
  const source = plan.source ?? fieldSource(plan, inputs, sources.length, given, encoding.classes);
  if (source.mayBeWider ? sources.length < source.width : sources.length !== source.width) {
    throw new InputError(
      `it reads ${source.mayBeWider ? "at least " : ""}${source.width} values, and ${quotedList(columns)} give ` +
        `${sources.length}. Name its columns, in its order, with --model-columns`,
    );
  }
  const { classOf, notices } = matchClasses(
    source.labels,
    source.engine.kind === "chance" ? undefined : given,
    encoding.classes,
  );
  if (plan.isOrderAssumed)
    notices.push(`taken to read ${quotedList(columns)}, in that order. --model-columns names others.`);
  training.notices.push(...notices.map((text) => `${nameOf(spec)}: ${text}`));
  const { data, rows } = labelledRows(training);
  const model: ImportedModel = {
    shape: "imported",
    engine: withLevels(source.engine, columns, training),
    sources,
    fill: gapFillers(source, sources, inputs),
    classOf,
    otherwise: Float32Array.from(tally(data.y, data.classCount), (count) => count / data.rows),
  };
  const seenRows = await findSeenRows(plan, sources, training);
  // A row without the field tells nothing of the member's skill, so it is set aside like a seen one.
  if (!plan.source)
    for (let at = 0; at < inputs.length; at++)
      if (Number.isNaN(inputs[at])) seenRows[Math.floor(at / sources.length)] = 1;
  const predict = await createImportedPredictor(model, data.classCount);
  const tryOn = (some: typeof data) =>
    predict(some).catch((error) => {
      throw new InputError(`it fails on this table's rows: ${messageOf(error)}`);
    });
  if (plan.textual.size > 0) await tryOn(data);
  if (!spec.trusted)
    await refuseMemoriser(
      takeDataset(
        data,
        range(data.rows).filter((row) => !seenRows[rows[row]]),
      ),
      tryOn,
    );
  return { model, seenRows };
}

/** A list in the order of the pool's classes, a column for each class, or the chance of one of two. */
function fieldSource(
  { spec, columns }: Plan,
  inputs: Float64Array,
  width: number,
  given: string[] | undefined,
  classes: string[],
): Source {
  const stray = inputs.findIndex((value) => !Number.isNaN(value) && !isChance(value));
  if (stray >= 0)
    throw new InputError(`row ${Math.floor(stray / width) + 1} has ${inputs[stray]}, which is not a probability`);
  const field = "field" in spec && !spec.columns ? spec.field : undefined;
  const suffixes = columns.map((name) => name.slice(field === undefined ? 0 : field.length + 1));
  const common = { width, takesGaps: true };
  if (width === 1) {
    return {
      ...common,
      engine: { kind: "chance" },
      labels: classesOfChance(given ?? (field && suffixes[0] ? suffixes : undefined), classes),
    };
  }
  const labels = columns.length === width ? suffixes : (given ?? classes);
  if (labels.length !== width) {
    throw new InputError(
      `it holds ${width} numbers for ${labels.length} classes. Name theirs, in order, with --model-classes`,
    );
  }
  return { ...common, engine: { kind: "field" }, labels };
}

function withLevels(engine: Engine, columns: string[], { encoding }: TrainingData): Engine {
  if (engine.kind !== "onnx") return engine;
  let next = 0;
  const feeds = engine.feeds.map((feed) => {
    const names = columns.slice(next, next + feed.width);
    next += feed.width;
    return feed.type === "string" ? { ...feed, levels: names.map((name) => levelsOf(name, encoding)) } : feed;
  });
  return { ...engine, feeds };
}

/** The median of a number and the commonest category, unless the model has its own way with gaps. */
function gapFillers({ engine, takesGaps }: Source, sources: Int32Array, inputs: Float64Array): Float64Array {
  const holdsNaN =
    engine.kind === "onnx"
      ? engine.feeds.flatMap(({ type, width }) => new Array<boolean>(width).fill(type.startsWith("float")))
      : [];
  return Float64Array.from(sources, (source, input) => {
    if (takesGaps && (holdsNaN[input] ?? true)) return Number.NaN;
    const column = new Float64Array(inputs.length / sources.length).map(
      (_, row) => inputs[row * sources.length + input],
    );
    const present = column.filter((value) => !Number.isNaN(value)).sort();
    if (present.length === 0) return 0;
    return source < 0 ? argmax(tally(present, present[present.length - 1] + 1)) : present[present.length >> 1];
  });
}

/** A model's rows are known by the columns that it reads; a field's, by the features that its training table has too. */
async function findSeenRows(
  { source, columns, trainedOn }: Plan,
  sources: Int32Array,
  training: TrainingData,
): Promise<Uint8Array> {
  const marks = source?.storedRows ? [markSeenRows([source.storedRows], sources, training)] : [];
  for (const table of trainedOn) {
    if (source) for (const name of columns) await requireColumn(table, name, "--trained-on");
    const compared = source ? sources : await sharedFeatures(table, training);
    marks.push(markSeenRows(await readRows(table, compared, training), compared, training));
  }
  return new Uint8Array(training.records.rows).map((_, row) => +marks.some((seen) => seen[row]));
}

async function sharedFeatures(table: Table, { encoding }: TrainingData): Promise<Int32Array> {
  const all = await table.allColumns();
  const shared = [...placesOf(encoding.columns)].flatMap(([name, places]) => (findColumn(name, all) ? places : []));
  if (shared.length === 0)
    throw new InputError(`${table.name} has none of this table's features, so no row can be matched`);
  return Int32Array.from(shared, (feature) => ~feature);
}
