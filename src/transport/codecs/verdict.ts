import { isUtf8 } from "node:buffer";
import { readFileSync } from "node:fs";
import avro from "avsc";
import { z } from "zod";
import { messageOf } from "../../core/errors.js";
import { OUTCOMES } from "../../core/outcomes.js";
import type { JudgedRecords } from "../../pipeline/batches.js";
import { findingAt } from "../../pipeline/finding.js";
import type { Profile } from "../../pool/types.js";
import { createReader } from "./avro/reader.js";
import { parseSchema } from "./avro/schema.js";
import { hasPrefix, PREFIX_BYTES } from "./framing.js";
import { UnreadableValue } from "./messages.js";

const VERSION = 1;

export const VERDICT_SCHEMA = readFileSync(new URL("../../../schemas/verdict.avsc", import.meta.url), "utf8");

/** schemas/verdict.avsc describes each field. */
const findings = z.object({
  id: z.string(),
  outcome: z.enum(OUTCOMES),
  reason: z.string(),
  topic: z.string(),
  partition: z.number(),
  offset: z.number(),
  given: z.string(),
  suggested: z.string().nullable(),
  score: z.number(),
  threshold: z.number(),
  votes: z.record(z.string(), z.string()),
  rule: z.string(),
  pool: z.string(),
});

export interface Verdict extends z.output<typeof findings> {
  value: Buffer | null;
  schemaHeader?: Buffer;
}

/** What a verdict says that the batch does not. */
export type VerdictContext = Pick<
  Verdict,
  "id" | "topic" | "partition" | "offset" | "rule" | "pool" | "value" | "schemaHeader"
>;

export function verdictAt(profile: Profile, batch: JudgedRecords, row: number, context: VerdictContext): Verdict {
  return Object.assign(findingAt(profile, batch, row), context);
}

/** One literal, so that the order of keys, and with it the bytes, never depends on the caller. */
function wireForm<Bytes>(verdict: Verdict, value: Bytes, schemaHeader: Bytes, valueEncoding?: string): object {
  return {
    version: VERSION,
    id: verdict.id,
    outcome: verdict.outcome,
    reason: verdict.reason,
    topic: verdict.topic,
    partition: verdict.partition,
    offset: verdict.offset,
    given: verdict.given,
    suggested: verdict.suggested,
    score: verdict.score,
    threshold: verdict.threshold,
    votes: verdict.votes,
    rule: verdict.rule,
    pool: verdict.pool,
    value,
    value_encoding: valueEncoding,
    schema_header: schemaHeader,
  };
}

/** The original value is a string: itself where it is UTF-8, else in base64. `value_encoding` says which. */
export function encodeJsonVerdict(verdict: Verdict): Buffer {
  const { value, schemaHeader } = verdict;
  const encoding = value && !isUtf8(value) ? "base64" : "utf8";
  return Buffer.from(
    JSON.stringify(wireForm(verdict, value?.toString(encoding) ?? null, schemaHeader?.toString("base64"), encoding)),
  );
}

const verdictType = avro.Type.forSchema(JSON.parse(VERDICT_SCHEMA));

export function encodeAvroVerdict(verdict: Verdict): Buffer {
  return verdictType.toBuffer(wireForm(verdict, verdict.value, verdict.schemaHeader ?? null));
}

const avroReader = createReader(parseSchema(VERDICT_SCHEMA));

const stored = findings.extend({
  version: z.literal(VERSION),
  value: z.string().nullable(),
  value_encoding: z.enum(["utf8", "base64"]).default("base64"),
  schema_header: z.string().nullish(),
});

/** Reads JSON, bare Avro and framed Avro, whose first bytes differ: `{`, the version, and 0. Throws `UnreadableValue`. */
export function decodeVerdict(bytes: Buffer): Verdict {
  let parsed: unknown;
  try {
    parsed =
      bytes[0] === 0x7b
        ? JSON.parse(bytes.toString())
        : avroReader.read(bytes, hasPrefix(bytes) ? PREFIX_BYTES : 0, bytes.length);
  } catch (error) {
    throw new UnreadableValue(`Not a verdict: ${messageOf(error)}`);
  }
  const result = stored.safeParse(parsed);
  if (!result.success) {
    throw new UnreadableValue(
      `Not a verdict of version ${VERSION}: "${result.error.issues[0].path.join(".")}" is wrong.`,
    );
  }
  const { version: _, value, value_encoding, schema_header, ...found } = result.data;
  return {
    ...found,
    value: value === null ? null : Buffer.from(value, value_encoding),
    schemaHeader: schema_header ? Buffer.from(schema_header, "base64") : undefined,
  };
}
