/** How `train` and `audit` grow with ten times the rows, the columns or the classes. */
import { join } from "node:path";
import { whole } from "../../src/report/numbers.js";
import { type Shape, saveGenerated } from "../common/generated.js";
import type { Job, Settings } from "../common/jobs.js";
import { figure, median, race } from "../common/race.js";
import { joinReports, type Report } from "../common/report.js";
import { labelsieve, type Usage } from "../common/timing.js";
import { roundsOf } from "../common/workload.js";

/** The larger table of each pair. The smaller has a tenth of that dimension. */
const LARGE: Record<keyof Shape, Shape> = {
  rows: { rows: 1_000_000, features: 20, classes: 3 },
  features: { rows: 200, features: 10_000, classes: 2 },
  classes: { rows: 10_000, features: 20, classes: 200 },
};
const QUICK = { rows: { rows: 2000, features: 20, classes: 3 } };
const OUTPUTS = { train: "scale.pool", audit: "audited.csv" };
const MOST = { growth: 13, seconds: 180, megabytes: 2000 };

const describe = ({ rows, features, classes }: Shape): string =>
  `${whole(rows)} x ${whole(features)}, ${classes} classes`;

/** For each command, its median time and its peak memory. */
async function measure(shape: Shape, settings: Settings): Promise<Record<string, Usage>> {
  const input = await saveGenerated(join(settings.scratch, "scale.csv"), shape);
  const commands = Object.entries(OUTPUTS).map(([command, out]) => [
    command,
    () => labelsieve(command, input, "--label", "class", "--out", join(settings.scratch, out)),
  ]);
  const rounds: Record<string, Usage[]> = await race(Object.fromEntries(commands), roundsOf(settings, { rounds: 1 }));
  const summarise = (usages: Usage[]) => ({
    seconds: median(usages.map(({ seconds }) => seconds)),
    megabytes: Math.max(...usages.map(({ megabytes }) => megabytes)),
  });
  return Object.fromEntries(Object.entries(rounds).map(([command, usages]) => [command, summarise(usages)]));
}

async function grow(dimension: keyof Shape, large: Shape, settings: Settings): Promise<Report> {
  const small = { ...large, [dimension]: large[dimension] / 10 };
  const [before, after] = [await measure(small, settings), await measure(large, settings)];
  const commands = Object.keys(OUTPUTS);
  const row = (shape: Shape, usages: Record<string, Usage>) => [
    describe(shape),
    ...commands.flatMap((command) => [figure(usages[command].seconds), whole(usages[command].megabytes)]),
  ];
  const growth = Math.max(...commands.map((command) => after[command].seconds / before[command].seconds));
  const [seconds, megabytes] = (["seconds", "megabytes"] as const).map((key) =>
    Math.max(...commands.map((command) => after[command][key])),
  );
  const head = ["rows x features", ...commands.flatMap((command) => [`${command}, seconds`, "MB"])];
  return {
    tables: [{ title: `Ten times the ${dimension}`, head, rows: [row(small, before), row(large, after)] }],
    goals: [
      {
        goal: `Ten times the ${dimension} take at most ${MOST.growth}x the time`,
        measured: `${figure(growth)}x`,
        holds: growth <= MOST.growth,
      },
      {
        goal: `Both finish ${describe(large)} in 3 minutes and 2 GB`,
        measured: `${figure(seconds)} s, ${whole(megabytes)} MB`,
        holds: seconds < MOST.seconds && megabytes < MOST.megabytes,
      },
    ],
  };
}

export const scale: Job = {
  summary: "train and audit on 1,000,000 rows, 10,000 columns and 200 classes",
  async run(settings) {
    const reports: Report[] = [];
    for (const [dimension, large] of Object.entries(settings.quick ? QUICK : LARGE)) {
      reports.push(await grow(dimension as keyof Shape, large, settings));
    }
    return joinReports(...reports);
  },
};
