import { tally } from "../../core/arrays.js";
import type { Dataset } from "../../data/batch.js";

// What the learners that descend a loss have in common.

/** The loss is −log(chance + SLIP / classes), which lets go of a row that the model firmly contradicts. */
export const SLIP = 0.02;

/** Scores whose softmax is the class shares: where training starts. */
export function logShares({ y, rows, classCount }: Dataset): Float32Array {
  return Float32Array.from(tally(y, classCount), (size) => Math.log(((size + 0.5) * classCount) / (rows + 1)));
}

/** Follows a validation loss from round to round, and says when more training is unlikely to help. */
export class EarlyStop {
  bestRound = 0;
  private bestLoss = Number.POSITIVE_INFINITY;

  constructor(private readonly patience: number) {}

  /** True if this round is the best so far. */
  improves(round: number, loss: number): boolean {
    if (!(loss < this.bestLoss)) return false;
    this.bestLoss = loss;
    this.bestRound = round;
    return true;
  }

  isOver(round: number): boolean {
    return round - this.bestRound >= this.patience + this.bestRound / 4;
  }
}
