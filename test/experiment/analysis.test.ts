import { expect, test } from "vitest";
import { summariseStudy } from "../../src/experiment/analysis.js";
import { checkedSettings } from "../../src/experiment/settings.js";

/** Three members, so the majority is votes:2. Its F1 falls by `drop` at 20:80 under 9:1, and nowhere else. */
function studyOf(drops) {
  const settings = checkedSettings({ imbalances: ["20:80", "50:50"], levels: [0.1], repeats: 8 });
  const cells = drops.flatMap((drop, table) =>
    settings.imbalances.flatMap((imbalance) =>
      settings.ratios.map((ratio) => {
        const majority = imbalance === "20:80" && ratio === "9:1" ? 0.75 - drop : 0.75;
        const grades = [0.625, majority, 0.75 - drop, 0.875].map((f1) => ({ precision: f1, recall: f1, f1 }));
        return { dataset: `t${table}`, imbalance, level: 0.1, ratio, grades, majorityF1: Array(8).fill(majority) };
      }),
    ),
  );
  const tables = drops.map((_, table) => ({ name: `t${table}` }));
  const rules = ["votes:1", "votes:2", "votes:3", "auto"];
  return summariseStudy({ settings, members: ["a", "b", "c"], rules, tables, cells, notices: [] });
}

const summary = studyOf([0, 0.25, 0.5]);

test("the change runs from the most balanced imbalance to the least, whatever their order", () => {
  expect(summary.change).toMatchObject({ from: "50:50", to: "20:80" });
  expect(summary.change.cells.map(({ change }) => change)).toEqual([0, 0, 0, -0.25, 0, 0, -0.5, 0, 0]);
});

test("the best threshold is picked for each cell among the vote rules alone, and ties are averaged", () => {
  const [hard] = summary.conditions;
  expect(hard).toMatchObject({ imbalance: "20:80", ratio: "9:1" });
  expect(hard.bestF1).toBeCloseTo((0.75 + 0.625 + 0.625) / 3);
  expect(hard.bestThreshold).toBeCloseTo((2.5 + 1 + 1) / 3);
});

test("Friedman's test singles out the problems where the noise matters", () => {
  expect(summary.friedman).toHaveLength(6);
  const significant = summary.friedman.filter(({ p }) => p < 0.05);
  expect(significant.map(({ dataset, imbalance }) => `${dataset} ${imbalance}`)).toEqual(["t1 20:80", "t2 20:80"]);
});

test("wins and losses are the second condition's", () => {
  expect(summary.wilcoxon).toHaveLength(15);
  expect(summary.wilcoxon[0]).toMatchObject({
    first: { imbalance: "20:80", ratio: "9:1" },
    second: { imbalance: "20:80", ratio: "1:1" },
    wins: 2,
    ties: 1,
    losses: 0,
  });
});
