/**
 * A trial shows one label of one record to every arm. `injected` labels were changed by the scenario and `untouched`
 * ones were not. A `probe` asks what the arms would have said of an untouched record under another label.
 */
export const TRIAL_KINDS = ["injected", "untouched", "probe"] as const;
export const [INJECTED, UNTOUCHED, PROBE] = [0, 1, 2];

/**
 * What is summed for each class, before any injection: the records `given` that label; those for which the pool has
 * `ruled_out` the class; how many of these are labelled so all the same; and how many the pool expects to belong to it.
 */
export const ANCHOR_PARTS = ["given", "ruled_out", "ruled_out_given", "ruled_out_expected"] as const;
export const [GIVEN, RULED_OUT, RULED_OUT_GIVEN, RULED_OUT_EXPECTED] = [0, 1, 2, 3];

/** What a shadow test compares. */
export interface ShadowPlan {
  /** Differs between plans whose tallies must not be added: other pools, arms or scenarios. */
  id: string;
  /** The first is the production rule. */
  arms: string[];
  scenarios: string[];
  classes: string[];
}

/** Plain sums over records, so that those of batches, partitions and replicas add up. */
export interface ShadowTally {
  plan: ShadowPlan;
  /** Laid out by `trialsAt`. */
  trials: Float64Array;
  /** Classes × `ANCHOR_PARTS`. */
  anchors: Float64Array;
}

/** Trials by who flagged them: an arm, the production rule, both or neither. */
export interface Flagged {
  neither: number;
  arm: number;
  production: number;
  both: number;
}

export function emptyTally(plan: ShadowPlan): ShadowTally {
  return {
    plan,
    trials: new Float64Array(trialsAt(plan, plan.scenarios.length, 0, 0)),
    anchors: new Float64Array(plan.classes.length * ANCHOR_PARTS.length),
  };
}

/**
 * Where the trials of one scenario, shown label and kind start. Two runs of one number an arm follow: for the trials
 * that production passed, then for those that it flagged. A run's first number counts them all, and each other arm's
 * counts those on which it differed. Arms mostly agree, so most trials cost one increment.
 */
export function trialsAt(plan: ShadowPlan, scenario: number, label: number, kind: number): number {
  return ((scenario * plan.classes.length + label) * TRIAL_KINDS.length + kind) * 2 * plan.arms.length;
}

export function flaggedAt({ plan, trials }: ShadowTally, at: number, arm: number): Flagged {
  const flaggedRun = at + plan.arms.length;
  const added = arm === 0 ? 0 : trials[at + arm];
  const dropped = arm === 0 ? 0 : trials[flaggedRun + arm];
  return { neither: trials[at] - added, arm: added, production: dropped, both: trials[flaggedRun] - dropped };
}

/** Adds `more` into `total` and returns it. If there is no total yet, or it is of another plan, a new one starts. */
export function addTallies(total: ShadowTally | undefined, more: ShadowTally): ShadowTally {
  const sums = total?.plan.id === more.plan.id ? total : emptyTally(more.plan);
  for (let at = 0; at < more.trials.length; at++) sums.trials[at] += more.trials[at];
  for (let at = 0; at < more.anchors.length; at++) sums.anchors[at] += more.anchors[at];
  return sums;
}
