import type { RankedColumn } from "./ranks.js";

/** Class weights by rank, for one feature and one set of rows at a time. Takes the place of sorting those rows. */
export class RankTally {
  /** Ranks × classes. Rows with a gap are left out. */
  readonly cells: Float64Array;
  /** The first `size` entries are the ranks that occur, ascending. */
  readonly occupied: Int32Array;
  size = 0;
  private readonly marks: Int32Array;

  constructor(
    columns: RankedColumn[],
    private readonly labels: Int32Array,
    private readonly classCount: number,
  ) {
    const most = columns.reduce((largest, column) => Math.max(largest, column.values.length), 0);
    this.cells = new Float64Array(most * classCount);
    this.occupied = new Int32Array(most);
    this.marks = new Int32Array((most >> 5) + 1);
  }

  /** Counts `rows`, each once or by its entry in `weights`. Returns how many of them have a gap. */
  fill({ ranks, values }: RankedColumn, rows: Int32Array, weights?: Float64Array): number {
    const { cells, marks, labels, classCount } = this;
    this.clear();
    let gaps = 0;
    for (let at = 0; at < rows.length; at++) {
      const rank = ranks[rows[at]];
      if (rank < 0) {
        gaps++;
        continue;
      }
      cells[rank * classCount + labels[rows[at]]] += weights ? weights[at] : 1;
      marks[rank >> 5] |= 1 << rank;
    }
    if (values.length > 512 * rows.length) this.listFromRows(ranks, rows);
    else this.listFromMarks(values.length);
    return gaps;
  }

  /** The weight of each class over all ranks. */
  totals(into: Float64Array): Float64Array {
    const { cells, occupied, classCount, size } = this;
    for (let label = 0; label < classCount; label++) {
      let total = 0;
      for (let at = 0; at < size; at++) total += cells[occupied[at] * classCount + label];
      into[label] = total;
    }
    return into;
  }

  /** The weight of one rank over all classes. */
  weightOf(rank: number): number {
    let total = 0;
    for (let at = rank * this.classCount, end = at + this.classCount; at < end; at++) total += this.cells[at];
    return total;
  }

  private clear(): void {
    const { cells, occupied, classCount, size } = this;
    for (let label = 0; label < classCount; label++) {
      for (let at = 0; at < size; at++) cells[occupied[at] * classCount + label] = 0;
    }
  }

  private listFromMarks(rankCount: number): void {
    const { marks, occupied } = this;
    let size = 0;
    for (let word = 0; word <= rankCount >> 5; word++) {
      for (let bits = marks[word]; bits !== 0; bits &= bits - 1) {
        occupied[size++] = word * 32 + 31 - Math.clz32(bits & -bits);
      }
      marks[word] = 0;
    }
    this.size = size;
  }

  /** For a few rows of a long column, where reading every mark would cost more than a sort. */
  private listFromRows(ranks: Int32Array, rows: Int32Array): void {
    const { marks, occupied } = this;
    let size = 0;
    for (let at = 0; at < rows.length; at++) {
      const rank = ranks[rows[at]];
      if (rank < 0 || (marks[rank >> 5] & (1 << rank)) === 0) continue;
      marks[rank >> 5] ^= 1 << rank;
      occupied[size++] = rank;
    }
    occupied.subarray(0, size).sort();
    this.size = size;
  }
}
