/**
 * Prints deploy/prometheus/shadow.rules.yml: the arithmetic of src/pipeline/shadow/ in PromQL, with the same constants.
 * A test holds the two to the same numbers.
 */
import { stringify } from "yaml";
import { ERROR_RATE, PRIOR_DISPUTES } from "../src/pipeline/shadow/comparison.js";
import {
  ANCHOR_BIAS,
  ANCHOR_ERRORS,
  LEAST_SIGNAL,
  NOISE_CASES,
  PRIOR_ANCHORS,
} from "../src/pipeline/shadow/hidden-errors.js";

const TEST = "job, test";
const CLASS = `${TEST}, class`;
const SCENARIO = `${TEST}, scenario`;
const ARM = `${SCENARIO}, arm, role`;
const STRATUM = `${SCENARIO}, class, kind`;
const TRIALS = "labelsieve_shadow_trials_total";
const BY_ARM = 'flagged_by=~"arm|both"';

const rules: { record: string; expr: string; labels?: Record<string, string> }[] = [];

function record(name: string, expr: string, labels?: Record<string, string>): string {
  rules.push({ record: `labelsieve:shadow_${name}`, expr, labels });
  return `labelsieve:shadow_${name}`;
}

const sum = (labels: string, expr: string) => `sum by (${labels}) (${expr})`;
const per = (labels: string) => `on (${labels}) group_left ()`;
const lesser = (left: string, right: string) => `((${left}) < (${right}) or (${right}))`;
const greater = (left: string, right: string) => `((${left}) > (${right}) or (${right}))`;
const ofProduction = (series: string) => sum(SCENARIO, `${series}{role="production"}`);
const ofChallengers = (series: string) => `${series}{role="challenger"}`;

function recordQuality(prefix: string, tp: string, fp: string, fn: string): void {
  record(`${prefix}_precision`, `${tp} / (${tp} + ${fp})`);
  record(`${prefix}_recall`, `${tp} / (${tp} + ${fn})`);
  record(`${prefix}_f1`, `2 * ${tp} / clamp_min(2 * ${tp} + ${fp} + ${fn}, 1)`);
}

function recordInjection(): void {
  const [tp, fp, fn, tn] = ["tp", "fp", "fn", "tn"].map((result) =>
    sum("job, scenario, arm", `labelsieve_shadow_total{result="${result}"}`),
  );
  recordQuality("injected", tp, fp, fn);
  record("untouched_flag_rate", `${fp} / (${fp} + ${tn})`);
  const byClass = (selector: string) => sum(`${ARM}, class`, `${TRIALS}{${selector}}`);
  recordQuality(
    "class_injected",
    byClass(`kind="injected", ${BY_ARM}`),
    byClass(`kind="untouched", ${BY_ARM}`),
    byClass('kind="injected", flagged_by=~"neither|production"'),
  );
}

const anchors = (part: string) => sum(CLASS, `labelsieve_shadow_anchors_total{part="${part}"}`);
const given = record("given", anchors("given"));
const records = record("records", `clamp_min(${sum(TEST, given)}, 1)`);
const trials = record("trials", sum(STRATUM, `${TRIALS}{role="production"}`));
const flags = record("flags", sum(ARM, `${TRIALS}{kind!="probe", ${BY_ARM}}`));

function recordMixtures(noise: string, lean: number): { wrong: string; strayed: string } {
  const [labelled, expected] = [anchors("ruled_out_given"), anchors("ruled_out_expected")];
  const leaked = `(${labelled} - ${expected})`;
  const error = `sqrt((${labelled} + 1) / ${per(TEST)} count by (${TEST}) (${given}))`;
  const doubt = `(${ANCHOR_BIAS} * clamp_min(${leaked}, 0) + ${ANCHOR_ERRORS} * ${error})`;
  const outsiders = `(${anchors("ruled_out")} - ${expected} + ${PRIOR_ANCHORS})`;
  const share = `${given} / ${per(TEST)} ${records}`;
  const leak = record(`leak:${noise}`, lesser(`clamp_min(${leaked} + ${lean} * ${doubt}, 0) / ${outsiders}`, share));
  const kept = `clamp_min(1 - ${sum(TEST, leak)}, ${LEAST_SIGNAL})`;
  const trueShare = record(`true_share:${noise}`, `clamp((${share} - ${leak}) / ${per(TEST)} ${kept}, 0, 1)`);
  const otherLeaks = `(-${leak} + ${per(TEST)} ${sum(TEST, leak)})`;
  const others = `clamp_min(-${given} + ${per(TEST)} ${records}, 1)`;
  const wrong = record(
    `wrong:${noise}`,
    `${leak} * (1 - ${trueShare}) * ${per(TEST)} ${records} / clamp_min(${given}, 1)`,
  );
  record(`real_noise:${noise}`, `${sum(TEST, `${wrong} * ${given}`)} / ${records}`);
  return {
    wrong,
    strayed: record(`strayed:${noise}`, `${otherLeaks} * ${trueShare} * ${per(TEST)} ${records} / ${others}`),
  };
}

