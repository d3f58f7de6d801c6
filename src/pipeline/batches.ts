import type { Records } from "../data/batch.js";
import type { Encoder } from "../data/encoder.js";
import type { Scores } from "../pool/types.js";
import type { Verdicts } from "../rules/verdicts.js";
import type { Lane } from "./lane.js";
import type { ShadowTally } from "./shadow/tally.js";

/** Consecutive records of one lane, as a source hands them over. A source adds what its own sink needs. */
export interface SourceBatch {
  lane: Lane;
  /** Each record's place in its lane, rising: its offset, or its row number. */
  positions: Float64Array;
  /** May be called again with another encoder, for a challenger pool. */
  decode(encoder: Encoder): Records | Promise<Records>;
  /** Asks for `JudgedBatch.state`. */
  savesState?: boolean;
  /** The sink calls it once the batch's outputs are written. The source then may hand over another. */
  ack(): void;
}

export interface JudgedBatch<Source extends SourceBatch = SourceBatch> {
  source: Source;
  records: Records;
  scores: Scores;
  verdicts: Verdicts;
  /** What the shadow arms made of this batch. */
  shadow?: ShadowTally;
  /** The lane's state just after this batch, to commit with it. The lane itself may be further on by then. */
  state?: Uint8Array;
}

/** A batch after each stage, wherever it came from. */
export type JudgedRecords = Pick<JudgedBatch, "records" | "scores" | "verdicts">;

/** Judges other rules beside the one in force, and changes nothing of its batches. */
export interface Shadow {
  /** What the user should know of its settings. */
  notices: readonly string[];
  /** A challenger pool's, which may read other columns. */
  encoder?: Encoder;
  /** `saved` is from `ShadowLane.save`, perhaps under another pool or other settings. */
  openLane(name: string, saved?: Uint8Array): ShadowLane;
}

export interface ShadowLane {
  /** Called for each batch in order, never for two at once. */
  observe(batch: JudgedBatch): Promise<ShadowTally>;
  save(): Uint8Array;
}
