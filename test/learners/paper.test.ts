import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { range, sum } from "../../src/core/arrays.js";
import { createRandom, randomBelow, randomNormal } from "../../src/core/random.js";
import { takeDataset } from "../../src/data/batch.js";
import { learnersNamed } from "../../src/learners/catalogue.js";
import { fitLinearSvm, fitRadialSvm } from "../../src/learners/paper/pairwise-svm.js";
import { solveSvm } from "../../src/learners/paper/smo.js";
import { buildInputMap } from "../../src/shapes/input-map.js";
import { votesOutsideGroups } from "../../src/shapes/neighbours.js";
import { predict } from "../../src/shapes/predict.js";
import { accuracyOf, agreementOf, datasetOf, generated, mixed, votesOf } from "./datasets.js";

const fitted = (name, data, seed = "1") => learnersNamed(name)[0].fit(data, seed);
const modelOf = (name, data) => fitted(name, data).model;
const votes = (model, data) => votesOf(predict(model, data, data.classCount), data.classCount);
const leafCount = (tree) => tree.feature.filter((feature) => feature < 0).length;
const rootFeature = (tree) => tree.input.source[tree.feature[0]];
const repeated = (...counted) => counted.flatMap(([times, ...row]) => new Array(times).fill(row));
const tableOf = (rows, levels) =>
  datasetOf(
    rows.map((row) => row.slice(0, -1)),
    rows.map((row) => row.at(-1)),
    { levels },
  );
const noise = (rows, seed) => generated(rows, seed, (random) => [random(), random(), random(), randomBelow(2, random)]);
const crossed = (rows, seed) =>
  generated(rows, seed, (random) => {
    const [first, second] = [randomNormal(random), randomNormal(random)];
    return [first, second, +(first * second > 0)];
  });

function rulesOf(list) {
  return Array.from(list.ends, (end, rule) =>
    Array.from(list.conditions.subarray(list.ends[rule - 1] ?? 0, end), (at) => [
      list.feature[at],
      list.low[at],
      list.high[at],
    ]),
  );
}

test("the paper's pool has the study's ten ids", () => {
  expect(
    learnersNamed("paper")
      .map(({ name }) => name)
      .join(" "),
  ).toBe("cn2 knn naive-bayes random-forest rbf-svm c45 ripper mlp ctree linear-svm");
});

describe("c45", () => {
  // Quinlan's weather table: outlook (sunny, overcast, rain), temperature, humidity, windy, play.
  const weather = tableOf(
    [
      [0, 85, 85, 0, 0],
      [0, 80, 90, 1, 0],
      [1, 83, 86, 0, 1],
      [2, 70, 96, 0, 1],
      [2, 68, 80, 0, 1],
      [2, 65, 70, 1, 0],
      [1, 64, 65, 1, 1],
      [0, 72, 95, 0, 0],
      [0, 69, 70, 0, 1],
      [2, 75, 80, 0, 1],
      [0, 75, 70, 1, 1],
      [1, 72, 90, 1, 1],
      [1, 81, 75, 0, 1],
      [2, 71, 91, 1, 0],
    ],
    [3, 0, 0, 2],
  );

  test("grows the textbook tree, cut at a value of the table and not at the midpoint", () => {
    const tree = modelOf("c45", weather);
    expect([rootFeature(tree), leafCount(tree), accuracyOf(tree, weather)]).toEqual([0, 5, 1]);
    expect(
      votes(
        tree,
        tableOf(
          [
            [0, 70, 75, 0, 0],
            [0, 70, 76, 0, 0],
          ],
          [3, 0, 0, 2],
        ),
      ),
    ).toEqual([1, 0]);
  });

  test("prefers gain ratio to gain", () => {
    // Column 0 separates perfectly with ten branches, column 1 nearly so with two, and column 2 not at all.
    const rows = Array.from(range(100), (row) => [row % 10, row < 2 ? 1 - (row % 2) : row % 2, +(row >= 50), row % 2]);
    expect(rootFeature(modelOf("c45", tableOf(rows, [10, 2, 2])))).toBe(1);
  });

  test("prunes a split that mends an error but is expected to make more", () => {
    expect(
      leafCount(
        modelOf("c45", tableOf(repeated([6, 0, 0], [9, 1, 0], [2, 2, 1], [1, 2, 0], [1, 0, 1], [1, 1, 1]), [3])),
      ),
    ).toBe(1);
  });

  test("shares a row with a gap among the branches", () => {
    const tree = modelOf("c45", tableOf(repeated([30, 0, 0], [10, 1, 1], [8, Number.NaN, 1]), [2]));
    // The first branch holds 30 rows of class 0 and three quarters of the 8, and smoothing adds half a row to each class.
    expect(predict(tree, tableOf([[0, 0]], [2]), 2)[1]).toBeCloseTo(6.5 / 37, 5);
  });

  test("raises a subtree in place of the root", () => {
    // Column 1 has the better gain ratio, and its larger branch splits on column 0. That split alone is expected to err less.
    const rows = repeated([7, 0, 0, 0], [1, 1, 0, 0], [7, 0, 1, 0], [4, 0, 1, 1], [4, 1, 1, 0], [7, 1, 1, 1]);
    expect([...modelOf("c45", tableOf(rows, [2, 2])).input.source]).toEqual([0]);
  });
});

