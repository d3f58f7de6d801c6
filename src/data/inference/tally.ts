import { LookupReader } from "../field-encoders.js";

export interface Spelling {
  text: string;
  count: number;
}

const MOST_SPELLINGS = 20_000;
const MOST_CHARACTERS = 4_000_000;

/** Counts a column's distinct texts, up to a bound. */
export class Tally extends LookupReader<Spelling> {
  readonly counts = new Map<string, Spelling>();
  /** Stands for the cells that came after the bound was reached and are not in `counts`. */
  readonly overflow: Spelling = { text: "", count: 0 };
  private characters = 0;

  protected resolve(text: string): Spelling {
    let spelling = this.counts.get(text);
    if (spelling) return spelling;
    if (this.counts.size >= MOST_SPELLINGS || this.characters > MOST_CHARACTERS) return this.overflow;
    spelling = { text, count: 0 };
    this.counts.set(text, spelling);
    this.characters += text.length;
    return spelling;
  }

  protected store(_row: number, spelling: Spelling): void {
    spelling.count++;
  }
}

export function totalCount(spellings: Iterable<Spelling>): number {
  let total = 0;
  for (const { count } of spellings) total += count;
  return total;
}

/** Gathers spellings with the same key, the commonest of each group first. */
export function groupSpellings(spellings: Spelling[], keyOf: (text: string) => string): Spelling[][] {
  const groups = new Map<string, Spelling[]>();
  for (const spelling of spellings.toSorted((a, b) => b.count - a.count || (a.text < b.text ? -1 : 1))) {
    const key = keyOf(spelling.text);
    const group = groups.get(key);
    if (group) group.push(spelling);
    else groups.set(key, [spelling]);
  }
  return [...groups.values()];
}
