import { fitStreamNoise } from "../../noise/stream.js";
import type { Shadow } from "../batches.js";
import type { Sieve } from "../sieve.js";
import { Challenger } from "./challenger.js";
import { InjectedLane, type ShadowTest } from "./lane.js";
import { type ShadowOptions, setUpShadow } from "./plan.js";
import { emptyTally, type ShadowTally } from "./tally.js";

export type { ShadowOptions };

export interface ShadowArms extends Shadow {
  emptyTally(): ShadowTally;
}

/**
 * Compares rules with a sieve's own, on copies of its stream with injected noise. Gives undefined if the options ask
 * for nothing. Throws an InputError if an arm or a scenario does not suit its pool.
 */
export async function createShadow(sieve: Sieve, options: ShadowOptions): Promise<ShadowArms | undefined> {
  if (!options.arm?.length && !options.noise?.length && !options.challenger) return undefined;
  const setup = setUpShadow(sieve.pool, sieve.rule, options);
  const test: ShadowTest = {
    ...setup,
    sieve,
    fitted: setup.noises.map((noise) => fitStreamNoise(noise, sieve.pool, setup.seed)),
    challenger: options.challenger && (await Challenger.create(options.challenger, sieve.pool)),
  };
  const openLane = (name: string, saved?: Uint8Array) => new InjectedLane(test, name, saved);
  // An arm that does not suit its pool is refused now, and not at the first record.
  openLane("");
  return {
    openLane,
    encoder: test.challenger?.encoder,
    notices: setup.noises.flatMap((noise) => noise.notices),
    emptyTally: () => emptyTally(setup.plan),
  };
}