describe("ctree", () => {
  test("splits once the permutation test is significant, counting the features tried", () => {
    // The statistic is 39/40 · 6.4, so p = 0.0125: enough among four features, and not among five.
    const leavesWith = (constants) =>
      leafCount(
        modelOf(
          "ctree",
          tableOf(
            repeated([14, 0, 0], [6, 0, 1], [6, 1, 0], [14, 1, 1]).map((row) => [
              ...new Array(constants).fill(0),
              ...row,
            ]),
          ),
        ),
      );
    expect([leavesWith(3), leavesWith(4)]).toEqual([2, 1]);
  });

  test("needs twenty rows to split and seven in a leaf", () => {
    const leavesFor = (first, second) => leafCount(modelOf("ctree", tableOf(repeated([first, 0, 0], [second, 1, 1]))));
    expect([leavesFor(10, 10), leavesFor(10, 9), leavesFor(30, 7), leavesFor(30, 6)]).toEqual([2, 1, 2, 1]);
  });

  test("groups categories into two branches", () => {
    const data = generated(300, 1, (random) => [randomBelow(6, random)].flatMap((code) => [code, code % 2]), {
      levels: [6],
    });
    const tree = modelOf("ctree", data);
    expect([leafCount(tree), accuracyOf(tree, data)]).toEqual([2, 1]);
  });
});

describe("cn2", () => {
  test("starts with the best Laplace accuracy, and goes on until no row is left", () => {
    const list = modelOf("cn2", tableOf(repeated([3, 0, 0], [20, 1, 1], [1, 1, 0], [5, 2, 0]), [3]));
    expect(rulesOf(list)).toEqual([[[0, 1, 1]], [[0, 2, 2]], [[0, 0, 0]], []]);
  });

  test("cuts numbers at quartiles, closed on the left", () => {
    const data = tableOf(Array.from(range(41), (value) => [value, +(value >= 10 && value < 20)]));
    expect(votes(modelOf("cn2", data), tableOf([9.99, 10, 19.99, 20].map((value) => [value, 0])))).toEqual([
      0, 1, 1, 0,
    ]);
  });

  test("keeps a column that is mostly zeros", () => {
    const data = tableOf(repeated([45, 0, 0], [5, 1, 1]));
    expect(accuracyOf(modelOf("cn2", data), data)).toBe(1);
  });
});

describe("ripper", () => {
  const concept = (rows, seed, wrong) =>
    generated(
      rows,
      seed,
      (random) => {
        const cells = [random(), randomBelow(4, random), random(), random()];
        const holds = (cells[0] > 0.6 && cells[1] === 2) || cells[2] < 0.15;
        return [...cells, +(holds === random() < wrong)];
      },
      { levels: [0, 4, 0, 0] },
    );

  test("finds a short description of the rarer class through noise", () => {
    const list = modelOf("ripper", concept(2000, 1, 0.05));
    expect(list.ends.length).toBeLessThanOrEqual(4);
    expect(votesOf(list.probabilities, 2)).toEqual([...new Array(list.ends.length - 1).fill(0), 1]);
    expect(accuracyOf(list, concept(2000, 2, 0))).toBeGreaterThan(0.99);
  });

  test("keeps no rule that does not pay for its description", () => {
    const data = generated(1000, 1, (random) => [random(), random(), +(random() < 0.3)]);
    expect(rulesOf(modelOf("ripper", data))).toEqual([[]]);
  });

  test("takes the classes from the rarest up", () => {
    const list = modelOf("ripper", tableOf(repeated([60, 0, 0], [100, 1, 1], [20, 2, 2]), [3]));
    expect(votesOf(list.probabilities, 3)).toEqual([2, 0, 1]);
  });
});

