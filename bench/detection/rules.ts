/** Whether `precision:` and `budget:` deliver what they are asked for. */
import { sum } from "../../src/core/arrays.js";
import { percent } from "../../src/report/numbers.js";
import { flagsOf, gradeFlags, recallAtPrecision } from "../common/grades.js";
import type { Job } from "../common/jobs.js";
import { meanOf, rowsBy } from "./summary.js";
import { type Case, casesOf, FEATURE_FREE_NOISES, measureEach, SUITES, trialsOf } from "./trials.js";

type Result = Awaited<ReturnType<typeof measure>>;

async function measure({ trial, suite, noise }: Case) {
  const wrong = trial.wrong(suite, noise);
  const precise = await trial.judge(suite, noise, "precision:0.9");
  const { precision, recall } = gradeFlags(flagsOf(precise), wrong);
  return {
    precision: flagsOf(precise).includes(1) ? precision : Number.NaN,
    recall,
    allowed: recallAtPrecision(precise.scores, wrong, 0.9),
    spent: sum(flagsOf(await trial.judge(suite, noise, "budget:2%"))) / wrong.length,
  };
}

function summarise(results: Result[]) {
  const of = (key: keyof Result) => meanOf(results, (result) => result[key]);
  return { precision: of("precision"), recall: of("recall"), reach: of("recall") / of("allowed"), spent: of("spent") };
}

export const rules: Job = {
  summary: "what precision:0.9 and budget:2% deliver",
  async run(settings) {
    const results = await measureEach(casesOf(await trialsOf(settings), SUITES, FEATURE_FREE_NOISES), measure);
    const { precision, reach, spent } = summarise(results);
    const cells = (group: Result[]) => Object.values(summarise(group)).map((share) => percent(share));
    return {
      tables: [
        {
          title: "Under noise that does not depend on the features",
          head: ["cases", "precision:0.9, precision", "recall", "of the recall allowed", "budget:2%, flagged"],
          rows: rowsBy(["all", "suite", "noise", "table"], results, cells),
        },
      ],
      goals: [
        { goal: "precision:0.9 delivers at least 85%", measured: percent(precision), holds: precision >= 0.85 },
        { goal: "precision:0.9 has 80% of the recall allowed", measured: percent(reach), holds: reach >= 0.8 },
        { goal: "budget:2% flags 1.5% to 2.5%", measured: percent(spent, 2), holds: Math.abs(spent - 0.02) <= 0.005 },
      ],
    };
  },
};
