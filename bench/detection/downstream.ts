/** What filtering does for a model that is trained afterwards. */
import { argmax, range, tally } from "../../src/core/arrays.js";
import { type Dataset, takeDataset } from "../../src/data/batch.js";
import { labelledRows } from "../../src/data/training.js";
import { mean } from "../../src/experiment/grades.js";
import { learnersNamed } from "../../src/learners/catalogue.js";
import type { Learner } from "../../src/learners/learner.js";
import { signedPoints } from "../../src/report/numbers.js";
import { predict } from "../../src/shapes/predict.js";
import { flagsOf } from "../common/grades.js";
import type { Job } from "../common/jobs.js";
import { type Figures, type Goal, points } from "../common/report.js";
import { meanOf, rowsBy } from "./summary.js";
import { type Case, CLEAN, casesOf, measureEach, minorityOf, NOISES, part, trialsOf } from "./trials.js";

const MODELS = learnersNamed("boosted-trees,forest,linear,c45");
/** A smaller loss than this is about what another seed would change. */
const HARMLESS = { accuracy: 0.005, minorityRecall: 0.01 };
const LEAST_GAIN = 0.001;
const MEASURES = [
  ["accuracy", "accuracy"],
  ["minorityRecall", "minority recall"],
] as const;

type Skill = Record<keyof typeof HARMLESS, number>;
type Result = Case & { model: string; given: Skill; filtered: Skill };

function skillOf(learner: Learner, training: Dataset, test: Dataset, isMinority: boolean[]): Skill {
  const { rows, y, classCount } = test;
  const chances = predict(learner.fit(training, "1").model, test, classCount);
  const right = y.filter((label, row) => label === argmax(chances, row * classCount, classCount));
  const [found, sizes] = [tally(right, classCount), tally(y, classCount)];
  const minority = [...range(classCount)].filter((label) => isMinority[label] && sizes[label] > 0);
  return { accuracy: right.length / rows, minorityRecall: mean(minority.map((label) => found[label] / sizes[label])) };
}

async function measure({ trial, noise }: Case) {
  const { clean, cut } = trial;
  const { data: given, rows } = labelledRows(part(clean, trial.labels(noise), 0, cut));
  const flags = flagsOf(await trial.judge("audit", noise));
  const kept = range(given.rows).filter((row) => !flags[rows[row]]);
  const test = labelledRows(part(clean, clean.records.labels, cut)).data;
  const models = MODELS.map((learner) => ({
    model: learner.name,
    given: skillOf(learner, given, test, minorityOf(clean)),
    filtered: skillOf(learner, takeDataset(given, kept), test, minorityOf(clean)),
  }));
  return { models };
}

function gain(results: Result[], measure: keyof Skill): number {
  return meanOf(results, ({ given, filtered }) => filtered[measure] - given[measure]);
}

function cells(results: Result[]): string[] {
  return MEASURES.flatMap(([measure]) => [
    points(meanOf(results, ({ given }) => given[measure])),
    signedPoints(gain(results, measure)),
  ]);
}

function figures(title: string, results: Result[], by: ("all" | "noise")[]): Figures {
  const ofModel = (name: string) => [`model: ${name}`, ...cells(results.filter(({ model }) => model === name))];
  return {
    title,
    head: ["cases", ...MEASURES.flatMap(([, name]) => [`${name}, unfiltered`, "gain from filtering"])],
    rows: [
      ...rowsBy(by, results, cells),
      ...MODELS.map(({ name }) => ofModel(name)),
      ...rowsBy(["table"], results, cells),
    ],
  };
}

export const downstream: Job = {
  summary: "a model trained on filtered labels beside one trained on all",
  async run(settings) {
    const measured = await measureEach(casesOf(await trialsOf(settings), ["audit"], [CLEAN, ...NOISES]), measure);
    const results = measured.flatMap(({ models, ...one }) => models.map((model) => ({ ...one, ...model })));
    const [clean, noisy] = [true, false].map((isClean) => results.filter(({ noise }) => (noise === CLEAN) === isClean));
    const goals = MEASURES.flatMap(([measure, name]): Goal[] => [
      {
        goal: `Under noise, filtering raises ${name}`,
        measured: signedPoints(gain(noisy, measure)),
        holds: gain(noisy, measure) >= LEAST_GAIN,
      },
      {
        goal: `On clean labels, filtering costs at most ${points(HARMLESS[measure])} in ${name}`,
        measured: signedPoints(gain(clean, measure)),
        holds: gain(clean, measure) >= -HARMLESS[measure],
      },
    ]);
    const tables = [
      figures("Trained on noisy labels, in points", noisy, ["all", "noise"]),
      figures("Trained on the tables' own labels, in points", clean, ["all"]),
    ];
    return { tables, goals };
  },
};
