import {
  ANCHOR_PARTS,
  GIVEN,
  INJECTED,
  PROBE,
  RULED_OUT,
  RULED_OUT_EXPECTED,
  RULED_OUT_GIVEN,
  type ShadowTally,
  trialsAt,
  UNTOUCHED,
} from "./tally.js";

/** A class is ruled out for a record when the features leave it less than this part of its usual chance. */
const RULING_OUT = 0.05;

/** What the arms were shown in one scenario, and what they said. In the last two, bit a is set if arm a flagged. */
export interface Trials {
  /** Each row's label before injection, or a negative number for a row that is left out. */
  given: Int32Array;
  shown: Int32Array;
  /** The label that a row was probed with, or a negative number. */
  probes: Int32Array;
  own: Int32Array;
  probed: Int32Array;
}

export function countTrials({ plan, trials }: ShadowTally, scenario: number, batch: Trials): void {
  const { given, shown, probes, own, probed } = batch;
  const armCount = plan.arms.length;
  const everyArm = 2 ** armCount - 1;
  const start = trialsAt(plan, scenario, 0, 0);
  const [labelStep, kindStep] = [trialsAt(plan, 0, 1, 0), trialsAt(plan, 0, 0, 1)];

  function count(label: number, kind: number, flags: number): void {
    const byProduction = flags & 1;
    const run = start + label * labelStep + kind * kindStep + byProduction * armCount;
    trials[run]++;
    for (let differing = (flags ^ -byProduction) & everyArm; differing !== 0; differing &= differing - 1) {
      trials[run + 31 - Math.clz32(differing & -differing)]++;
    }
  }

  for (let row = 0; row < given.length; row++) {
    if (given[row] < 0) continue;
    const isUntouched = shown[row] === given[row];
    count(shown[row], isUntouched ? UNTOUCHED : INJECTED, own[row]);
    if (isUntouched && probes[row] >= 0) count(probes[row], PROBE, probed[row]);
  }
}

/** `given` is as in `Trials`; `prior` is each class's share of the training rows. */
export function countAnchors(
  { anchors }: ShadowTally,
  given: Int32Array,
  posterior: Float32Array,
  prior: Float64Array,
): void {
  const classCount = prior.length;
  for (let row = 0; row < given.length; row++) {
    if (given[row] < 0) continue;
    anchors[given[row] * ANCHOR_PARTS.length + GIVEN]++;
    for (let label = 0, at = 0; label < classCount; label++, at += ANCHOR_PARTS.length) {
      const chance = posterior[row * classCount + label];
      if (chance >= RULING_OUT * prior[label]) continue;
      anchors[at + RULED_OUT]++;
      anchors[at + RULED_OUT_EXPECTED] += chance;
      if (label === given[row]) anchors[at + RULED_OUT_GIVEN]++;
    }
  }
}
