import { range, sum } from "../core/arrays.js";
import { didYouMean, InputError } from "../core/errors.js";
import type { Dataset } from "../data/batch.js";
import { quotedList } from "../data/cells/text.js";
import { type Column, featureNames } from "../data/encoding.js";
import { Memo } from "./memo.js";
import type { NumberTable } from "./parameters.js";
import type { NoiseLearners, NoiseReference } from "./reference.js";
import { featureColumns } from "./units.js";

/** What a noise model may ask of the data that it is fitted on. It knows no seed, so models can share it. */
export class CleanData extends Memo {
  readonly data: Dataset;
  readonly classes: readonly string[];
  readonly classCounts: Int32Array;
  /** The classes that have rows. Noise neither takes from the others nor gives to them. */
  readonly seenClasses: number[];
  /** Rows before any sampling. */
  readonly total: number;
  readonly attributes: string[];
  /** The column of each attribute. */
  readonly columns: Column[];
  readonly transition?: Float64Array;
  readonly learners: Partial<NoiseLearners>;

  constructor({ encoding, reference, classCounts, calibration, learners = {} }: NoiseReference) {
    super();
    this.learners = learners;
    this.data = reference;
    this.classes = encoding.classes;
    this.classCounts = classCounts;
    this.seenClasses = [...range(classCounts.length)].filter((label) => classCounts[label] > 0);
    this.total = sum(classCounts);
    this.attributes = featureNames(encoding.columns);
    this.columns = featureColumns(encoding.columns);
    this.transition = calibration?.transition;
  }

  classNamed(name: string): number {
    return this.seenClasses[positionOf(name, this.namesOf(this.seenClasses), "class")];
  }

  /** Refuses a class that is named twice. */
  classesNamed(names: readonly string[], parameter: string): number[] {
    const repeated = names.find((name, at) => names.indexOf(name) < at);
    if (repeated !== undefined) throw new InputError(`${parameter} names the class ${JSON.stringify(repeated)} twice.`);
    return names.map((name) => this.classNamed(name));
  }

  numericAttribute(name: string): number {
    const attribute = positionOf(name, this.attributes, "attribute");
    if (this.data.levels[attribute] > 0) throw new InputError(`the attribute ${JSON.stringify(name)} is not numeric.`);
    return attribute;
  }

  /** The seen classes, first to last. Numbers go by value, so that a rating of 10 comes after 9. */
  order(names?: readonly string[]): number[] {
    if (names) {
      checkLength("order", names, this.namesOf(this.seenClasses), "class");
      return this.classesNamed(names, "order");
    }
    const values = this.classes.map(Number);
    if (values.some(Number.isNaN)) return this.seenClasses;
    return this.seenClasses.toSorted((first, second) => values[first] - values[second]);
  }

  /** The seen classes, most frequent first. Ties go to the earlier class. */
  byFrequency(): number[] {
    return this.seenClasses.toSorted((first, second) => this.classCounts[second] - this.classCounts[first]);
  }

  /** The least frequent class, unless one is named, and the most frequent of the others. */
  minorityAndMajority(named?: string): [number, number] {
    const fewer = (least: number, label: number) => (this.classCounts[label] < this.classCounts[least] ? label : least);
    const minority = named === undefined ? this.seenClasses.reduce(fewer) : this.classNamed(named);
    return [minority, this.byFrequency().filter((label) => label !== minority)[0]];
  }

  /** A parameter's number for each class index; 0 for a class with no rows. */
  byClass(table: NumberTable, parameter: string, orderNames?: readonly string[]): Float64Array {
    const order = this.order(orderNames);
    const values = new Float64Array(this.classes.length);
    for (const [at, value] of spread(table, this.namesOf(order), parameter, "class").entries())
      values[order[at]] = value;
    return values;
  }

  private namesOf(labels: number[]): string[] {
    return labels.map((label) => this.classes[label]);
  }
}

/** One number for each of `names`, in their order. `kind` says what they are names of. */
export function spread(table: NumberTable, names: readonly string[], parameter: string, kind: string): number[] {
  if (Array.isArray(table)) {
    checkLength(parameter, table, names, kind);
    return table;
  }
  for (const name of table.keys()) if (name !== "*") positionOf(name, names, kind);
  return names.map((name) => {
    const value = table.get(name) ?? table.get("*");
    if (value !== undefined) return value;
    throw new InputError(
      `${parameter} leaves out the ${kind} ${JSON.stringify(name)}. Add it, or *=0 for all the rest.`,
    );
  });
}

function checkLength(parameter: string, items: readonly unknown[], names: readonly string[], kind: string): void {
  if (items.length === names.length) return;
  throw new InputError(
    `${parameter} needs ${names.length} entries, one for each ${kind} (${quotedList(names)}), and has ${items.length}.`,
  );
}

function positionOf(name: string, names: readonly string[], kind: string): number {
  const position = names.indexOf(name);
  if (position >= 0) return position;
  const hint = didYouMean(name, names) || ` There are ${quotedList(names)}.`;
  throw new InputError(`there is no ${kind} ${JSON.stringify(name)}.${hint}`);
}
