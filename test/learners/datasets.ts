import { argmax, range } from "../../src/core/arrays.js";
import { createRandom, randomBelow, randomNormal } from "../../src/core/random.js";
import { predict } from "../../src/shapes/predict.js";

/** `levels` is 0 for each numeric column unless given. */
export function datasetOf(
  rows,
  labels,
  { levels = rows[0].map(() => 0), classCount = Math.max(2, ...labels.map((y) => y + 1)) } = {},
) {
  return {
    rows: rows.length,
    levels: Int32Array.from(levels),
    x: Float32Array.from(rows.flat()),
    carried: new Float64Array(0),
    y: Int32Array.from(labels),
    classCount,
    groups: range(rows.length),
  };
}

/** `make(random)` gives a row's cells and then its label. */
export function generated(count, seed, make, options = {}) {
  const random = createRandom(seed);
  const made = Array.from({ length: count }, () => make(random));
  return datasetOf(
    made.map((row) => row.slice(0, -1)),
    made.map((row) => row.at(-1)),
    options,
  );
}

/** Three classes in two telling numbers, a telling category of four, and a number of pure noise. */
export function mixed(count, seed, { labelOf = (label) => label, classCount = 3 } = {}) {
  const make = (random) => {
    const label = randomBelow(3, random);
    const category = random() < 0.8 ? label : randomBelow(4, random);
    const [first, second] = [1, 2].map((telling) => randomNormal(random) + 4 * +(label === telling));
    return [first, 100 * second, category, randomNormal(random), labelOf(label)];
  };
  return generated(count, seed, make, { levels: [0, 0, 4, 0], classCount });
}

export function votesOf(chances, classCount) {
  return Array.from({ length: chances.length / classCount }, (_, row) => argmax(chances, row * classCount, classCount));
}

export function agreementOf(chances, data) {
  return votesOf(chances, data.classCount).filter((vote, row) => vote === data.y[row]).length / data.rows;
}

export function accuracyOf(model, data) {
  return agreementOf(predict(model, data, data.classCount), data);
}
