/** Stands for every value past a cap. */
export const OTHER = "(other)";

const LONGEST_VALUE = 100;

/** Bounds the values of a metric label that come from data. The first `limit` distinct values keep their names. */
export class LabelCap {
  private readonly admitted = new Set<string>();

  constructor(private readonly limit: number) {}

  of(text: string): string {
    if (this.admitted.has(text)) return text;
    if (this.admitted.size >= this.limit && text.length <= LONGEST_VALUE) return OTHER;
    // Lone surrogates would become equal bytes on the wire, and a repeated series spoils the whole scrape.
    const value = Buffer.from(text.slice(0, LONGEST_VALUE)).toString();
    if (this.admitted.size < this.limit) this.admitted.add(value);
    return this.admitted.has(value) ? value : OTHER;
  }
}
