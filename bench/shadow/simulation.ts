/**
 * Simulated streams on which each arm's true F1 is known exactly. A record has one of two classes and one normal
 * feature. Each arm reads the feature through noise of its own, and flags a label that it speaks against by more than
 * the arm's threshold. From there on the counting and the statistics are the product's.
 */
import cephes from "cephes";
import { createRandom, type Random, randomNormal } from "../../src/core/random.js";
import { Draws, drawKey } from "../../src/noise/draws.js";
import { countAnchors, countTrials } from "../../src/pipeline/shadow/counting.js";
import { drawProbes } from "../../src/pipeline/shadow/sampling.js";
import { compareArms } from "../../src/pipeline/shadow/summary.js";
import { ANCHOR_PARTS, emptyTally, RULED_OUT, type ShadowTally } from "../../src/pipeline/shadow/tally.js";

await cephes.compiled;

const LOOK_EVERY = 100;
const RECORDS = 20_000;
const CHALLENGERS = 10;

interface World {
  /** The class means are this far from zero, in standard deviations. */
  separation: number;
  minorityShare: number;
  hidden: number;
  injected: number;
  /** The pool's log-odds are the true ones times this. */
  overconfidence: number;
}

interface Arm {
  blur: number;
  threshold: number;
}

const PLAIN: World = { separation: 1.5, minorityShare: 0.5, hidden: 0, injected: 0.1, overconfidence: 1 };

function trueF1({ separation, hidden, injected }: World, { blur, threshold }: Arm): number {
  const wrong = hidden * (1 - injected) + injected * (1 - hidden);
  const flagged = (mean: number) => cephes.ndtr((mean - threshold) / Math.hypot(1, blur));
  const caught = wrong * flagged(separation);
  return (2 * caught) / (caught + (1 - wrong) * flagged(-separation) + wrong);
}

/** The value between `under` and `over` at which `f1` meets the target. */
function solve(f1: (value: number) => number, target: number, under: number, over: number): number {
  const middle = (under + over) / 2;
  if (Math.abs(under - over) < 1e-9) return middle;
  return f1(middle) < target ? solve(f1, target, middle, over) : solve(f1, target, under, middle);
}

function addBatch(tally: ShadowTally, world: World, arms: Arm[], random: Random): void {
  const { separation, minorityShare } = world;
  const [given, shown, own, probed] = Array.from({ length: 4 }, () => new Int32Array(LOOK_EVERY));
  const posterior = new Float32Array(2 * LOOK_EVERY);
  for (let row = 0; row < LOOK_EVERY; row++) {
    const truth = +(random() < minorityShare);
    const feature = (truth ? separation : -separation) + randomNormal(random);
    const logOdds = 2 * separation * feature + Math.log(minorityShare / (1 - minorityShare));
    posterior[2 * row + 1] = 1 / (1 + Math.exp(-world.overconfidence * logOdds));
    posterior[2 * row] = 1 - posterior[2 * row + 1];
    given[row] = truth ^ +(random() < world.hidden);
    shown[row] = given[row] ^ +(random() < world.injected);
    for (let arm = 0; arm < arms.length; arm++) {
      const seen = feature + arms[arm].blur * randomNormal(random);
      own[row] |= +((shown[row] ? -seen : seen) > arms[arm].threshold) << arm;
      probed[row] |= +((given[row] ? seen : -seen) > arms[arm].threshold) << arm;
    }
  }
  const positions = given.map(() => random() * 2 ** 31);
  const probes = drawProbes(Draws.of(PROBE_KEY, positions), given, 2);
  countAnchors(tally, given, posterior, Float64Array.of(1 - minorityShare, minorityShare));
  countTrials(tally, 0, { given, shown, probes, own, probed });
}

const PROBE_KEY = drawKey("probes");

/** The same trials with anchors that show no real noise at all: the test as it would be with no correction. */
export function uncorrected(tally: ShadowTally): ShadowTally {
  const anchors = tally.anchors.map((value, at) => (at % ANCHOR_PARTS.length === RULED_OUT ? 1e15 : value));
  return { ...tally, anchors };
}

