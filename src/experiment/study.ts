import { mkdir } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { InputError, messageOf } from "../core/errors.js";
import type { Table } from "../data/table.js";
import type { ColumnOptions } from "../data/training.js";
import { learnersNamed } from "../learners/catalogue.js";
import { parseNoise } from "../noise/spec.js";
import { parseRule } from "../rules/rule.js";
import { voteThresholds } from "../rules/vote-thresholds.js";
import { type Cell, cellsOf } from "./cells.js";
import { Journal } from "./journal.js";
import { checkedSettings, type Settings } from "./settings.js";
import { type CleanTable, cleanTable, type LoadedTable, loadTable, type TableCounts } from "./tables.js";
import { Workshop } from "./workshop.js";

type OnProgress = (done: number, total: number) => void;

export interface StudyOptions extends Partial<Settings> {
  columns: ColumnOptions;
  /** A folder. Work that an earlier study left there is not done again. */
  out: string;
  workers?: number;
  /** Wraps each of the two long stages, to show its progress. */
  withProgress?: <Result>(title: string, work: (onProgress?: OnProgress) => Promise<Result>) => Promise<Result>;
}

export interface Study {
  settings: Settings;
  members: string[];
  /** Names each entry of a cell's grades. */
  rules: string[];
  tables: TableCounts[];
  cells: Cell[];
  notices: string[];
  /** The splits that an earlier run had finished. */
  resumedSplits: number;
}

/**
 * The protocol of "Label Noise Detection under the Noise at Random Model with Ensemble Filters", Algorithm 1. The same
 * seed gives the same study whatever the number of workers or of interruptions.
 */
export async function runStudy(tables: readonly Table[], options: StudyOptions): Promise<Study> {
  const { columns, out, workers = availableParallelism(), withProgress = (_, work) => work() } = options;
  const settings = checkedSettings(options);
  const members = learnersNamed(settings.members).map(({ name }) => name);
  if (members.length === 0) throw new InputError("The study needs a pool with at least one member.");
  const thresholds = members.map((_, fewer) => `votes:${fewer + 1}`);
  settings.rules = settings.rules.filter((rule) => !thresholds.includes(rule));
  const noises = settings.noises.map((noise) => parseNoise(noise, { level: settings.levels[0] }));
  const loaded = await loadTables(tables, columns, settings);
  for (const rule of settings.rules.map(parseRule)) {
    // Refuses a rule that does not suit a table before the training, not after it.
    if (rule.kind === "votes") for (const { encoding } of loaded) voteThresholds(rule, { encoding, members });
  }
  const journal = await openJournal(out);
  const workshop = new Workshop(journal, workers);
  try {
    const cleaned = await withProgress("Cleaning", (onProgress) => cleanAll(loaded, settings, workshop, onProgress));
    const reusedInCleaning = journal.reused;
    const graded = await withProgress("Training", (onProgress) => gradeAll(cleaned, settings, workshop, onProgress));
    const cells = graded.flatMap((problem) => problem.cells);
    if (cells.length === 0) throw new InputError(`No noise could be put in. ${graded[0].notices[0]}`);
    return {
      settings,
      members,
      rules: [...thresholds, ...settings.rules],
      tables: cleaned.map(({ counts }) => counts),
      cells,
      notices: [...noises, ...loaded, ...graded].flatMap(({ notices }) => notices),
      resumedSplits: journal.reused - reusedInCleaning,
    };
  } finally {
    await workshop.close();
  }
}

async function loadTables(tables: readonly Table[], columns: ColumnOptions, settings: Settings) {
  const loaded: LoadedTable[] = [];
  for (const table of tables) {
    const next = await loadTable(table, columns, settings);
    if (loaded.some(({ name }) => name === next.name)) {
      throw new InputError(`Two tables are named ${JSON.stringify(next.name)}. Results go by file name: rename one.`);
    }
    loaded.push(next);
  }
  return loaded;
}

async function openJournal(folder: string): Promise<Journal> {
  try {
    await mkdir(folder, { recursive: true });
    return await Journal.open(join(folder, "progress.jsonl"));
  } catch (error) {
    throw new InputError(`Cannot write to the folder ${folder}: ${messageOf(error)}`);
  }
}

async function cleanAll(tables: LoadedTable[], settings: Settings, workshop: Workshop, onProgress?: OnProgress) {
  const { members, cleaningFolds, seed } = settings;
  const orders = timesOver(cleaningFolds, tables, ({ data, digest }, fold) => ({
    task: { data, settings, fold },
    inputs: [digest, members, cleaningFolds, seed, fold],
    weight: data.rows,
  }));
  const missed = await workshop.runAll("consensusErrors", orders, onProgress);
  return tables.map((table, at) => ({
    ...cleanTable(table, everyNth(missed, tables.length, at).flat(), settings),
    digest: table.digest,
  }));
}

async function gradeAll(
  tables: { table: CleanTable; digest: string }[],
  settings: Settings,
  workshop: Workshop,
  onProgress?: OnProgress,
) {
  const { repeats, imbalances, ...splitSettings } = settings;
  const problems = tables.flatMap((table) => imbalances.map((imbalance) => ({ ...table, imbalance })));
  const orders = timesOver(repeats, problems, ({ table, digest, imbalance }, repeat) => ({
    task: { table, settings, imbalance, repeat },
    inputs: [digest, splitSettings, imbalance, repeat],
    weight: table.data.rows,
  }));
  const splits = await workshop.runAll("runSplit", orders, onProgress);
  return problems.map(({ table, imbalance }, at) =>
    cellsOf(table.name, imbalance, everyNth(splits, problems.length, at), settings),
  );
}

/** Goes through all the items in each round, so that work proceeds at an even pace and the time left can be told. */
function timesOver<Item, Made>(rounds: number, items: Item[], make: (item: Item, round: number) => Made): Made[] {
  return Array.from({ length: rounds }, (_, round) => items.map((item) => make(item, round))).flat();
}

function everyNth<Item>(items: Item[], step: number, first: number): Item[] {
  return items.filter((_, at) => at % step === first);
}
