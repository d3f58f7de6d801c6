import { allOrNothing } from "../../core/all-or-nothing.js";
import { range } from "../../core/arrays.js";
import { InputError } from "../../core/errors.js";
import { type Dataset, takeDataset } from "../../data/batch.js";
import { findColumn } from "../../data/columns.js";
import type { TrainingData } from "../../data/encoding.js";
import type { Table } from "../../data/table.js";
import { type ColumnOptions, readTrainingData } from "../../data/training.js";
import { createTableWriter } from "../../data/writer.js";
import type { Profile } from "../../pool/types.js";
import { injectNoise } from "../batch.js";
import { findModel } from "../catalogue.js";
import { readsOf } from "../composition.js";
import type { NoiseLearners } from "../reference.js";
import { type NoiseSpec, parseNoise } from "../spec.js";
import { transitionFor } from "./observed.js";
import { readLabels } from "./read.js";
import { type InjectionSummary, summariseInjection } from "./summary.js";
import { SMUDGE_COLUMN, TRUTH_COLUMNS, writeNoisyTable } from "./write.js";

export interface InjectOptions extends ColumnOptions {
  /** A scenario such as `ncar:0.1`. */
  noise: string | NoiseSpec;
  seed?: string | number;
  /** Standard output if absent. */
  out?: string;
  /** Paths that must not be overwritten, besides the table's. */
  inputs?: (string | undefined)[];
  /** Gives `observed` noise its transition matrix. Without it the matrix is estimated from the table. */
  pool?: Pick<Profile, "encoding" | "calibration">;
  /** Your own learners, in place of the built-in SVM, network, tree or hub count. */
  learners?: Partial<NoiseLearners>;
  /** Called while that matrix is estimated. */
  onProgress?(done: number, total: number): void;
}

export interface Injection extends InjectionSummary {
  notices: string[];
}

/**
 * Writes a copy of the table with noise in it, and the columns `sieve_true_label` and `sieve_changed`. Every other
 * cell stays as given. Reads the table more than once, and holds its labels in memory, with its features if needed.
 */
export async function injectTable(table: Table, options: InjectOptions): Promise<Injection> {
  const spec = typeof options.noise === "string" ? parseNoise(options.noise) : options.noise;
  const { seed = 1 } = options;
  const isObserved = findModel(spec.id).composition.includes("matrix(observed)");
  if (options.pool && !isObserved) throw new InputError(`--pool is for observed noise; ${spec.id} does not use it.`);
  const needsFeatures = readsOf(spec) !== "labels" || (isObserved && !options.pool);
  const training = await (needsFeatures ? readTrainingData : readLabels)(table, options);
  const { encoding, records } = training;
  const { clean, places } = labelledPart(training);
  const calibration = isObserved ? await observedCalibration(training, { ...options, seed }) : undefined;
  const noisy = injectNoise(spec, clean, encoding, seed, calibration, options.learners);
  if (noisy.smudge && findColumn(SMUDGE_COLUMN, await table.allColumns())) {
    throw new InputError(`Noise ${spec.id} appends the column "${SMUDGE_COLUMN}", which ${table.name} already has.`);
  }
  const writer = await createTableWriter({
    out: options.out,
    like: table,
    added: noisy.smudge ? [SMUDGE_COLUMN, ...TRUTH_COLUMNS] : TRUTH_COLUMNS,
    inputs: [table.name, ...(options.inputs ?? [])],
  });
  await allOrNothing(writer, () => writeNoisyTable({ table, encoding, places, clean, noisy }, writer));
  const notices = [...spec.notices, ...training.notices];
  if (findColumn(TRUTH_COLUMNS[0], table.columns)) {
    notices.push(`${table.name} already has ${TRUTH_COLUMNS[0]}. It is replaced: its present labels count as true.`);
  }
  return { ...summariseInjection(spec, encoding, records.rows, clean, noisy), notices };
}

/** Every row with a label, those with no features too. */
function labelledPart({ records, groups, encoding }: TrainingData): { clean: Dataset; places: Int32Array } {
  const { rows, levels, x, carried, labels } = records;
  const all = { rows, levels, x, carried, y: labels, classCount: encoding.classes.length, groups };
  let count = 0;
  const places = labels.map((label) => (label < 0 ? -1 : count++));
  return {
    clean:
      count === rows
        ? all
        : takeDataset(
            all,
            range(rows).filter((row) => places[row] >= 0),
          ),
    places,
  };
}

async function observedCalibration(training: TrainingData, { pool, seed, onProgress }: InjectOptions) {
  if (pool) return { transition: transitionFor(pool, training.encoding.classes) };
  const { crossScore } = await import("../../pool/train.js");
  const { profile } = await crossScore(training, { seed, onProgress });
  if (profile.hasSkill) return profile.calibration;
  throw new InputError("The features tell nothing of the labels, so no transition matrix can be estimated from them.");
}
