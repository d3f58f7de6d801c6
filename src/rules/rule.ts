import { didYouMean, InputError } from "../core/errors.js";

/** How many members must disagree with a label: a number of them, a share of them, or more than half. */
export type Quorum = { members: number } | { share: number } | "majority";

export interface VoteRule {
  kind: "votes";
  text: string;
  /** For the labels that `byLabel` does not name. */
  quorum: Quorum;
  byLabel: ReadonlyMap<string, Quorum>;
}

export type ScoreRule = { text: string } & (
  | { kind: "auto" }
  | { kind: "precision"; share: number }
  | { kind: "budget"; share: number }
);

/** When to flag a record. Plain data. `text` is its canonical spelling, which parses to an equal rule. */
export type Rule = VoteRule | ScoreRule;

export const DEFAULT_RULE = "auto";
export const RULE_FORMS = "auto, majority, consensus, votes:7, votes:70%, votes:fraud=9,*=6, precision:0.9, budget:2%";

const NAMES = ["auto", "majority", "consensus", "votes", "precision", "budget"];
const ANY_LABEL = "*";

/** Reads a rule as users type it. Whether it suits a pool is checked when a judge is made. */
export function parseRule(typed: string): Rule {
  const [head, ...tail] = typed.split(":");
  const name = head.trim().toLowerCase();
  const argument = tail.join(":").trim();
  const refuse = (cause: string): never => {
    throw new InputError(`Cannot read the rule ${JSON.stringify(typed)}. ${cause}`);
  };
  if (!NAMES.includes(name)) refuse(`The rules are ${RULE_FORMS}.${didYouMean(name, NAMES)}`);
  if (name === "votes") return parseVotes(argument, refuse);
  if (name === "precision") {
    const share = parseShare(argument) ?? refuse("Give a share above 0 and below 1, as in precision:0.9.");
    return { kind: name, text: `precision:${share}`, share };
  }
  if (name === "budget") {
    const share = parseShare(argument) ?? refuse("Give a share above 0% and below 100%, as in budget:2%.");
    return { kind: name, text: `budget:${asPercent(share)}`, share };
  }
  if (tail.length > 0) refuse(`${name} takes no value.`);
  if (name === "auto") return { kind: "auto", text: name };
  return { kind: "votes", text: name, quorum: name === "majority" ? name : { share: 1 }, byLabel: new Map() };
}

type Refuse = (cause: string) => never;

function parseVotes(argument: string, refuse: Refuse): VoteRule {
  if (!argument.includes("=")) {
    const quorum = parseQuorum(argument, refuse);
    return { kind: "votes", text: `votes:${spell(quorum)}`, quorum, byLabel: new Map() };
  }
  // An entry ends at "=number,", so a label may itself hold "=" or ",", as "<=50K" does.
  const entries = [...argument.matchAll(/(.+?)= *([\d.]+ *%?) *(?:,|$)/gsy)];
  if (entries.map(([entry]) => entry).join("") !== argument) refuse("Give label=votes, as in votes:fraud=9,*=6.");
  const byLabel = new Map<string, Quorum>();
  for (const [, label, votes] of entries) {
    if (byLabel.has(label.trim())) refuse(`It names ${JSON.stringify(label.trim())} twice.`);
    byLabel.set(label.trim(), parseQuorum(votes, refuse));
  }
  const text = `votes:${[...byLabel].map(([label, quorum]) => `${label}=${spell(quorum)}`).join(",")}`;
  const quorum = byLabel.get(ANY_LABEL) ?? "majority";
  byLabel.delete(ANY_LABEL);
  return { kind: "votes", text, quorum, byLabel };
}

function parseQuorum(text: string, refuse: Refuse): Quorum {
  if (/^[1-9]\d{0,5}$/.test(text.trim())) return { members: Number(text) };
  const share = text.endsWith("%") ? parseAmount(text) : Number.NaN;
  if (share > 0 && share <= 1) return { share };
  return refuse("Give a whole number of members from 1, or a percentage up to 100%, as in votes:7 or votes:70%.");
}

function parseShare(text: string): number | undefined {
  const share = parseAmount(text);
  return share > 0 && share < 1 ? share : undefined;
}

/** "0.9" and "90%" both give 0.9; anything else gives NaN. Rounded, so that it is never spelt with an exponent. */
function parseAmount(text: string): number {
  const [, digits, percentSign] = /^(\d+\.?\d*|\.\d+) *(%?)$/.exec(text) ?? [];
  return Number((Number(digits) / (percentSign ? 100 : 1)).toFixed(6));
}

function asPercent(share: number): string {
  return `${Number((share * 100).toFixed(4))}%`;
}

function spell(quorum: Quorum): string {
  if (quorum === "majority") return quorum;
  return "members" in quorum ? String(quorum.members) : asPercent(quorum.share);
}