describe("naive-bayes", () => {
  test("multiplies priors, normal densities and frequencies, with 0.001 for a zero", () => {
    const model = modelOf(
      "naive-bayes",
      tableOf(
        [
          [1, 0, 0],
          [2, 0, 0],
          [3, 1, 0],
          [3, 0, 1],
          [7, 0, 1],
        ],
        [0, 2],
      ),
    );
    const density = (value, mean, variance) => Math.exp(-((value - mean) ** 2) / (2 * variance)) / Math.sqrt(variance);
    const joint = [(3 / 5) * density(6, 2, 1) * (1 / 3), (2 / 5) * density(6, 5, 8) * 0.001];
    expect(predict(model, tableOf([[6, 1, 0]], [0, 2]), 2)[0]).toBeCloseTo(joint[0] / sum(joint), 4);
  });
});

describe("knn", () => {
  test("lets all equally near rows vote", () => {
    const model = modelOf(
      "knn",
      tableOf([
        [-1, 0],
        [1, 1],
        [1, 1],
        [5, 0],
      ]),
    );
    expect(predict(model, tableOf([[0, 0]]), 2)[1]).toBeCloseTo(2 / 3, 5);
  });

  test("with two classes, the other class gets a share that falls with its distance", () => {
    const { model } = fitted(
      "knn",
      tableOf([
        [0, 0],
        [11, 1],
      ]),
    );
    const chances = predict(
      model,
      tableOf([
        [5, 0],
        [7, 0],
        [0, 0],
      ]),
      2,
    );
    const shareAt = (near, far) => 1 / (1 + (far / near) ** 8);
    expect(chances[1]).toBeCloseTo(shareAt(5, 6), 5);
    // 49 is over three times 16.
    expect([chances[2], chances[5]]).toEqual([0, 0]);
  });

  test("its pruned search agrees with trying every point, for new rows and for its own", () => {
    const agrees = (count, width, spread, classCount, axisCount, seed) => {
      // A few far rows would swamp the others, were all rounded on one scale.
      const cell = (random) => (random() < 0.4 ? 0 : randomBelow(spread, random) * (random() < 0.002 ? 1000 : 1));
      const [stored, asked] = [count, 40].map((rows) =>
        generated(
          rows,
          `${seed} ${rows}`,
          (random) => [...Array.from({ length: width }, () => cell(random)), randomBelow(classCount, random)],
          { classCount },
        ),
      );
      const hasMargins = classCount === 2;
      const votesOn = (x, row, leftOut?) => {
        const distances = Array.from(stored.y, (_, point) =>
          point === leftOut
            ? Number.POSITIVE_INFINITY
            : sum(
                Array.from(range(width), (column) => (stored.x[point * width + column] - x[row * width + column]) ** 2),
              ),
        );
        const least = Math.min(...distances);
        return Array.from(range(classCount), (label) => {
          const own = distances.filter((_, point) => stored.y[point] === label);
          const ratio = least / Math.min(...own);
          const margin = hasMargins && ratio * 1.0001 >= 1 / 3 ? ratio ** 4 : 0;
          return own.filter((distance) => distance <= least * 1.0001).length || margin;
        });
      };
      const input = buildInputMap(Array.from(range(width), (source) => ({ source })));
      // Any axes must do, however far from orthonormal. These see a narrow table whole, and so rule much out.
      const axes = axisCount
        ? new Float32Array(axisCount * width).map((_, at) => (at % (width + 1) === 0 ? 3 : (at % 3) / 20))
        : undefined;
      const model = { shape: "neighbours", input, points: stored.x, labels: stored.y, hasMargins, axes };
      const chances = predict(model, asked, classCount);
      const heldOut = votesOutsideGroups(model, range(count), classCount);
      for (const row of range(asked.rows)) {
        const votes = votesOn(asked.x, row);
        expect(chances[row * classCount + 1]).toBeCloseTo(votes[1] / sum(votes), 4);
        if (row < count) expect(heldOut[row * classCount + 1]).toBeCloseTo(votesOn(stored.x, row, row)[1], 4);
      }
    };
    const sizes = [
      fc.integer({ min: 2, max: 1000 }),
      fc.oneof(fc.integer({ min: 1, max: 12 }), fc.constantFrom(32, 45, 131)),
      fc.constantFrom(2, 5, 1000),
      fc.constantFrom(2, 3),
      fc.constantFrom(0, 0, 3, 12),
      fc.nat(),
    ];
    fc.assert(fc.property(...sizes, agrees), { seed: 1, numRuns: 40 });
  });
});

