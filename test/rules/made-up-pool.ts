import { Reason } from "../../src/core/outcomes.js";
import { createRandom, randomBelow, randomNormal } from "../../src/core/random.js";
import { measureBaseline } from "../../src/pool/baseline.js";

export const MEMBERS = 7;
const WIDTH = 3;

/** Class c is centred at 3c on the first feature, and the exact posterior follows from that. The others are noise. */
function score({ rows, x }, classCount) {
  const posterior = new Float32Array(rows * classCount);
  const votes = new Uint16Array(rows * MEMBERS);
  for (let row = 0; row < rows; row++) {
    const value = x[row * WIDTH] || 0;
    const weights = Array.from({ length: classCount }, (_, label) => Math.exp(-((value - 3 * label) ** 2) / 2) + 1e-9);
    const total = weights.reduce((sum, weight) => sum + weight);
    posterior.set(
      weights.map((weight) => weight / total),
      row * classCount,
    );
    for (let member = 0; member < MEMBERS; member++) {
      const nearest = Math.round((value + (member - 3) * 0.2) / 3);
      votes[row * MEMBERS + member] = Math.min(classCount - 1, Math.max(0, nearest));
    }
  }
  return { rows, posterior, votes };
}

/** An encoded and scored stream with 10% noise. `edit(records, random)` may change it before it is scored. */
export function madeUpStream(classCount, rows, seed, edit = (_records, _random) => {}) {
  const random = createRandom(seed);
  const records = {
    rows,
    levels: new Int32Array(WIDTH),
    x: new Float32Array(rows * WIDTH).map(() => randomNormal(random)),
    carried: new Float64Array(0),
    labels: new Int32Array(rows),
    faults: new Uint8Array(rows),
    unknownLabels: new Map(),
    details: new Map(),
  };
  for (let row = 0; row < rows; row++) {
    const label = randomBelow(classCount, random);
    records.x[row * WIDTH] += 3 * label;
    records.labels[row] = random() < 0.1 ? (label + 1 + randomBelow(classCount - 1, random)) % classCount : label;
  }
  edit(records, random);
  return { records, scores: score(records, classCount) };
}

export function giveUnknownLabel(records, row, label) {
  records.labels[row] = -1;
  records.unknownLabels.set(row, label);
}

export function giveFault(records, row, reason) {
  records.labels[row] = -1;
  records.faults[row] = Reason[reason];
}

/** A profile whose scorer is known exactly, so that the judge is tested apart from any learner. */
export async function madeUpPool(classCount, overrides = {}) {
  const { records, scores } = madeUpStream(classCount, 3000, "training");
  const data = { ...records, y: records.labels, classCount, groups: new Int32Array(records.rows) };
  const scorer = { score: async (features) => score(features, classCount) };
  return {
    version: "pool-1",
    encoding: {
      label: "label",
      classes: Array.from({ length: classCount }, (_, label) => `c${label}`),
      columns: Array.from({ length: WIDTH }, (_, at) => ({ kind: "number", name: `x${at}` })),
      carried: [],
    },
    members: Array.from({ length: MEMBERS }, (_, at) => ({ name: `m${at}`, accuracy: 0.8 })),
    calibration: {
      prior: new Float64Array(classCount).fill(1 / classCount),
      transition: new Float64Array(classCount ** 2).map((_, at) =>
        at % (classCount + 1) ? 0.1 / (classCount - 1) : 0.9,
      ),
      noiseRate: 0.1,
    },
    classCounts: new Int32Array(classCount).fill(100),
    rareClasses: new Uint8Array(classCount),
    accuracy: 0.8,
    hasSkill: true,
    baseline: await measureBaseline(data, scorer, scores.posterior),
    ...overrides,
  };
}
