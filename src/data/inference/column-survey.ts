import { type DateOrder, dateOrderOf, parseDate } from "../cells/dates.js";
import { parseDecimal, parseFormattedNumber, parseVector } from "../cells/numbers.js";
import { cellText, isNumericGap } from "../cells/text.js";
import { LookupReader, vectorOf } from "../field-encoders.js";
import type { FieldReader } from "../fields.js";

const SAMPLE_SIZE = 4096;

/** The extent of a column's numbers or times. */
export class Extent {
  count = 0;
  min = Number.POSITIVE_INFINITY;
  max = Number.NEGATIVE_INFINITY;
  areWhole = true;
  /** The first values. */
  readonly sample: number[] = [];

  add(value: number): void {
    if (!Number.isFinite(value)) return;
    if (this.count++ < SAMPLE_SIZE) this.sample.push(value);
    if (value < this.min) this.min = value;
    if (value > this.max) this.max = value;
    if (this.areWhole && !Number.isInteger(value)) this.areWhole = false;
  }
}

/** Counts a column's cells by type, in bounded memory. */
export class ColumnSurvey implements FieldReader {
  readonly numbers = new Extent();
  private lazyOthers?: OtherCells;

  constructor(readonly name: string) {}

  /** The cells that are not plain numbers. Most columns of a wide table have none. */
  get others(): OtherCells {
    this.lazyOthers ??= new OtherCells(this.numbers);
    return this.lazyOthers;
  }

  get isAllNumbers(): boolean {
    return this.lazyOthers === undefined;
  }

  text(row: number, bytes: Buffer, start: number, end: number): void {
    if (start === end) return;
    const value = parseDecimal(bytes, start, end, this.numbers.count < SAMPLE_SIZE);
    if (!Number.isNaN(value)) this.numbers.add(value);
    else if (!this.addVector(parseVector(bytes, start, end, false))) this.others.text(row, bytes, start, end);
  }

  value(row: number, value: unknown): void {
    if (value === null || value === undefined) return;
    if (typeof value === "number") this.numbers.add(value);
    else if (!this.addVector(vectorOf(value))) this.others.value(row, cellText(value));
  }

  number(_row: number, value: number): void {
    this.numbers.add(value);
  }

  private addVector(numbers: ArrayLike<number> | undefined): boolean {
    if (numbers?.length) {
      const { vectorLengths } = this.others;
      vectorLengths.set(numbers.length, (vectorLengths.get(numbers.length) ?? 0) + 1);
    }
    return numbers !== undefined;
  }
}

interface Reading {
  kind: "gap" | "number" | "date" | "word";
  value: number;
}

class OtherCells extends LookupReader<Reading> {
  readonly dates = new Extent();
  /** For each order that a date showed, such a date. */
  readonly dateOrders = new Map<DateOrder | "either", string>();
  /** How many lists of numbers have each length. */
  readonly vectorLengths = new Map<number, number>();
  words = 0;
  /** Cells such as "none" and "-", which are gaps only among numbers or dates. */
  gaps = 0;

  constructor(private readonly numbers: Extent) {
    super();
  }

  protected resolve(text: string): Reading {
    if (isNumericGap(text)) return { kind: "gap", value: 0 };
    const number = parseFormattedNumber(text);
    if (!Number.isNaN(number)) return { kind: "number", value: number };
    const time = parseDate(text, "dmy");
    if (Number.isNaN(time)) return { kind: "word", value: 0 };
    const order = dateOrderOf(text);
    if (order && !this.dateOrders.has(order)) this.dateOrders.set(order, text);
    return { kind: "date", value: time };
  }

  protected store(_row: number, { kind, value }: Reading): void {
    if (kind === "word") this.words++;
    else if (kind === "gap") this.gaps++;
    else (kind === "date" ? this.dates : this.numbers).add(value);
  }
}
