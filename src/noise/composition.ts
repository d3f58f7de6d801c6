import { InputError } from "../core/errors.js";
import { quotedList } from "../data/cells/text.js";
import { findModel, partsOf, stagesOf } from "./catalogue.js";
import { CleanData } from "./clean-data.js";
import { type DrawKey, Draws, drawKey } from "./draws.js";
import { Memo } from "./memo.js";
import type { Disruption, Fitting, LabelDisruption, LabelledRows, Reads, Selection, Turn } from "./parts.js";
import type { NoiseReference } from "./reference.js";
import { type NoiseSpec, naming, textsOf } from "./spec.js";

/** What noise did to each row: 1 or 0. */
export interface NoiseMarks {
  /** Its label differs from the clean one. */
  changed: Uint8Array;
  /** It, or one of its cells, was selected. Some disruptions can give a selected unit its old value. */
  selected: Uint8Array;
  /** It passed through: its class was not seen at fit, or it lacks a value that the model needs. */
  skipped: Uint8Array;
  /** One of its attributes differs. Only from attribute and combined models. */
  touched?: Uint8Array;
  /** It leaves the data. Only from open-set models. */
  dropped?: Uint8Array;
  /** The attribute to append. Only from smudge models. */
  smudge?: Float32Array;
}

/** `y` and `x` are the input's own arrays where the model does not change them. */
export interface Corruption extends NoiseMarks {
  y: Int32Array;
  x: Float32Array;
}

export type Corrupter = (rows: LabelledRows, identities: ArrayLike<number>, lane: string) => Corruption;

/** Scenarios on one reference share its statistics and fitted learners. */
const CLEAN_DATA = new WeakMap<NoiseReference, CleanData>();

/** The most that any part of the model asks of the features. */
export function readsOf(spec: NoiseSpec): Reads {
  const reads = partsOf(stagesOf(findModel(spec.id))).map((part) => part.reads);
  return (["numbers", "features"] as const).find((kind) => reads.includes(kind)) ?? "labels";
}

/** Fits each stage's selection and disruption. Every decision of the result reads clean values only. */
export function fitComposition(
  spec: NoiseSpec,
  reference: NoiseReference,
  mode: Fitting["mode"],
  seed: string | number,
): Corrupter {
  const clean = CLEAN_DATA.get(reference) ?? new CleanData(reference);
  CLEAN_DATA.set(reference, clean);
  const model = findModel(spec.id);
  const texts = textsOf(model, spec.parameters);
  const stages = naming(spec.id, () => {
    checkData(clean, readsOf(spec));
    return stagesOf(model).map((stage, index) => {
      const fitting = { clean, mode, seed: `${seed}/${spec.id}/${index}`, memo: new Memo() };
      const disruption = stage.disruption.fit(fitting, texts);
      return { disruption, selection: stage.selection.fit({ ...fitting, disruption }, texts) };
    });
  });
  const isOff = Number.parseFloat(texts.get("level") ?? "") === 0;
  const keys = new Map<string, DrawKey>();
  return (rows, identities, lane) => {
    const key = keys.get(lane) ?? drawKey(`${seed}/${spec.id}/lane/${lane}`);
    keys.set(lane, key);
    const draws = Draws.of(key, identities);
    const marks = new Uint8Array(3 * rows.rows);
    const third = (index: number) => marks.subarray(index * rows.rows, (index + 1) * rows.rows);
    const result: Corruption = { y: rows.y, x: rows.x, changed: third(0), selected: third(1), skipped: third(2) };
    for (const [index, { selection, disruption }] of stages.entries()) {
      const turn = { rows, draws: draws.branch(index), skipped: result.skipped, lane };
      runStage(selection, disruption, turn, result);
    }
    if (isOff) result.dropped?.fill(0);
    return result;
  };
}

function checkData(clean: CleanData, reads: Reads): void {
  if (clean.seenClasses.length < 2) {
    throw new InputError(`the data need two classes or more, and have ${clean.seenClasses.length}.`);
  }
  if (reads !== "numbers") return;
  const categorical = clean.attributes.filter((_, attribute) => clean.data.levels[attribute] > 0);
  if (categorical.length === 0) return;
  throw new InputError(
    `it needs numeric features, and these are categorical: ${quotedList(categorical)}. Leave them out with --ignore.`,
  );
}

function runStage(selection: Selection, disruption: Disruption, turn: Turn, result: Corruption): void {
  const [selecting, disrupting] = [branch(turn, 0), branch(turn, 1)];
  const mark = (selected: Int32Array) => {
    for (let at = 0; at < selected.length; at++) result.selected[selected[at]] = 1;
    return selected;
  };
  let rowsFor: (attribute: number) => Int32Array;
  if (selection.unit === "row") {
    const proposed = selection.select(selecting);
    const selected = mark(
      disruption.unit === "label" && disruption.adjust ? disruption.adjust(disrupting, proposed) : proposed,
    );
    if (selection.smudge) result.smudge = selection.smudge(selecting, selected);
    rowsFor = () => selected;
  } else {
    rowsFor = (attribute) => mark(selection.select(branch(selecting, attribute), attribute));
  }
  if (disruption.unit === "label") changeLabels(disruption, disrupting, rowsFor(0), result);
  else changeAttributes(disruption, disrupting, rowsFor, result);
}

function changeLabels(disruption: LabelDisruption, turn: Turn, selected: Int32Array, result: Corruption): void {
  const labels = disruption.relabel(turn, selected);
  const y = turn.rows.y.slice();
  const { changed } = result;
  for (let at = 0; at < selected.length; at++) {
    changed[selected[at]] = labels[at] === y[selected[at]] ? 0 : 1;
    y[selected[at]] = labels[at];
  }
  result.y = y;
  if (disruption.dropsRest) {
    const open = new Set(disruption.moves);
    result.dropped = changed.map((_, row) => Number(open.has(y[row])));
  }
}

function changeAttributes(
  disruption: Exclude<Disruption, LabelDisruption>,
  turn: Turn,
  rowsFor: (attribute: number) => Int32Array,
  result: Corruption,
): void {
  const { rows, levels, x: old } = turn.rows;
  const x = old.slice();
  if (disruption.unit === "row") disruption.disrupt(turn, rowsFor(0), x);
  else
    for (const attribute of levels.keys())
      disruption.disrupt(branch(turn, attribute), rowsFor(attribute), attribute, x);
  const touched = new Uint8Array(rows);
  for (let row = 0, cell = 0; row < rows; row++) {
    for (const end = cell + levels.length; cell < end; cell++) {
      if (x[cell] !== old[cell] && !Number.isNaN(old[cell])) touched[row] = 1;
    }
  }
  result.x = x;
  result.touched = touched;
}

function branch({ rows, draws, skipped, lane }: Turn, index: number): Turn {
  return { rows, draws: draws.branch(index), skipped, lane };
}
