import { createHash } from "node:crypto";
import { InputError } from "../../core/errors.js";
import { type NoiseSpec, parseNoise } from "../../noise/spec.js";
import type { Pool } from "../../pool/types.js";
import { MOST_RULES_AT_ONCE } from "../../rules/flag-bits.js";
import { parseRule, type Rule } from "../../rules/rule.js";
import { DEFAULT_SCENARIO } from "./default-scenario.js";
import type { ShadowPlan } from "./tally.js";

const CHALLENGER = "challenger:";
/** Each arm is one bit of a word, whichever pool judges it. */
const MOST_ARMS = MOST_RULES_AT_ONCE;

export interface ShadowOptions {
  /** Rules to compare with the one in force. `challenger:RULE` is judged with the challenger pool. */
  arm?: readonly string[];
  /** Noise scenarios, such as `ncar:0.1`, which is the default. */
  noise?: readonly string[];
  /** Another pool. If no arm names it, it runs under the rule in force. */
  challenger?: Pool;
  /** The share of records to evaluate. All by default. */
  shadowSample?: number;
  seed?: string | number;
}

/** A shadow test's options, read and checked. The plan's arms are `rules` and then `challengerRules`. */
export interface ShadowSetup {
  plan: ShadowPlan;
  rules: Rule[];
  challengerRules: Rule[];
  noises: NoiseSpec[];
  sample: number;
  seed: string;
}

function distinct<Item extends { text: string }>(items: Item[]): Item[] {
  return [...new Map(items.map((item) => [item.text, item])).values()];
}

function challengerRulesOf({ arm = [], challenger }: ShadowOptions, production: Rule): Rule[] {
  const named = arm.filter((text) => text.startsWith(CHALLENGER));
  if (!challenger && named.length > 0)
    throw new InputError(`The arm ${named[0]} needs a pool: give --challenger POOL.`);
  if (challenger && named.length === 0) return [production];
  return distinct(named.map((text) => parseRule(text.slice(CHALLENGER.length))));
}

export function setUpShadow(pool: Pool, production: Rule, options: ShadowOptions): ShadowSetup {
  const { arm = [], noise = [], challenger, shadowSample: sample = 1 } = options;
  if (!(sample > 0 && sample <= 1))
    throw new InputError(`The shadow sample is ${sample}. Give a share above 0, up to 1.`);
  const rules = distinct([production, ...arm.filter((text) => !text.startsWith(CHALLENGER)).map(parseRule)]);
  const challengerRules = challengerRulesOf(options, production);
  const arms = [...rules.map(({ text }) => text), ...challengerRules.map(({ text }) => CHALLENGER + text)];
  if (arms.length > MOST_ARMS) {
    throw new InputError(`A shadow test takes ${MOST_ARMS - 1} arms beside the rule in force, not ${arms.length - 1}.`);
  }
  const noises = distinct((noise.length > 0 ? noise : [DEFAULT_SCENARIO]).map((text) => parseNoise(text)));
  const scenarios = noises.map(({ text }) => text);
  const compared = JSON.stringify([pool.version, challenger?.version, arms, scenarios]);
  const id = createHash("sha256").update(compared).digest("hex").slice(0, 8);
  const plan = { id, arms, scenarios, classes: pool.encoding.classes };
  return { plan, rules, challengerRules, noises, sample, seed: String(options.seed ?? 0) };
}