function recordWeights(noise: string, lean: number): string {
  const { wrong, strayed } = recordMixtures(noise, lean);
  const count = (kind: string) => sum(`${SCENARIO}, class`, `${trials}{kind="${kind}"}`);
  const mix = (ofInjected: string, ofUntouched: string, kind: string) =>
    `(${count("injected")} * ${per(CLASS)} (${ofInjected}) + ${count("untouched")} * ${per(CLASS)} (${ofUntouched}))` +
    ` / ${per(CLASS)} clamp_min(1 - ${wrong} - ${strayed}, ${LEAST_SIGNAL}) / clamp_min(${count(kind)}, 1)`;
  const both = `${wrong} * ${strayed}`;
  record(`weight:${noise}`, `${count("injected")} * 0 + 1`, { kind: "injected" });
  record(`weight:${noise}`, `-${mix(`${strayed} * (1 - ${strayed})`, both, "untouched")}`, { kind: "untouched" });
  return record(`weight:${noise}`, mix(both, `${wrong} * (1 - ${wrong})`, "probe"), { kind: "probe" });
}

function recordCase(noise: string, lean: number) {
  const weight = recordWeights(noise, lean);
  const errors = record(`errors:${noise}`, sum(SCENARIO, `${weight} * ${trials}`));
  const caught = record(`caught:${noise}`, sum(ARM, `${TRIALS}{${BY_ARM}} * ${per(STRATUM)} ${weight}`));
  const size = record(`size:${noise}`, `clamp_min(${flags} + ${per(SCENARIO)} ${errors}, 1)`);
  const f1 = record(`f1:${noise}`, `2 * ${caught} / ${size}`);
  const difference = record(`difference:${noise}`, `${ofChallengers(f1)} - ${per(SCENARIO)} ${ofProduction(f1)}`);
  return { weight, errors, caught, size, f1, difference };
}

/** A trial's influence on the difference is slope × its weight, plus an offset if it is no probe. */
function recordInfluences({ f1, size }: ReturnType<typeof recordCase>): void {
  const sides = { neither: [0, 0], arm: [1, 0], production: [0, 1], both: [1, 1] };
  for (const [by, [byArm, byProduction]] of Object.entries(sides)) {
    const paired = (term: (flag: number, f1: string) => string) =>
      `${term(byArm, ofChallengers(f1))} / ${size} - ${per(SCENARIO)} ` +
      `(${term(byProduction, ofProduction(f1))} / ${ofProduction(size)})`;
    record(
      "slope",
      paired((flag, score) => `(${2 * flag} - ${score})`),
      { flagged_by: by },
    );
    record(
      "offset",
      paired((flag, score) => `(${-flag} * ${score})`),
      { flagged_by: by },
    );
  }
}

function recordRadius(estimate: ReturnType<typeof recordCase>): string {
  const { weight, size, difference } = estimate;
  recordInfluences(estimate);
  const [slope, offset] = ["labelsieve:shadow_slope", "labelsieve:shadow_offset"];
  const moment = (kinds: string, power: number) =>
    sum(`${ARM}, flagged_by`, `${TRIALS}{${kinds}} * ${per(STRATUM)} ${weight} ^ ${power}`);
  const [count, first, second] = [0, 1, 2].map((power) => moment('kind!="probe"', power));
  const ofRecords = sum(
    ARM,
    `${slope} ^ 2 * ${second} + 2 * ${slope} * ${offset} * ${first} + ${offset} ^ 2 * ${count}`,
  );
  const ofProbes = sum(ARM, `${slope} ^ 2 * ${moment('kind="probe"', 2)}`);
  const prior = record(
    "prior",
    `${PRIOR_DISPUTES} / (${ofChallengers(size)} * ${per(SCENARIO)} ${ofProduction(size)})`,
  );
  const variance = record("variance", `${prior} + (sqrt(clamp_min(${ofRecords}, 0)) + sqrt(${ofProbes})) ^ 2`);
  const errorRate = `(${ERROR_RATE} / count by (${TEST}) (${difference}))`;
  return record("radius", `sqrt(${variance} * ln(${variance} / ${prior} / ${per(TEST)} ${errorRate} ^ 2))`);
}

function recordEstimates(): void {
  const cases = Object.entries(NOISE_CASES).map(([noise, lean]) => recordCase(noise, lean));
  const { caught, errors, f1, difference } = cases[0];
  record("estimated_precision", `clamp(${caught} / (${flags} > 0), 0, 1)`);
  record("estimated_recall", `clamp(${caught} / ${per(SCENARIO)} (${errors} > 0), 0, 1)`);
  record("estimated_f1", `clamp(${f1}, 0, 1)`);
  record("f1_difference", `clamp(${difference}, -1, 1)`);
  const radius = recordRadius(cases[0]);
  const differences = cases.map((noise) => noise.difference);
  const low = record("f1_difference_low", `clamp(${differences.reduce(lesser)} - ${radius}, -1, 1)`);
  const high = record("f1_difference_high", `clamp(${differences.reduce(greater)} + ${radius}, -1, 1)`);
  record("verdict", `(${low} > bool 0) - (${high} < bool 0)`);
}

recordInjection();
recordEstimates();
process.stdout.write("# Written by `npx tsx scripts/shadow-rules.ts`. Edit that, not this.\n");
process.stdout.write(stringify({ groups: [{ name: "labelsieve-shadow", rules }] }, { lineWidth: 120 }));
