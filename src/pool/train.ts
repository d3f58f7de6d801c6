import { clamp, putRows, range, takeRows, tally } from "../core/arrays.js";
import { InputError } from "../core/errors.js";
import { LIMITS } from "../core/limits.js";
import { createRandom, shuffle } from "../core/random.js";
import { type Dataset, takeDataset, takeFeatures } from "../data/batch.js";
import type { TrainingData } from "../data/encoding.js";
import { labelledRows } from "../data/training.js";
import { learnersNamed } from "../learners/catalogue.js";
import { compactGroups } from "../learners/folds.js";
import type { Model } from "../shapes/models.js";
import { measureBaseline } from "./baseline.js";
import { withVersion } from "./file.js";
import { type FitOptions, fitMembers } from "./fit-members.js";
import { type Opinion, weigh } from "./held-out.js";
import { createImportedPredictor, type ImportedMember } from "./imported/model.js";
import { countClasses } from "./profile.js";
import { sampleReference } from "./reference.js";
import { createScorer } from "./scorer.js";
import type { Pool, Profile, Scores } from "./types.js";

export interface TrainOptions extends FitOptions {
  /** `default`, `paper`, `mljs`, or members' names with commas between. */
  members?: string;
  imported?: readonly ImportedMember[];
}

/** Members learn from a sample of a larger table. With many classes or features it is smaller, to bound memory. */
const MOST_ROWS = 100_000;
const FEWEST_ROWS = 20_000;
const MOST_CELLS = 8_000_000;
/** A sample takes at least this many rows of a class that has them. */
const CLASS_FLOOR = 30;
const SCORING_BATCH = 16_384;

interface Trained {
  profile: Profile;
  models: Pool["models"];
  /** The rows that the members learnt from, their places in the table, and their held-out scores. */
  data: Dataset;
  rows: Int32Array;
  scores: Scores;
}

/** Fits and calibrates a pool. The same table, members and seed give the same pool. */
export async function trainPool(training: TrainingData, options: TrainOptions = {}): Promise<Pool> {
  const { profile, models, data, scores } = await train(training, options, true);
  const baseline = await measureBaseline(data, await createScorer({ ...profile, models }), scores.posterior);
  return withVersion({ ...profile, models, baseline, reference: sampleReference(data, options.seed ?? 0) });
}

/** A pool that can score and judge a table, but cannot watch for drift or be saved. */
export function trainModels(
  training: TrainingData,
  options: TrainOptions,
): Promise<Pick<Trained, "profile" | "models">> {
  return train(training, options, true);
}

/** Scores every row of a table with models that never saw it, its copies or its group. */
export async function crossScore(
  training: TrainingData,
  options: TrainOptions = {},
): Promise<{ profile: Profile; scores: Scores }> {
  const { records } = training;
  const { profile, models, rows, scores: heldOut } = await train(training, options, false);
  const [members, classCount] = [profile.members.length, profile.encoding.classes.length];
  const scores = {
    rows: records.rows,
    votes: new Uint16Array(records.rows * members),
    posterior: new Float32Array(records.rows * classCount),
  };
  const isScored = new Uint8Array(records.rows);

  function keep(places: Int32Array, part: Scores): void {
    putRows(scores.votes, members, places, part.votes);
    putRows(scores.posterior, classCount, places, part.posterior);
    for (const place of places) isScored[place] = 1;
  }

  keep(rows, heldOut);
  const rest = range(records.rows).filter((row) => !isScored[row] && records.faults[row] === 0);
  if (models.length === members && rest.length > 0) {
    const scorer = await createScorer({ ...profile, models });
    for (let first = 0; first < rest.length; first += SCORING_BATCH) {
      const places = rest.subarray(first, first + SCORING_BATCH);
      keep(places, await scorer.score(takeFeatures(records, places)));
    }
  }
  return { profile, scores };
}

async function train(training: TrainingData, options: TrainOptions, needsModels: boolean): Promise<Trained> {
  const learners = learnersNamed(options.members ?? "default");
  const imported = options.imported ?? [];
  checkMemberCount(learners.length + imported.length);
  const all = labelledRows(training);
  const sampled = sampleGroups(
    all.data,
    imported.map(({ seenRows }) => seenRows && takeRows(seenRows, 1, all.rows)),
    options.seed,
  );
  const data = sampled ? takeDataset(all.data, sampled) : all.data;
  const rows = sampled ? takeRows(all.rows, 1, sampled) : all.rows;
  const fitted = await fitMembers(data, learners, needsModels || sampled !== undefined, options);
  const pretrained = await Promise.all(imported.map((member) => askImported(member, data, rows)));
  const { scores, ...weighing } = weigh([...fitted, ...pretrained], data);
  return {
    profile: { encoding: training.encoding, ...countClasses(all.data), ...weighing },
    models: [...fitted.flatMap(({ model }): Model[] => (model ? [model] : [])), ...imported.map(({ model }) => model)],
    data,
    rows,
    scores,
  };
}

function checkMemberCount(count: number): void {
  if (count >= 1 && count <= LIMITS.members) return;
  throw new InputError(`A pool needs from 1 to ${LIMITS.members} members, and this one would have ${count}.`);
}

async function askImported(
  { name, model, seenRows }: ImportedMember,
  data: Dataset,
  rows: Int32Array,
): Promise<Opinion> {
  const predict = await createImportedPredictor(model, data.classCount);
  const heldOut = await predict(data);
  return { name, heldOut, seen: seenRows && takeRows(seenRows, 1, rows) };
}

/**
 * The rows of a random sample of whole groups, or undefined if the table is small enough. Rows that a pretrained member
 * has seen are all in it, because only there can its opinion of them be set aside.
 */
function sampleGroups(
  data: Dataset,
  seen: (Uint8Array | undefined)[],
  seed: string | number = 0,
): Int32Array | undefined {
  const size = clamp(MOST_CELLS / Math.max(data.classCount, data.levels.length / 2), FEWEST_ROWS, MOST_ROWS);
  if (data.rows <= size) return undefined;
  const { ids, count } = compactGroups(data.groups);
  const groupSizes = tally(ids, count);
  const wanted = tally(data.y, data.classCount).map((rows) => Math.max(CLASS_FLOOR, (rows * size) / data.rows));
  const labelOf = new Int32Array(count);
  const isTaken = new Uint8Array(count);
  for (let row = 0; row < data.rows; row++) {
    labelOf[ids[row]] = data.y[row];
    if (seen.some((rows) => rows?.[row])) isTaken[ids[row]] = 1;
  }
  for (const group of shuffle(range(count), createRandom(`${seed}:sample`))) {
    if (wanted[labelOf[group]] <= 0) continue;
    isTaken[group] = 1;
    wanted[labelOf[group]] -= groupSizes[group];
  }
  return range(data.rows).filter((row) => isTaken[ids[row]]);
}
