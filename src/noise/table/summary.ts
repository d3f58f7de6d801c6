import { sum } from "../../core/arrays.js";
import type { Dataset } from "../../data/batch.js";
import { type Encoding, featureNames } from "../../data/encoding.js";
import type { NoisyDataset } from "../batch.js";
import type { NoiseType } from "../catalogue.js";
import type { NoiseSpec } from "../spec.js";

export interface InjectionSummary {
  /** The scenario, as `--noise` takes it. */
  noise: string;
  type: NoiseType;
  /** Rows of the input. */
  rows: number;
  /** Rows with no label, or malformed, which are copied as they are. */
  unlabelled: number;
  /** Rows left alone for lack of a value that the model needs. */
  skipped: number;
  selected: number;
  /** Rows whose label or any attribute changed: those with `sieve_changed` true. */
  changed: number;
  /** `changed` as a share of the labelled rows. */
  rate: number;
  labelsChanged: number;
  dropped: number;
  classes: string[];
  /** Entry [i][j] counts the rows of class i that end with label j. Dropped rows are in no column. */
  counts: number[][];
  /** `counts` as shares of each class's rows. */
  transition: number[][];
  /** For attribute and combined models: each attribute's changed cells. */
  attributes: { name: string; changed: number; rate: number }[];
}

/** What the noise really did. `clean` holds the labelled ones of the table's `rows` rows. */
export function summariseInjection(
  spec: NoiseSpec,
  { classes, columns }: Encoding,
  rows: number,
  clean: Dataset,
  noisy: NoisyDataset,
): InjectionSummary {
  const counts = classes.map(() => classes.map(() => 0));
  const sizes = classes.map(() => 0);
  let changed = 0;
  for (let row = 0; row < clean.rows; row++) {
    sizes[clean.y[row]]++;
    if (noisy.dropped?.[row]) continue;
    counts[clean.y[row]][noisy.data.y[row]]++;
    changed += Number(isChanged(noisy, row));
  }
  const cells = noisy.touched ? changedCells(clean, noisy.data.x) : [];
  const names = featureNames(columns);
  return {
    noise: spec.text,
    type: spec.type,
    rows,
    unlabelled: rows - clean.rows,
    skipped: sum(noisy.skipped),
    selected: sum(noisy.selected),
    changed,
    rate: changed / clean.rows,
    labelsChanged: sum(noisy.changed),
    dropped: sum(noisy.dropped ?? []),
    classes,
    counts,
    transition: counts.map((row, label) => row.map((count) => count / sizes[label])),
    attributes: cells.map((count, at) => ({ name: names[at], changed: count, rate: count / clean.rows })),
  };
}

export function isChanged({ changed, touched }: NoisyDataset, row: number): boolean {
  return changed[row] === 1 || touched?.[row] === 1;
}

function changedCells({ x, levels }: Dataset, noisy: Float32Array): number[] {
  const counts = Array.from(levels, () => 0);
  for (let cell = 0; cell < x.length; cell++) {
    if (x[cell] !== noisy[cell] && !Number.isNaN(x[cell])) counts[cell % levels.length]++;
  }
  return counts;
}
