/** Imported ml-knn and ml-random-forest models beside those libraries. */
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { openTable } from "../../dist/data/table.js";
import { readWithImports } from "../../dist/pool/imported/load.js";
import { createImportedPredictor } from "../../dist/pool/imported/model.js";
import { argmax, clamp } from "../../src/core/arrays.js";
import type { Row } from "../../src/data/table.js";
import type { Job } from "../common/jobs.js";
import { compare, type Duel, type Rounds, race } from "../common/race.js";
import { joinReports } from "../common/report.js";
import { microsecondsARecord, onOneCore } from "../common/timing.js";
import { fullWorkloads, roundsOf, streamRows, type Workload } from "../common/workload.js";
import { encodeStream, loadScoring, SCORING_UNIT, warmTimer } from "./scorers.js";

interface LibraryModel {
  predict(points: number[][]): number[];
}

const load = createRequire(import.meta.url);
const FEWEST_ROWS = 16;
const BATCH_MICROSECONDS = 200_000;

/** The forest gets few rows, and 20 features a tree, because the library's training time is quadratic in rows. */
const LIBRARIES = {
  "ml-knn": {
    rows: 4000,
    train: (points: number[][], labels: number[]): LibraryModel => new (load("ml-knn"))(points, labels),
  },
  "ml-random-forest": {
    rows: 150,
    train(points: number[][], labels: number[]): LibraryModel {
      const maxFeatures = Math.min(points[0].length, 20);
      const forest = new (load("ml-random-forest").RandomForestClassifier)({ noOOB: true, maxFeatures });
      forest.train(points, labels);
      return forest;
    },
  },
};
type Library = keyof typeof LIBRARIES;

/** Trains a library's model on the numeric columns, the only ones that it can take, and imports its saved JSON. */
async function trainAndImport(workload: Workload, library: Library) {
  const { rows, label, folder, cut } = workload;
  const columns = Object.keys(rows[0]).filter((name) => rows.every((row) => typeof row[name] === "number"));
  const pointOf = (row: Row) => columns.map((name) => row[name] as number);
  const classes = [...new Set(rows.map((row) => row[label] as string))];
  const learnt = rows.slice(0, Math.min(cut, LIBRARIES[library].rows));
  const model = LIBRARIES[library].train(
    learnt.map(pointOf),
    learnt.map((row) => classes.indexOf(row[label] as string)),
  );
  const path = join(folder, `${library}.json`);
  writeFileSync(path, JSON.stringify(model));
  const imports = [{ path, columns, classes, unseen: true, trusted: true }];
  const { imported, training } = await readWithImports(await openTable(workload.history), { label, imports });
  const names = training.encoding.classes;
  const predict = await createImportedPredictor(imported[0].model, names.length);
  const records = await encodeStream(workload, training.encoding);
  const chances = await predict(records);
  return {
    model,
    points: streamRows(workload).map(pointOf),
    timer: await warmTimer(records.rows, () => predict(records)),
    agrees: (code: number, row: number) => classes[code] === names[argmax(chances, row * names.length, names.length)],
  };
}

async function raceLibrary(workload: Workload, library: Library, rounds: Rounds): Promise<Duel> {
  const { model, points, timer, agrees } = await trainAndImport(workload, library);
  const each = await microsecondsARecord(FEWEST_ROWS, () => model.predict(points.slice(0, FEWEST_ROWS)));
  const batch = points.slice(0, clamp(BATCH_MICROSECONDS / each, FEWEST_ROWS, points.length));
  if (!model.predict(batch).every(agrees)) throw new Error(`${library} and its import disagree on ${workload.name}.`);
  const peer = () => microsecondsARecord(batch.length, () => model.predict(batch));
  return { table: workload.name, ...(await onOneCore(() => race({ ours: timer, peer }, rounds))) };
}

/** The default pool beside a pool of the two libraries' models. */
async function racePools(workload: Workload, [first, second]: Duel[]): Promise<Duel> {
  const { records, score } = await loadScoring(workload, "default");
  const timer = await warmTimer(records.rows, score);
  const { ours } = await onOneCore(() => race({ ours: timer }, { rounds: first.peer.length }));
  return { table: workload.name, ours, peer: first.peer.map((time, round) => time + second.peer[round]) };
}

export const mljs: Job = {
  summary: "imported ml-knn and ml-random-forest models beside the libraries",
  async run(settings) {
    const libraries = Object.keys(LIBRARIES) as Library[];
    const duels: Duel[][] = [];
    for (const workload of await fullWorkloads(settings)) {
      const own: Duel[] = [];
      for (const library of libraries)
        own.push(await raceLibrary(workload, library, roundsOf(settings, { rounds: 3 })));
      duels.push([...own, await racePools(workload, own)]);
    }
    const names = [
      ...libraries.map((library) => `An imported ${library} model beside the library`),
      "The default pool beside those two libraries' models together",
    ];
    return joinReports(
      ...names.map((name, at) =>
        compare(
          { name, unit: SCORING_UNIT, least: 10 },
          duels.map((each) => each[at]),
        ),
      ),
    );
  },
};