/** Yields the running tally after every 100 records. */
function* looks(world: World, arms: Arm[], seed: string): Iterable<ShadowTally> {
  const random = createRandom(seed);
  const names = arms.map((_, arm) => `arm ${arm}`);
  const tally = emptyTally({ id: seed, arms: names, scenarios: ["simulated"], classes: ["a", "b"] });
  for (let records = 0; records < RECORDS; records += LOOK_EVERY) {
    addBatch(tally, world, arms, random);
    yield tally;
  }
}

function verdicts(tally: ShadowTally): string[] {
  return compareArms(tally, 0).map((difference) => difference?.verdict ?? "too early");
}

function shareOfRuns(runs: number, happens: (run: number) => boolean): number {
  return Array.from({ length: runs }, (_, run) => run).filter(happens).length / runs;
}

/** Arms of one true F1. Every other one is lenient and the rest strict, and each has its own blur. */
function equalArms(world: World): Arm[] {
  const production = { blur: 0.7, threshold: 0.7 };
  const challengers = Array.from({ length: CHALLENGERS }, (_, at) => {
    const blur = 0.2 + 0.05 * at;
    const f1 = (threshold: number) => trueF1(world, { blur, threshold });
    return { blur, threshold: solve(f1, trueF1(world, production), at % 2 ? -2 : 3, production.threshold) };
  });
  return [production, ...challengers];
}

/** The share of runs in which any of ten challengers with production's F1 is ever declared different. */
export function falseAlarmRate(runs: number, hidden: number): number {
  const world = { ...PLAIN, hidden };
  const arms = equalArms(world);
  return shareOfRuns(runs, (run) => {
    for (const tally of looks(world, arms, `equal ${run}`)) {
      if (verdicts(tally).some((verdict) => verdict !== "too early")) return true;
    }
    return false;
  });
}

/** The share of runs in which the one challenger of ten that is five points better is declared so in time. */
export function detectionRate(runs: number, hidden: number): number {
  const world = { ...PLAIN, hidden };
  const arms = equalArms(world);
  const { threshold, blur } = arms[0];
  const target = trueF1(world, arms[0]) + 0.05;
  arms[1] = { threshold, blur: solve((less) => trueF1(world, { threshold, blur: less }), target, blur, 0) };
  return shareOfRuns(runs, (run) => {
    for (const tally of looks(world, arms, `gap ${run}`)) if (verdicts(tally)[1] === "better") return true;
    return false;
  });
}

export interface Declarations {
  comparisons: number;
  declared: number;
  right: number;
}

/** With 10% hidden noise, in random worlds with random arms: each challenger's first verdict against the truth. */
export function declarations(runs: number, view = (tally: ShadowTally) => tally): Declarations {
  const result = { comparisons: runs * CHALLENGERS, declared: 0, right: 0 };
  for (let run = 0; run < runs; run++) {
    const random = createRandom(`world ${run}`);
    const between = (low: number, high: number) => low + (high - low) * random();
    const world = {
      separation: between(1, 2),
      minorityShare: between(0.2, 0.5),
      hidden: 0.1,
      injected: between(0.02, 0.15),
      overconfidence: between(0.7, 1.5),
    };
    const arms = Array.from({ length: CHALLENGERS + 1 }, () => ({ blur: between(0, 0.7), threshold: between(0, 1.6) }));
    const firsts = new Map<number, string>();
    for (const tally of looks(world, arms, `hidden ${run}`)) {
      verdicts(view(tally)).forEach((verdict, arm) => {
        if (verdict !== "too early" && !firsts.has(arm)) firsts.set(arm, verdict);
      });
    }
    const isBetter = (arm: number) => trueF1(world, arms[arm]) > trueF1(world, arms[0]);
    result.declared += firsts.size;
    result.right += [...firsts].filter(([arm, verdict]) => (verdict === "better") === isBetter(arm)).length;
  }
  return result;
}
