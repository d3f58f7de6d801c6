import { setImmediate } from "node:timers/promises";
import { clamp } from "../core/arrays.js";

const TARGET_MILLISECONDS = 50;
const FEWEST_ROWS = 8;
const MOST_ROWS = 16_384;
const MOST_GROWTH = 8;
/** Of a full batch, where there is no backlog. */
export const PROMPT_SHARE = 0.25;

/**
 * Scoring holds the thread. This keeps each stretch of it short, however slow the pool is and however many partitions
 * wait, so that heartbeats and commits go out in between.
 */
export class Pacer {
  /** How many records a batch may have. */
  rows = FEWEST_ROWS;
  private lastTurn: Promise<void> = Promise.resolve();

  /** With no backlog, promptness counts for more: each step of a transaction may have to wait for one batch. */
  get promptRows(): number {
    return Math.max(FEWEST_ROWS, Math.floor(this.rows * PROMPT_SHARE));
  }

  /** Each turn comes in a round of the event loop of its own. */
  turn(): Promise<void> {
    this.lastTurn = this.lastTurn.then(() => setImmediate());
    return this.lastTurn;
  }

  /** A short batch is mostly overhead, so it counts only if it was slow. One slow batch may be only a pause. */
  observe(rows: number, milliseconds: number): void {
    if (rows < this.rows / MOST_GROWTH && milliseconds < TARGET_MILLISECONDS) return;
    const fitting = Math.floor((rows * TARGET_MILLISECONDS) / Math.max(milliseconds, 0.001));
    this.rows = clamp(fitting, Math.max(FEWEST_ROWS, this.rows >> 1), Math.min(MOST_ROWS, this.rows * MOST_GROWTH));
  }

  /** For a new pool, whose speed is unknown. */
  reset(): void {
    this.rows = FEWEST_ROWS;
  }
}
