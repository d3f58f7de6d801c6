import { takeRows } from "../../core/arrays.js";
import type { Records } from "../../data/batch.js";
import { type DrawKey, Draws, drawKey } from "../../noise/draws.js";
import type { StreamNoise } from "../../noise/stream.js";
import type { Scores } from "../../pool/types.js";
import { createJudge, type Judge } from "../../rules/judge.js";
import { packState, unpackState } from "../../rules/saved-state.js";
import type { JudgedBatch, ShadowLane } from "../batches.js";
import type { Sieve } from "../sieve.js";
import type { Challenger } from "./challenger.js";
import { countAnchors, countTrials, type Trials } from "./counting.js";
import type { ShadowSetup } from "./plan.js";
import { countedLabels, drawProbes, LEFT_OUT, sampleRows, takeRecords, takeScores } from "./sampling.js";
import { emptyTally, type ShadowTally } from "./tally.js";

const STATE_VERSION = 1;

type SavedScenario = [scenario: string, judges: { production: Uint8Array; challenger?: Uint8Array }];

/** What all the lanes of a shadow test share. */
export interface ShadowTest extends ShadowSetup {
  sieve: Sieve;
  fitted: StreamNoise[];
  challenger?: Challenger;
}

interface Scored {
  records: Records;
  scores: Scores;
}

/** The evaluated part of a batch, before any injection. */
interface Sample extends Scored {
  positions: Float64Array;
  given: Int32Array;
  probes: Int32Array;
  challenger?: Scored;
}

/** Judges an injected copy of one lane for each scenario. Its tallies do not depend on how records were batched. */
export class InjectedLane implements ShadowLane {
  private readonly judges: { production: Judge; challenger?: Judge }[];
  private readonly keys: { sample: DrawKey; probe: DrawKey };

  constructor(
    private readonly test: ShadowTest,
    private readonly name: string,
    saved?: Uint8Array,
  ) {
    const { sieve, plan, challenger, seed } = test;
    const states = new Map(saved && unpackState<SavedScenario[]>(STATE_VERSION, saved));
    this.keys = { sample: drawKey(`${seed}/sample/${name}`), probe: drawKey(`${seed}/probe/${name}`) };
    this.judges = test.fitted.map(({ changesFeatures }, scenario) => {
      const state = states.get(plan.scenarios[scenario]);
      // Production already watches these features for drift, and the records that it doubts are left out.
      const pool = changesFeatures ? sieve.pool : { ...sieve.pool, baseline: undefined };
      return {
        production: createJudge(pool, test.rules, state?.production),
        challenger: challenger && createJudge(challenger.pool, test.challengerRules, state?.challenger),
      };
    });
  }

  async observe(batch: JudgedBatch): Promise<ShadowTally> {
    const tally = emptyTally(this.test.plan);
    const sample = await this.sample(batch);
    countAnchors(tally, sample.given, sample.scores.posterior, this.test.sieve.pool.calibration.prior);
    for (const scenario of this.judges.keys()) countTrials(tally, scenario, await this.runTrials(scenario, sample));
    return tally;
  }

  save(): Uint8Array {
    const states = this.judges.map(({ production, challenger }, scenario): SavedScenario => {
      return [this.test.plan.scenarios[scenario], { production: production.save(), challenger: challenger?.save() }];
    });
    return packState(STATE_VERSION, states);
  }

  private async sample({ source, records: all, scores, verdicts }: JudgedBatch): Promise<Sample> {
    const { sample: share, challenger, plan } = this.test;
    const rows = share < 1 ? sampleRows(Draws.of(this.keys.sample, source.positions), all.rows, share) : undefined;
    const take = (records: Records) => (rows ? takeRecords(records, rows) : records);
    const records = take(all);
    const positions = rows ? takeRows(source.positions, 1, rows) : source.positions;
    const given = countedLabels(records, rows ? takeRows(verdicts.drifting, 1, rows) : verdicts.drifting);
    const probes = drawProbes(Draws.of(this.keys.probe, positions), given, plan.classes.length);
    const sample: Sample = { records, scores: rows ? takeScores(scores, rows) : scores, positions, given, probes };
    if (challenger) {
      const own = challenger.encoder ? take(await source.decode(challenger.encoder)) : records;
      sample.challenger = { records: own, scores: await challenger.scorer.score(own) };
    }
    return sample;
  }

  private async runTrials(scenario: number, sample: Sample): Promise<Trials> {
    const { sieve, challenger, fitted, rules } = this.test;
    const { probes } = sample;
    const { records, featuresChanged, dropped } = fitted[scenario].apply(sample.records, sample.positions, this.name);
    const judges = this.judges[scenario];
    const scores = featuresChanged ? await sieve.scorer.score(records) : sample.scores;
    const { own, probed } = judges.production.flags(records, scores, probes);
    if (challenger && judges.challenger && sample.challenger) {
      const shown = challenger.withNoise(sample.challenger.records, sample.records, records);
      const itsScores = featuresChanged ? await challenger.scorer.score(shown) : sample.challenger.scores;
      const flags = judges.challenger.flags(shown, itsScores, challenger.translate(probes));
      for (let row = 0; row < records.rows; row++) {
        own[row] |= flags.own[row] << rules.length;
        probed[row] |= flags.probed[row] << rules.length;
      }
    }
    const given = dropped ? sample.given.map((label, row) => (dropped[row] ? LEFT_OUT : label)) : sample.given;
    return { given, shown: records.labels, probes, own, probed };
  }
}
