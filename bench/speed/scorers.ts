/** Each side's scoring, ready to be timed. Ours is the built package, since the TypeScript loader adds work of its own. */
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import type { Records } from "../../dist/data/batch.js";
import { Encoder } from "../../dist/data/encoder.js";
import type { Encoding } from "../../dist/data/encoding.js";
import { openTable } from "../../dist/data/table.js";
import { loadPool } from "../../dist/pool/file.js";
import { createScorer } from "../../dist/pool/scorer.js";
import { PEER_ENVIRONMENT, PYTHON, peerFile } from "../common/python.js";
import { type Rounds, race } from "../common/race.js";
import { microsecondsARecord, onOneCore } from "../common/timing.js";
import type { Workload } from "../common/workload.js";

export const SCORING_ROUNDS = { rounds: 5 };
export const SCORING_UNIT = "microseconds a record on one core";

/** By model. */
export type PeerTimes = Record<string, { runtime: string; microseconds: number }>;

export async function encodeStream({ stream, rows, cut }: Workload, encoding: Encoding): Promise<Records> {
  const builder = new Encoder(encoding).begin(rows.length - cut);
  for await (const chunk of (await openTable(stream)).chunks()) builder.addChunk(chunk);
  return builder.finish();
}

export async function loadScoring(workload: Workload, members: string) {
  const pool = await loadPool(await workload.pool(members));
  const [scorer, records] = [await createScorer(pool), await encodeStream(workload, pool.encoding)];
  return { pool, records, score: () => scorer.score(records) };
}

/** A clock for some work, which has been run once already so that it is compiled. */
export async function warmTimer(records: number, work: () => unknown): Promise<() => Promise<number>> {
  await microsecondsARecord(records, work);
  return () => microsecondsARecord(records, work);
}

/** Times our work and the Python models of a folder in turns, all on one core. */
export function raceScoring<Ours>(workload: Workload, models: string, ours: () => Promise<Ours>, rounds: Rounds) {
  return onOneCore(async () => {
    const child = spawn(PYTHON, [peerFile("score.py"), models, workload.stream], {
      env: PEER_ENVIRONMENT,
      stdio: ["pipe", "pipe", "inherit"],
    });
    const answers = createInterface(child.stdout)[Symbol.asyncIterator]();
    async function peer(): Promise<PeerTimes> {
      child.stdin.write("\n");
      const { done, value } = await answers.next();
      if (done) throw new Error(`score.py failed on ${workload.name}.`);
      return JSON.parse(value);
    }
    try {
      return await race({ peer, ours }, rounds);
    } finally {
      child.kill();
    }
  });
}
