import type { Table } from "../data/chunk.js";
import type { TrainingData } from "../data/encoding.js";
import type { Profile, Scores } from "../pool/types.js";
import type { Rule } from "../rules/rule.js";
import type { Verdicts } from "../rules/verdicts.js";

/** Row i of the records, the scores and the verdicts is row i of the table. */
export interface JudgedTable {
  table: Table;
  training: TrainingData;
  profile: Profile;
  scores: Scores;
  rule: Rule;
  verdicts: Verdicts;
}
