import { didYouMean, InputError } from "../../core/errors.js";
import { foldValue, quoted } from "../../data/cells/text.js";
import { originOf } from "../verdict-id.js";
import { type Answer, REVIEW_COLUMNS, settleAnswer } from "./answer.js";
import { type Measurement, measure, noAnswers, type Population } from "./measure.js";

export const ANSWER_RESULTS = ["recorded", "repeated", "conflicting", "unmatched", "unreadable"] as const;
export type AnswerResult = (typeof ANSWER_RESULTS)[number];

/** Verdicts are held in memory, at about 150 bytes each. */
const MOST_VERDICTS = 10_000_000;
/** A sample at share s leaves a gap of more than this many times 1/s records once in a thousand. */
const WIDEST_GAP = 7;

/** A record that people may be asked about. */
export interface Reviewable {
  outcome: "flagged" | "passed";
  /** Absent for a table whose label column was not named. */
  given?: string;
  /** For a passed record: the share that it was sampled at. Absent if it comes with all the others. */
  share?: number;
  review?: Review;
}

/** An answer, set against the given label. */
export interface Review extends Answer {
  isWrong: boolean;
}

export interface ReviewSummary extends Measurement {
  answers: Record<AnswerResult, number>;
}

/** Joins answers to verdicts by id. A record's first answer stands. */
export class Ledger<Entry extends Reviewable = Reviewable> {
  /** By topic and partition, then by offset. */
  private readonly lanes = new Map<string, Map<number, Entry>>();
  /** Each label that a verdict gives or suggests, by its folded spelling. */
  private readonly labels = new Map<string, string>();
  private readonly spellings = new Set<string>();
  /** Suggestions are spelt as the pool's classes are. By folded spelling: the first one seen. */
  private readonly classes = new Map<string, string>();
  /** Folded spellings that several classes share, as under `--exact-labels`. */
  private readonly shared = new Set<string>();
  private readonly results = Object.fromEntries(ANSWER_RESULTS.map((name) => [name, 0])) as ReviewSummary["answers"];
  private size = 0;

  /**
   * With `samplingMayPause`, recall is measured only over the offsets that each partition's sample spans, as a service
   * may have run for a time with no sample.
   */
  constructor(private readonly samplingMayPause = false) {}

  /** Gives the entry that stands for this id, which is the first. Throws an InputError if `id` is no verdict id. */
  addVerdict(id: string, entry: Entry, suggested?: string | null): Entry {
    const origin = originOf(id);
    if (!origin) throw new InputError(`${quoted(id)} is not a verdict id, which reads topic:partition:offset.`);
    if (++this.size > MOST_VERDICTS) throw new InputError(`A review holds at most ${MOST_VERDICTS} verdicts.`);
    for (const label of [entry.given, suggested]) if (label && !this.spellings.has(label)) this.addLabel(label);
    if (suggested) this.addClass(suggested, entry);
    const name = `${origin.topic}:${origin.partition}`;
    const lane = this.lanes.get(name) ?? new Map<number, Entry>();
    const standing = lane.get(origin.offset) ?? entry;
    this.lanes.set(name, lane.set(origin.offset, standing));
    // A record that is listed with all the others stands for itself alone, even if a sample holds it too.
    if (entry.share === undefined) standing.share = undefined;
    return standing;
  }

  find(id: string): Entry | undefined {
    const origin = originOf(id);
    return origin && this.lanes.get(`${origin.topic}:${origin.partition}`)?.get(origin.offset);
  }

  /** Undefined if it turns out to be no answer. Throws an InputError, and records nothing, if it makes no sense. */
  addAnswer(id: string, said: Answer): AnswerResult | undefined {
    const answer = settleAnswer(said, (name) => this.spellings.has(name));
    if (!answer) return undefined;
    const entry = this.find(id);
    if (!entry) return this.count("unmatched");
    const review = this.reviewOf(entry, answer);
    const earlier = entry.review;
    entry.review ??= review;
    if (!earlier) return this.count("recorded");
    const namesAnother = review.label && earlier.label && this.keyOf(review.label) !== this.keyOf(earlier.label);
    return this.count(review.isWrong !== earlier.isWrong || namesAnother ? "conflicting" : "repeated");
  }

  count(result: AnswerResult): AnswerResult {
    this.results[result]++;
    return result;
  }

  summarise(): ReviewSummary {
    const answers = noAnswers();
    const sampled = { flagged: 0, passed: 0, isEstimated: false };
    const population: Population = { flagged: 0 };
    for (const lane of this.lanes.values()) {
      const [first, last] = this.samplingMayPause ? sampledSpan(lane) : [0, Number.POSITIVE_INFINITY];
      for (const [offset, { outcome, share = 1, review }] of lane) {
        if (review) answers[outcome].add(review.isWrong, 1 / share);
        if (outcome === "flagged") population.flagged++;
        if (offset >= first && offset <= last) sampled[outcome] += 1 / share;
        sampled.isEstimated ||= share < 1;
      }
    }
    if (sampled.passed > 0) population.sampled = sampled;
    return { ...measure(answers, population), answers: { ...this.results } };
  }

  private addLabel(label: string): void {
    this.spellings.add(label);
    if (!this.labels.has(foldValue(label))) this.labels.set(foldValue(label), label);
  }

  private addClass(suggested: string, { given }: Entry): void {
    const folded = foldValue(suggested);
    const first = this.classes.get(folded) ?? suggested;
    this.classes.set(folded, first);
    // A suggestion is never the given class.
    if (first !== suggested || (given !== undefined && foldValue(given) === folded)) this.shared.add(folded);
  }

  /** Equal for spellings of one class. */
  private keyOf(label: string): string {
    return this.shared.has(foldValue(label)) ? label : foldValue(label);
  }

  private reviewOf({ given }: Entry, { label, isWrong, origin }: Answer): Review {
    if (label === undefined) return { label: isWrong ? undefined : given, isWrong: isWrong === true, origin };
    const { answer, wrong } = REVIEW_COLUMNS;
    if (given === undefined) throw new InputError(`Name the label column with --label, to compare ${answer} with it.`);
    const known =
      this.spellings.has(label) && this.shared.has(foldValue(label)) ? label : this.labels.get(foldValue(label));
    if (known === undefined && isWrong !== true) {
      throw new InputError(
        `${origin}: ${answer} is ${quoted(label)}, which is no label of these records.` +
          `${didYouMean(label, [...this.labels.values()])} For a new label, also set ${wrong} to yes.`,
      );
    }
    const differs = this.keyOf(label) !== this.keyOf(given);
    if (isWrong === !differs) {
      const [said, had] = [quoted(label), quoted(given)];
      throw new InputError(`${origin}: ${wrong} contradicts the answer ${said} on a record labelled ${had}.`);
    }
    return { label: known ?? label, isWrong: differs, origin };
  }
}

function sampledSpan(lane: Map<number, Reviewable>): [first: number, last: number] {
  let [first, last] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
  for (const [offset, { outcome, share = 1 }] of lane) {
    if (outcome !== "passed") continue;
    first = Math.min(first, offset - WIDEST_GAP / share);
    last = Math.max(last, offset + WIDEST_GAP / share);
  }
  return [first, last];
}
