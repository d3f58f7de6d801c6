import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { sum } from "../../src/core/arrays.js";
import { CleanData } from "../../src/noise/clean-data.js";
import { describeNoise } from "../../src/noise/describe.js";
import { informationGains, quantileEdges } from "../../src/noise/measures/attributes.js";
import { fitMargins } from "../../src/noise/measures/margins.js";
import { hubness } from "../../src/noise/measures/neighbours.js";
import { noiseSpec } from "../../src/noise/spec.js";
import { SURVEY } from "../../src/noise/survey.js";
import { corrupt, fixture, irisTables } from "./support.js";

const { cases, fixtures } = JSON.parse(readFileSync(fixture("noise-reference.json"), "utf8"));
const tables = irisTables();
/** The tolerances are for a mean over 1,000 seeds. A model that trains a learner for each seed is judged by rank. */
const SEEDS = 1000;
const LEARNER_SEEDS = 20;

/** The reference's tree is another algorithm, and rounding broke its ties in distance, so these two are given. */
const learners = {
  confusion: () => fixtures.confusionFive.flat(),
  hubness: () => () => Float64Array.from(fixtures.hubness3),
};

const mean = (values) => sum(values) / values.length;
const deviation = (values) => Math.sqrt(Math.max(0, mean(values.map((value) => value ** 2)) - mean(values) ** 2));

/** Runs a case for many seeds, and gathers what the reference reports. */
function run(reference, mode, seeds) {
  const clean = { ...tables[reference.data], learners };
  const { rows, x, y, levels, classCount } = clean.reference;
  const replays = describeNoise(reference.id).parameters.some(({ name }) => name === "holdout");
  const spec = noiseSpec(reference.id, { ...reference.params, ...(replays && { holdout: 0 }) });
  const perSeed = () => new Float64Array(seeds);
  const result = {
    changed: perSeed(),
    dropped: perSeed(),
    touched: perSeed(),
    transition: Array.from({ length: classCount ** 2 }, perSeed),
    rowFrequency: new Float64Array(rows),
    deltas: Array.from(levels, () => []),
    smudges: [],
    changedSmudges: [],
  };
  for (let seed = 0; seed < seeds; seed++) {
    const noisy = corrupt(mode, spec, clean, seed);
    result.changed[seed] = sum(noisy.changed) / rows;
    result.dropped[seed] = sum(noisy.dropped ?? []) / rows;
    result.touched[seed] = sum(noisy.touched ?? []) / rows;
    for (let row = 0; row < rows; row++) {
      result.rowFrequency[row] += (spec.type === "attribute" ? noisy.touched : noisy.changed)[row] / seeds;
      if (!noisy.dropped?.[row])
        result.transition[y[row] * classCount + noisy.y[row]][seed] += 1 / clean.classCounts[y[row]];
      if (noisy.smudge) result.smudges.push(noisy.smudge[row]);
      if (noisy.smudge && noisy.changed[row]) result.changedSmudges.push(noisy.smudge[row]);
    }
    for (let cell = 0; noisy.touched && cell < x.length; cell++) {
      if (noisy.x[cell] !== x[cell]) result.deltas[cell % levels.length].push(noisy.x[cell] - x[cell]);
    }
  }
  return result;
}

function expectNear(what, actual, expected, tolerance) {
  const wanted = [expected].flat(2);
  const found = typeof actual === "number" ? [actual] : [...actual];
  expect(found, what).toHaveLength(wanted.length);
  for (const [at, value] of wanted.entries()) {
    if (value === null) continue;
    const allowed = Array.isArray(tolerance) ? tolerance[at] : tolerance;
    expect(Math.abs(found[at] - value), `${what}[${at}]: ${found[at]} against ${value}`).toBeLessThanOrEqual(allowed);
  }
}

function expectStatistics(reference, mode) {
  const result = run(reference, mode, SEEDS);
  const ofSpread = reference.deltaSd?.map((spread) => 0.06 * spread);
  const checks = {
    changed: () => [mean(result.changed), 0.01],
    dropped: () => [mean(result.dropped), 0.01],
    changedSd: () => mode === "batch" && [deviation(result.changed), reference.changedSd === 0 ? 1e-6 : 0.01],
    transition: () => [result.transition.map(mean), 0.025],
    transitionSd: () => mode === "batch" && [result.transition.map(deviation), 0.02],
    rowFrequency: () => [result.rowFrequency, 0.12],
    rowsTouched: () => [mean(result.touched), 0.01],
    attrChanged: () => [result.deltas.map((deltas) => deltas.length / SEEDS / result.rowFrequency.length), 0.01],
    deltaMean: () => [result.deltas.map(mean), ofSpread],
    deltaSd: () => [result.deltas.map(deviation), ofSpread],
    deltaAbsMean: () => [result.deltas.map((deltas) => mean(deltas.map(Math.abs))), ofSpread],
    smudgeMean: () => [mean(result.smudges), 0.015],
    smudgeMeanChanged: () => [mean(result.changedSmudges), 0.015],
  };
  const { id, alias, data, params, seeds, match, source, ...statistics } = reference;
  for (const [name, expected] of Object.entries(statistics)) {
    const check = checks[name]();
    if (check) expectNear(name, check[0], expected, check[1]);
  }
  if (reference.rowFrequency) {
    const gaps = result.rowFrequency.map((frequency, row) => Math.abs(frequency - reference.rowFrequency[row]));
    expect(mean(gaps), "the mean gap in rowFrequency").toBeLessThanOrEqual(0.025);
  }
}

