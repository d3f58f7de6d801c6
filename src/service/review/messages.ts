import { z } from "zod";
import { InputError } from "../../core/errors.js";
import { stringifyJson } from "../../data/json.js";
import { type IdentifiedAnswer, readAnswer } from "../../pipeline/review/answer.js";
import type { Review, Reviewable } from "../../pipeline/review/ledger.js";
import type { Verdict } from "../../transport/codecs/verdict.js";

const VERSION = 1;

function parse<Shape extends z.ZodType>(shape: Shape, value: Buffer | null): z.output<Shape> | undefined {
  try {
    return shape.parse(JSON.parse(String(value)));
  } catch {
    return undefined;
  }
}

const cell = z.union([z.string(), z.number(), z.boolean()]).nullish();
const answerShape = z.object({ sieve_id: z.string(), sieve_answer: cell, sieve_wrong: cell });

/** Undefined for a row of a sheet that nobody filled in. Throws an InputError for anything but an answer. */
export function decodeAnswer(value: Buffer | null, origin: string): IdentifiedAnswer | undefined {
  const fields = parse(answerShape, value);
  if (!fields || (fields.sieve_answer === undefined && fields.sieve_wrong === undefined)) {
    throw new InputError(`${origin}: an answer is a JSON object with sieve_id, and sieve_answer or sieve_wrong.`);
  }
  const answer = readAnswer(fields.sieve_answer, fields.sieve_wrong, origin);
  return answer && [fields.sieve_id.trim(), answer];
}

const reviewedShape = z.object({
  sieve_version: z.literal(VERSION),
  sieve_id: z.string(),
  sieve_outcome: z.enum(["flagged", "passed"]),
  sieve_given: z.string(),
  sieve_answer: z.string().nullable(),
  sieve_wrong: z.boolean(),
  sieve_answer_origin: z.string(),
  sieve_review_share: z.number().nullable(),
});

/** The record's own fields and then ours, as one flat JSON object, so that `export` saves a table that `train` takes. */
export function encodeReviewed(record: object, verdict: Verdict, { share }: Reviewable, review: Review): string {
  const fields: z.output<typeof reviewedShape> = {
    sieve_version: VERSION,
    sieve_id: verdict.id,
    sieve_outcome: verdict.outcome === "flagged" ? "flagged" : "passed",
    sieve_given: verdict.given,
    sieve_answer: review.label ?? null,
    sieve_wrong: review.isWrong,
    sieve_answer_origin: review.origin,
    sieve_review_share: share ?? null,
  };
  const { suggested, score, rule, pool } = verdict;
  const findings = { sieve_suggested: suggested, sieve_score: score, sieve_rule: rule, sieve_pool: pool };
  return stringifyJson({ ...record, ...fields, ...findings });
}

/** Throws an InputError for anything else: without it, nobody can tell what has been written. */
export function decodeReviewed(value: Buffer | null, origin: string): [id: string, entry: Reviewable] {
  const fields = parse(reviewedShape, value);
  if (!fields)
    throw new InputError(`${origin} is not a reviewed record of version ${VERSION}. Check --reviewed-topic.`);
  const review = {
    label: fields.sieve_answer ?? undefined,
    isWrong: fields.sieve_wrong,
    origin: fields.sieve_answer_origin,
  };
  const share = fields.sieve_review_share ?? undefined;
  return [fields.sieve_id, { outcome: fields.sieve_outcome, given: fields.sieve_given, share, review }];
}
