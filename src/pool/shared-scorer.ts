import type { Tinypool } from "tinypool";
import type { Features } from "../data/batch.js";
import type { Pool, Scorer, Scores } from "./types.js";

/** One being scored and one waiting, so that a thread never idles while this one is busy. */
export const BATCHES_A_THREAD = 2;
/** Milliseconds of scoring before threads are started. A job that ends sooner would not repay their start. */
const WORTH_THREADS = 100;

/**
 * Scores on other threads as well as this one, for a caller that has several batches under way. Every thread gives the
 * same scores. Call `close` at the end.
 */
export class SharedScorer implements Scorer {
  private starting?: Promise<Tinypool>;
  private ready?: Tinypool;
  private sent = 0;
  private spent = 0;

  constructor(
    private readonly pool: Pool,
    private readonly local: Scorer,
    private readonly helpers: number,
    private readonly patience = WORTH_THREADS,
  ) {}

  async score(features: Features): Promise<Scores> {
    if (this.ready && this.sent < this.helpers * BATCHES_A_THREAD) {
      const { rows, levels, x, carried } = features;
      this.sent++;
      return this.ready.run({ rows, levels, x, carried }).finally(() => this.sent--);
    }
    const started = performance.now();
    const scores = await this.local.score(features);
    this.spent += performance.now() - started;
    if (this.helpers > 0 && this.spent >= this.patience) this.starting ??= this.start();
    return scores;
  }

  async close(): Promise<void> {
    await (await this.starting)?.destroy();
  }

  private async start(): Promise<Tinypool> {
    const { Tinypool } = await import("tinypool");
    const { encoding, models, calibration } = this.pool;
    const threads = new Tinypool({
      filename: new URL("../../dist/pool/score-task.js", import.meta.url).href,
      workerData: { encoding, models, calibration },
      minThreads: this.helpers,
      maxThreads: this.helpers,
      concurrentTasksPerWorker: BATCHES_A_THREAD,
      execArgv: [],
    });
    // If they fail to start, or are closed first, this thread does all the work.
    threads.run(undefined).then(
      () => {
        this.ready = threads;
      },
      () => {},
    );
    return threads;
  }
}
