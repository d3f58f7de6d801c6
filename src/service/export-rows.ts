import { isUtf8 } from "node:buffer";
import { REVIEW_COLUMNS } from "../pipeline/review/answer.js";
import { SHARE_HEADER } from "../pipeline/review/draw.js";
import { type Codec, UnreadableValue } from "../transport/codecs/codec.js";
import { SCHEMA_HEADER } from "../transport/codecs/framing.js";
import { decodeVerdict, type Verdict } from "../transport/codecs/verdict.js";
import type { Messages } from "../transport/kafka/messages.js";
import { HEADERS } from "./headers.js";

/** Throws `UnreadableValue`. */
type RowReader = (messages: Messages, row: number) => Promise<object> | object;

/** Makes table rows of records, verdicts or dead letters. The topic's first value shows which it holds. */
export function createRowReader(codec: Codec): RowReader {
  const readRecord: RowReader = (messages, row) =>
    codec.readObject({ value: messages.value(row), headers: { [SCHEMA_HEADER]: messages.header(row, SCHEMA_HEADER) } });
  const readVerdict: RowReader = async (messages, row) => {
    const verdict = decodeVerdict(messages.value(row) as Buffer);
    const record = verdict.value && (await codec.readOriginal(verdict));
    return { ...record, ...verdictCells(verdict, messages.header(row, SHARE_HEADER)) };
  };
  const choose = (messages: Messages, row: number): RowReader => {
    if (messages.header(row, HEADERS.offset)) return readDeadLetter;
    return isVerdict(messages.value(row) as Buffer) ? readVerdict : readRecord;
  };
  let read: RowReader | undefined;
  return (messages, row) => {
    read ??= choose(messages, row);
    return read(messages, row);
  };
}

function isVerdict(value: Buffer): boolean {
  try {
    decodeVerdict(value);
    return true;
  } catch (error) {
    if (error instanceof UnreadableValue) return false;
    throw error;
  }
}

/** As in a filtered file, `sieve_votes` is the number of members against the label. The answer is for a reviewer. */
function verdictCells(verdict: Verdict, share?: Buffer): object {
  return {
    [REVIEW_COLUMNS.id]: verdict.id,
    [REVIEW_COLUMNS.outcome]: verdict.outcome,
    sieve_reason: verdict.reason,
    sieve_score: Number(verdict.score.toFixed(6)),
    sieve_votes: Object.values(verdict.votes).filter((vote) => vote !== verdict.given).length,
    sieve_rule: verdict.rule,
    sieve_pool: verdict.pool,
    ...(share && { [REVIEW_COLUMNS.share]: Number(share) }),
    [REVIEW_COLUMNS.given]: verdict.given,
    [REVIEW_COLUMNS.suggested]: verdict.suggested,
    [REVIEW_COLUMNS.answer]: null,
  };
}

function readDeadLetter(messages: Messages, row: number): object {
  const value = messages.value(row) as Buffer;
  const encoding = isUtf8(value) ? "utf8" : "base64";
  const cells = Object.values(HEADERS).map((name) => [name, messages.header(row, name)?.toString() ?? null]);
  return { ...Object.fromEntries(cells), sieve_value: value.toString(encoding), sieve_value_encoding: encoding };
}
