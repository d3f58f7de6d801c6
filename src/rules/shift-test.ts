import { sum } from "../core/arrays.js";
import type { WatchedFeature } from "../pool/baseline.js";
import { ABSENT_BIN, BINS } from "../pool/binning.js";

/** Standard errors allowed at each bin edge. Wide, because the test is repeated without end. */
const MARGIN = 4;
/** The same, for a shift that counts only if many features show it. */
const SHARED_MARGIN = 3;
/** Variance allowed on top of sampling error, since real records are never quite independent. */
const SLACK = 0.001;
/** A class's disputed rows may be few, so this many rows' worth of its agreed rows is mixed into them. */
const BORROWED_ROWS = 20;

/** The share of a feature's recent values that are out of place. */
export interface Shift {
  /** Beyond doubt. */
  sure: number;
  /** By the narrower margin, and with every edge of a number counted in full. */
  likely: number;
}

/**
 * Compares a feature's recent values with its training values, as the two-sample Kolmogorov-Smirnov test does, with
 * two departures. The gap at each bin edge is held to its own standard error, so a change in a thin tail shows. And the
 * training rows are reweighted to the recent mix of strata, so a change in the class mix does not show.
 *
 * A record whose label disputes the pool may be a hard case, like the disputed training rows, or an ordinary one with a
 * wrong label. Both readings are worked out and anything between them is accepted, so label noise does not show either.
 */
export class ShiftTest {
  /** The weight of one training row of each stratum, under each reading. */
  private readonly asHard: Float64Array;
  private readonly asOrdinary: Float64Array;
  private readonly expected = new Float64Array(2 * BINS);
  private weight = 0;
  private variance = 0;

  constructor(private readonly stratumRows: Float32Array) {
    this.asHard = new Float64Array(stratumRows.length);
    this.asOrdinary = new Float64Array(stratumRows.length);
  }

  /** `recent` is the weight of recent records by stratum, and `squaredWeight` the sum of each one's weight squared. */
  setWindow(recent: Float64Array, squaredWeight: number): void {
    const { stratumRows, asHard, asOrdinary } = this;
    const trainingRows = sum(stratumRows);
    this.weight = sum(recent);
    this.variance = SLACK + squaredWeight / this.weight ** 2;
    let unmatched = 0;
    for (let agreed = 0, disputed = 1; agreed < recent.length; agreed += 2, disputed += 2) {
      const [agreedShare, disputedShare] = [recent[agreed] / this.weight, recent[disputed] / this.weight];
      if (stratumRows[agreed] === 0) {
        unmatched += agreedShare + disputedShare;
        asHard[agreed] = asHard[disputed] = asOrdinary[agreed] = asOrdinary[disputed] = 0;
        continue;
      }
      asHard[disputed] = disputedShare / (stratumRows[disputed] + BORROWED_ROWS);
      asHard[agreed] = (agreedShare + asHard[disputed] * BORROWED_ROWS) / stratumRows[agreed];
      asOrdinary[disputed] = 0;
      asOrdinary[agreed] = (agreedShare + disputedShare) / stratumRows[agreed];
      this.variance += asHard[agreed] ** 2 * stratumRows[agreed] + asHard[disputed] ** 2 * stratumRows[disputed];
    }
    // A class that the pool never predicted in training is compared with all the rows, as if they were a single one.
    this.variance += unmatched ** 2;
    for (let stratum = 0; unmatched > 0 && stratum < recent.length; stratum++) {
      asHard[stratum] += unmatched / trainingRows;
      asOrdinary[stratum] += unmatched / trainingRows;
    }
  }

  /** The recent values' bins start at `recent[start]`. */
  shiftOf({ counts: training, isDiscrete }: WatchedFeature, recent: Float64Array, start: number): Shift {
    const { asHard, asOrdinary, expected, weight, variance } = this;
    expected.fill(0);
    for (let stratum = 0; stratum < asHard.length; stratum++) {
      const hard = asHard[stratum];
      const ordinary = asOrdinary[stratum];
      if (hard === 0) continue;
      for (let bin = 0; bin < BINS; bin++) {
        const rows = training[stratum * BINS + bin];
        expected[2 * bin] += hard * rows;
        expected[2 * bin + 1] += ordinary * rows;
      }
    }
    const shift = { sure: 0, likely: 0 };
    for (let bin = 0, seen = 0, hard = 0, ordinary = 0; bin < BINS - 1; bin++) {
      seen += recent[start + bin] / weight;
      hard += expected[2 * bin];
      ordinary += expected[2 * bin + 1];
      const nearest = Math.min(Math.max(seen, Math.min(hard, ordinary)), Math.max(hard, ordinary));
      const middle = (seen + nearest) / 2;
      const spread = Math.max(0, middle * (1 - middle));
      const gap = Math.abs(seen - nearest);
      const error = Math.sqrt(spread * variance);
      const counts = edgeWeight(bin, isDiscrete, spread);
      if (counts === 0 || gap <= SHARED_MARGIN * error) continue;
      shift.sure = Math.max(shift.sure, (gap - MARGIN * error) * counts);
      shift.likely = Math.max(shift.likely, gap - SHARED_MARGIN * error);
    }
    return shift;
  }
}

/**
 * What a gap at a bin's upper edge counts for. Values that are absent, unknown or outside the training range count in
 * full. A new mix of known categories does not count: rows in a table's own order show that, and the pool still knows
 * them. A shift within a number's range may be such an order or a change of unit; it counts for less in the bulk, where
 * `spread` nears 1/4, than in the tails.
 */
function edgeWeight(bin: number, isDiscrete: boolean, spread: number): number {
  if (bin === ABSENT_BIN - 1) return 1;
  if (isDiscrete) return 0;
  return bin === 0 || bin === ABSENT_BIN - 2 ? 1 : 1 - 2.8 * spread;
}
