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
