import type { Features } from "../data/batch.js";
import { featureLevels } from "../data/encoding.js";
import type { Panel } from "../kernels/panel.js";
import { TILE, Workspace, withScratch } from "../kernels/wasm.js";
import type { Model } from "../shapes/models.js";
import { compileModel } from "../shapes/predict.js";
import { Program } from "../shapes/program.js";
import { createImportedPredictor, isImported } from "./imported/model.js";
import type { Pool, Scorer, Scores, Stack } from "./types.js";

/** A member's model, or a function that gives its probabilities for the batch in hand. */
type Source = Model | (() => Float32Array);

/** No member may rule a class out: this much, shared among the classes, is added before taking logarithms. */
export const DOUBT = 0.03;

export async function createScorer(pool: Pick<Pool, "encoding" | "models" | "calibration">): Promise<Scorer> {
  const classCount = pool.encoding.classes.length;
  const predictors = await Promise.all(
    pool.models.map((model) => (isImported(model) ? createImportedPredictor(model, classCount) : undefined)),
  );
  let supplied: (Float32Array | undefined)[] = [];
  const sources = pool.models.map((model, member) =>
    isImported(model) ? () => supplied[member] as Float32Array : model,
  );
  const program = new Program(new Workspace(), featureLevels(pool.encoding.columns), classCount);
  const score = compilePool(program, sources, pool.calibration);
  return {
    async score(features) {
      supplied = await Promise.all(predictors.map((predictor) => predictor?.(features)));
      return score(features);
    },
  };
}

/** Scores from probabilities that are already known, such as held-out ones, by the steps that `createScorer` takes. */
export function combine(probabilities: readonly Float32Array[], stack: Stack): Scores {
  const classCount = stack.bias.length;
  const rows = probabilities[0].length / classCount;
  const noFeatures = { rows, levels: new Int32Array(0), x: new Float32Array(0), carried: new Float64Array(0) };
  return withScratch((workspace) => {
    const program = new Program(workspace, noFeatures.levels, classCount);
    const sources = probabilities.map((matrix) => () => matrix);
    return compilePool(program, sources, stack)(noFeatures);
  });
}

function compilePool(program: Program, sources: readonly Source[], stack: Stack): (features: Features) => Scores {
  const { workspace, kernels, classCount } = program;
  const members = sources.length;
  const posterior = program.panel(classCount);
  const votes = workspace.allocate(Uint16Array, program.capacity * members);
  const bias = workspace.copy(stack.bias).byteOffset;
  program.add(({ tiles }) => kernels.fillPanel(posterior.address, classCount, bias, tiles));
  for (const [member, source] of sources.entries()) {
    const chances = typeof source === "function" ? compileSupplied(program, source) : compileModel(program, source);
    const weight = stack.weights[member];
    program.add(({ tiles }) => {
      kernels.writeVotes(votes.byteOffset + member * 2, members, chances.address, classCount, tiles);
      if (weight > 0)
        kernels.addLogs(posterior.address, chances.address, tiles * TILE * classCount, weight, DOUBT / classCount);
    });
  }
  program.add(({ tiles }) => kernels.softmax(posterior.address, classCount, tiles));
  return (features) => {
    const { rows } = features;
    const scores = { rows, votes: new Uint16Array(rows * members), posterior: new Float32Array(rows * classCount) };
    program.run(features, (block) => {
      scores.votes.set(votes.subarray(0, block.rows * members), block.first * members);
      posterior.read(block.rows, scores.posterior, block.first);
    });
    return scores;
  };
}

function compileSupplied(program: Program, supply: () => Float32Array): Panel {
  const panel = program.panel(program.classCount);
  program.add(({ first, rows }) =>
    panel.write(supply().subarray(first * panel.width, (first + rows) * panel.width), rows),
  );
  return panel;
}