/** Spearman's correlation, with tied values at their mean rank. */
function rankCorrelation(first, second) {
  const ranks = (values) => values.map((value) => sum(values.map((other) => (Math.sign(value - other) + 1) / 2)));
  const [a, b] = [ranks([...first]), ranks([...second])];
  return (mean(a.map((rank, at) => rank * b[at])) - mean(a) * mean(b)) / deviation(a) / deviation(b);
}

function expectRateAndRank(reference, mode) {
  const isCostly = reference.alias === "mis_pre_ln" || (mode === "batch" && reference.alias === "sco_con_ln");
  const result = run(reference, mode, isCostly ? LEARNER_SEEDS : 100);
  const rate = mean(result.changed);
  expect(rankCorrelation(result.rowFrequency, reference.rowFrequency)).toBeGreaterThan(0.2);
  if (reference.params.level && mode === "batch")
    expect([...new Set(result.changed)]).toEqual([reference.params.level]);
  else if (reference.params.level) expectNear("rate", rate, reference.params.level, 0.01);
  else if (reference.alias === "clu_vot_ln") expectNear("rate", rate, 0.175, 0.075);
  else if (reference.params.hidden === 10) expectNear("rate", rate, 0.055, 0.045);
  else expect(rate).toBeGreaterThan(mean(run({ ...reference, params: { hidden: 10 } }, mode, LEARNER_SEEDS).changed));
}

test("the reference has 87 cases, which cover the survey's 72 models", () => {
  expect(cases).toHaveLength(87);
  const names = (pairs) => new Set(pairs.map((pair) => pair.join(" ")));
  expect(names(cases.map(({ id, alias }) => [id, alias]))).toEqual(names(SURVEY.map((row) => row.slice(0, 2))));
  expect(SURVEY).toHaveLength(72);
});

describe.each(["batch", "stream"])("%s mode matches the reference statistics", (mode) => {
  for (const reference of cases) {
    test(`${reference.alias} on ${reference.data}, ${JSON.stringify(reference.params)}`, () =>
      (reference.match === "learner" ? expectRateAndRank : expectStatistics)(reference, mode));
  }
});

describe("what the models measure on iris", () => {
  const clean = new CleanData(tables.iris);

  test("SVM margins", () => {
    const linear = fitMargins(clean.data, "linear")(clean.data);
    expectNear("linear", linear.distance, fixtures.linearMargin, 0.01);
    expectNear("rbf", fitMargins(clean.data, "rbf")(clean.data).distance, fixtures.rbfMargin, 0.01);
    const wrong = [...linear.correct.keys()].filter((row) => !linear.correct[row]).map((row) => row + 1);
    expect(wrong).toEqual(fixtures.linearMisclassifiedRows);
  });

  test("hubness, with ties to the earlier row", () => {
    // In tenths of a centimetre the distances are whole numbers, so their ties are exact.
    const points = Array.from(clean.data.y, (_, row) =>
      clean.data.x.slice(4 * row, 4 * row + 4).map((value) => Math.round(10 * value)),
    );
    const [exact, certain, possible] = [0, 1, 2].map(() => points.map(() => 0));
    for (const point of points) {
      const others = points
        .map((other, row) => ({ row, square: sum(other.map((value, at) => (value - point[at]) ** 2)) }))
        .filter(({ row }) => points[row] !== point)
        .sort((first, second) => first.square - second.square);
      for (const [rank, { row, square }] of others.entries()) {
        exact[row] += Number(rank < 3);
        certain[row] += Number(square < others[3].square);
        possible[row] += Number(square <= others[2].square);
      }
    }
    // Rows 102 and 143 are copies, and a copy is measured as the first.
    expect([...hubness(clean, 3).of(clean.data)]).toEqual(exact.with(142, exact[101]));
    expect(fixtures.hubness3.filter((count, row) => count < certain[row] || count > possible[row])).toEqual([]);
  });

  test("information gain", () => expectNear("gain", informationGains(clean), fixtures.infoGain, 0.001));

  test("bin edges", () => {
    for (const [attribute, edges] of fixtures.binEdges10.entries()) {
      expectNear("edges", quantileEdges(clean, attribute, 10), edges, 0.001);
    }
  });
});
