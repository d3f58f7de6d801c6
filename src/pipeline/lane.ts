import { createJudge, type Judge } from "../rules/judge.js";
import { packState, unpackState } from "../rules/saved-state.js";
import type { ShadowLane } from "./batches.js";
import type { Sieve } from "./sieve.js";

const STATE_VERSION = 1;

interface SavedLane {
  judge: Uint8Array;
  shadow?: Uint8Array;
}

/** One ordered stream of records, such as a partition or a file, and all that has been learnt from it. */
export class Lane {
  readonly judge: Judge;
  readonly shadow?: ShadowLane;

  /**
   * `name` seeds the shadow's noise. `saved` is from `save`. To change the pool or the rule, open a new lane on the old
   * one's saved state: what still applies is kept.
   */
  constructor(
    readonly sieve: Sieve,
    readonly name: string,
    saved?: Uint8Array,
  ) {
    const state = saved && unpackState<SavedLane>(STATE_VERSION, saved);
    this.judge = createJudge(sieve.pool, [sieve.rule], state?.judge);
    this.shadow = sieve.shadow?.openLane(name, state?.shadow);
  }

  /** Its size grows with the square of the number of classes: about 4 bytes for each pair. */
  save(): Uint8Array {
    return packState(STATE_VERSION, { judge: this.judge.save(), shadow: this.shadow?.save() } satisfies SavedLane);
  }
}
