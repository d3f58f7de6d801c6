import { availableParallelism } from "node:os";
import { setImmediate as nextTurn } from "node:timers/promises";
import { putRows, sum } from "../core/arrays.js";
import { createRandom } from "../core/random.js";
import type { Dataset } from "../data/batch.js";
import { assignFolds, compactGroups, splitAt } from "../learners/folds.js";
import type { Fit, Learner } from "../learners/learner.js";
import type { Model } from "../shapes/models.js";
import { type FitTask, runFitTask } from "./fit-task.js";

export interface FitOptions {
  seed?: string | number;
  /** All cores unless set. The result does not depend on it. */
  threads?: number;
  onProgress?(done: number, total: number): void;
}

export interface FittedMember {
  name: string;
  /** Rows × classes, from models that never saw the row's group. */
  heldOut: Float32Array;
  /** Fitted to all rows, if that was asked for. */
  model?: Model;
}

interface Runner {
  run(task: FitTask): Promise<Partial<Fit>>;
  close(): Promise<void>;
}

/** On a large table a smaller training part costs little accuracy. */
const ROWS_FOR_FEWER_FOLDS = 8_000;
const SMALL_FOLD = 250;
/** Below this many feature values and class probabilities, starting threads takes longer than they save. */
const CELLS_FOR_THREADS = 32_000;

/** Fits each learner and predicts every row without it. */
export async function fitMembers(
  data: Dataset,
  learners: readonly Learner[],
  needsModels: boolean,
  options: FitOptions,
): Promise<FittedMember[]> {
  const seed = String(options.seed ?? 0);
  const folds = Math.min(data.rows < ROWS_FOR_FEWER_FOLDS ? 5 : 3, compactGroups(data.groups).count);
  const foldOf = assignFolds(data, folds, createRandom(`${seed}:folds`));
  const refits = ({ stopsEarly }: Learner) => stopsEarly && data.rows / folds < SMALL_FOLD;
  const total = sum(
    learners.map((learner) => (learner.holdsOut ? 1 : folds * (refits(learner) ? 2 : 1) + Number(needsModels))),
  );
  const cells = data.x.length + data.rows * data.classCount;
  const threads = options.threads ?? (cells < CELLS_FOR_THREADS ? 1 : availableParallelism());
  const runner = await startRunner(data, Math.min(total, threads));
  let done = 0;

  async function run(task: Omit<FitTask, "seed">): Promise<Partial<Fit>> {
    const fit = await runner.run({ ...task, seed });
    options.onProgress?.(++done, total);
    return fit;
  }

  async function fitMember(learner: Learner): Promise<FittedMember> {
    const { name, holdsOut } = learner;
    if (holdsOut) return { name, ...(await run({ learner: name })) } as FittedMember;
    const onFolds = (roundsFor: (fold: number) => number | undefined) =>
      Promise.all(
        Array.from({ length: folds }, (_, fold) =>
          run({ learner: name, without: { foldOf, fold }, rounds: roundsFor(fold) }),
        ),
      );
    let fits = await onFolds(() => undefined);
    const rounds = fits.map((fit) => fit.rounds ?? 0);
    // A small fold that chose when to stop would flatter the model, so the other folds choose for it.
    if (refits(learner)) fits = await onFolds((fold) => Math.ceil((sum(rounds) - rounds[fold]) / (folds - 1)));
    const heldOut = new Float32Array(data.rows * data.classCount);
    for (const [fold, fit] of fits.entries())
      putRows(heldOut, data.classCount, splitAt(foldOf, fold).inside, fit.heldOut as Float32Array);
    if (!needsModels) return { name, heldOut };
    // More rows bear a little more training than the folds chose.
    const { model } = await run({ learner: name, rounds: Math.ceil(sum(rounds) / (folds - 1)) });
    return { name, heldOut, model };
  }

  try {
    options.onProgress?.(0, total);
    return await Promise.all(learners.map(fitMember));
  } finally {
    await runner.close();
  }
}

async function startRunner(data: Dataset, threads: number): Promise<Runner> {
  if (threads <= 1) {
    let last: Promise<unknown> = Promise.resolve();
    return {
      run(task) {
        const fit = last.then(() => nextTurn()).then(() => runFitTask(data, task));
        last = fit;
        return fit;
      },
      async close() {},
    };
  }
  const { Tinypool } = await import("tinypool");
  const filename = new URL("../../dist/pool/fit-thread.js", import.meta.url).href;
  const x = new Float32Array(new SharedArrayBuffer(data.x.byteLength));
  x.set(data.x);
  const workerData = { ...data, x, carried: new Float64Array(0) };
  const workers = new Tinypool({ filename, workerData, minThreads: threads, maxThreads: threads, execArgv: [] });
  return { run: (task) => workers.run(task), close: () => workers.destroy() };
}
