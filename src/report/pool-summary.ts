import { sum } from "../core/arrays.js";
import type { Column } from "../data/encoding.js";
import type { MemberSkill, Pool, Profile } from "../pool/types.js";

const CONFUSIONS_KEPT = 10;

/** A pool in plain data, with names in place of codes. Shares are in 0..1. */
export interface PoolSummary {
  version: string;
  label: string;
  rows: number;
  features: Column[];
  classes: { name: string; rows: number; rare: boolean; noiseRate: number }[];
  members: MemberSkill[];
  /** The members' combined held-out agreement with the given labels. */
  accuracy: number;
  hasSkill: boolean;
  /** The estimated share of wrong training labels. */
  noiseRate: number;
  /** The commonest estimated mistakes in the training labels. */
  confusions: { given: string; actual: string; rows: number }[];
  /** For each L from 1: the training rows that `votes:L` would flag, in all and in the order of `classes`. */
  votes: { threshold: number; flagged: number; byClass: number[] }[];
}

export function summarisePool(pool: Pool): PoolSummary {
  const { encoding, classCounts } = pool;
  const wrongShares = encoding.classes.map((_, given) => wrongSharesOf(pool, given));
  const confusions = wrongShares.flatMap((shares, given) =>
    shares.flatMap((share, actual) => {
      const rows = Math.round(share * classCounts[given]);
      return rows > 0 ? { given: encoding.classes[given], actual: encoding.classes[actual], rows } : [];
    }),
  );
  return {
    version: pool.version,
    label: encoding.label,
    rows: sum(classCounts),
    features: encoding.columns,
    classes: encoding.classes.map((name, code) => ({
      name,
      rows: classCounts[code],
      rare: pool.rareClasses[code] === 1,
      noiseRate: sum(wrongShares[code]),
    })),
    members: pool.members,
    accuracy: pool.accuracy,
    hasSkill: pool.hasSkill,
    noiseRate: pool.calibration.noiseRate,
    confusions: confusions.sort((a, b) => b.rows - a.rows).slice(0, CONFUSIONS_KEPT),
    votes: pool.members.map((_, index) => flaggedByVotes(pool, index + 1)),
  };
}

/** P(true class | given label) by Bayes' rule, with 0 for the given class itself. */
function wrongSharesOf({ calibration: { prior, transition } }: Profile, given: number): number[] {
  const joint = Array.from(prior, (share, actual) => share * transition[actual * prior.length + given]);
  const total = sum(joint) || 1;
  return joint.map((share, actual) => (actual === given ? 0 : share / total));
}

function flaggedByVotes({ encoding, members, voteCounts, rareClasses }: Profile, threshold: number) {
  const width = members.length + 1;
  const byClass = encoding.classes.map((_, code) =>
    rareClasses[code] ? 0 : sum(voteCounts.subarray(code * width + threshold, (code + 1) * width)),
  );
  return { threshold, flagged: sum(byClass), byClass };
}