describe("random-forest", () => {
  test("grows 500 trees that fit any labels, while its out-of-bag votes stay honest", () => {
    const data = noise(300, 1);
    const { model, heldOut } = fitted("random-forest", data);
    expect([model.roots.length, accuracyOf(model, data)]).toEqual([500, 1]);
    expect(agreementOf(heldOut, data)).toBeLessThan(0.6);
  });

  test.each([2, 4])("splits forty categories into subsets, with %i classes", (classes) => {
    const data = generated(
      1200,
      1,
      (random) => [randomBelow(40, random)].flatMap((code) => [code, (code * 7) % classes]),
      { levels: [40] },
    );
    const forest = modelOf("random-forest", data);
    expect([leafCount(forest), accuracyOf(forest, data)]).toEqual([500 * classes, 1]);
  });

  test("cuts midway between the two sides", () => {
    const forest = modelOf("random-forest", tableOf(repeated([20, 0, 0], [20, 10, 1])));
    expect(
      votes(
        forest,
        tableOf([
          [4.9, 0],
          [5.1, 0],
        ]),
      ),
    ).toEqual([0, 1]);
  });

  test("finds the small nodes' splits in a column of thousands of values", () => {
    const data = generated(2000, 1, (random) => [random()].flatMap((value) => [value, Math.floor(value * 400) % 2]));
    expect(accuracyOf(modelOf("random-forest", data), data)).toBe(1);
  });
});

describe("support vector machines", () => {
  test.each([undefined, 0.5])(
    "the solution meets the optimality conditions after shrinking, with gamma %s",
    (gamma) => {
      const random = createRandom(1);
      const signs = Int8Array.from(range(1500), (row) => (row % 3 ? 1 : -1));
      const points = Float32Array.from(range(3000), (at) => randomNormal(random) + signs[at >> 1] / 2);
      const { weights, bias } = solveSvm({ points, width: 2, signs, gamma });
      const kernel = (one, other) => {
        const [a, b, c, d] = [points[2 * one], points[2 * one + 1], points[2 * other], points[2 * other + 1]];
        return gamma ? Math.exp(-gamma * ((a - c) ** 2 + (b - d) ** 2)) : a * c + b * d;
      };
      expect(sum(weights)).toBeCloseTo(0, 8);
      for (const [row, sign] of signs.entries()) {
        const margin =
          sign * weights.reduce((total, weight, other) => total + (weight && weight * kernel(row, other)), bias);
        const multiplier = sign * weights[row];
        expect(multiplier >= 0 && multiplier <= 1).toBe(true);
        if (multiplier < 1) expect(margin).toBeGreaterThan(1 - 0.002);
        if (multiplier > 0) expect(margin).toBeLessThan(1 + 0.002);
      }
    },
  );

  test("the radial kernel learns a curved boundary, and the linear one cannot", () => {
    const [training, fresh] = [crossed(500, 1), crossed(500, 2)];
    expect(accuracyOf(modelOf("rbf-svm", training), fresh)).toBeGreaterThan(0.92);
    expect(accuracyOf(modelOf("linear-svm", training), fresh)).toBeLessThan(0.7);
  });

  test("gamma is one over the columns of R's model matrix", () => {
    const data = generated(
      90,
      1,
      (random) => [random(), randomBelow(3, random), randomBelow(4, random), 5, randomBelow(2, random)],
      { levels: [0, 3, 4, 0] },
    );
    expect(modelOf("rbf-svm", data).gamma).toBe(1 / (1 + 3 + 3));
  });

  test("with two classes, probabilities follow the margin and keep the machine's vote", () => {
    const [training, fresh] = [crossed(200, 1), crossed(200, 2)];
    const [linear, radial] = ["linear-svm", "rbf-svm"].map((name) => modelOf(name, training));
    expect(votes(linear, fresh)).toEqual(votes(fitLinearSvm(training, linear.input), fresh));
    expect(votes(radial, fresh)).toEqual(votes(fitRadialSvm(training, radial.input, radial.gamma), fresh));
    const [, near, , far] = predict(
      radial,
      tableOf([
        [0.4, 0.4, 1],
        [1.2, 1.2, 1],
      ]),
      2,
    );
    expect(far).toBeGreaterThan(near);
  });

  test("there is a machine for each pair of classes", () => {
    expect(modelOf("linear-svm", mixed(60, 1, { classCount: 5 })).layers[0].bias).toHaveLength(10);
  });
});

describe("mlp", () => {
  test("its five hidden units learn what no linear model can", () => {
    const model = modelOf("mlp", crossed(500, 1));
    expect(model.layers.map(({ bias, activation }) => [bias.length, activation])).toEqual([
      [5, "logistic"],
      [2, "logistic"],
    ]);
    expect(accuracyOf(model, crossed(500, 2))).toBeGreaterThan(0.92);
  });
});

test.each(["random-forest", "ripper", "mlp"])("%s draws on its seed", (name) => {
  const data = takeDataset(crossed(500, 1), range(200));
  const [first, second] = ["1", "2"].map((seed) => predict(fitted(name, data, seed).model, data, 2));
  expect(first).not.toEqual(second);
});
