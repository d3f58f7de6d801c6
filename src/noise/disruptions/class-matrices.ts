import { sum } from "../../core/arrays.js";
import { InputError } from "../../core/errors.js";
import { createRandom, shuffle } from "../../core/random.js";
import type { CleanData } from "../clean-data.js";
import { flag, LEVEL, name, nameGroups, nameMap, names, number, numberRows, ORDER, optional } from "../parameters.js";
import type { DisruptionPart } from "../parts.js";
import { MINORITY } from "../selections/class-quotas.js";
import { type Destinations, elsewhere, matrix } from "./matrix.js";

const BIAS = number(
  "The share that goes the favoured way",
  { words: "a number above 0.5, up to 1", holds: (value) => value > 0.5 && value <= 1 },
  0.9,
);
const GROUPS = nameGroups("Disjoint groups of two or more classes");
const MATRIX = numberRows("For each class in order, the chance of each label");
export const OPEN = optional(names("The classes that leave the label set"), "the first class");

/** Matrices that need the classes only. Equation numbers are those of Sáez (2022). */
export const CLASS_MATRICES: Record<string, DisruptionPart> = {
  "matrix(other)": matrix({ summary: "Any other class", parameters: {}, fit: () => elsewhere(() => 1) }),
  "matrix(any)": matrix({ summary: "Any class, its own included", parameters: {}, fit: () => ({ weight: () => 1 }) }),
  "matrix(fixed)": matrix({
    summary: "One default class",
    parameters: { target: optional(name("The default class"), "the first class"), order: ORDER },
    fit: ({ clean }, { target, order }) =>
      among([target === undefined ? clean.order(order)[0] : clean.classNamed(target)]),
  }),
  "matrix(fixed-two)": matrix({
    summary: "Either of two default classes",
    parameters: { targets: optional(names("The two default classes"), "the first two"), order: ORDER },
    fit: ({ clean }, { targets, order }) => {
      if (targets && targets.length !== 2) throw new InputError(`targets needs 2 classes, and has ${targets.length}.`);
      return among(targets ? clean.classesNamed(targets, "targets") : clean.order(order).slice(0, 2));
    },
  }),
  "matrix(map)": matrix({
    summary: "The class that a map gives",
    parameters: { map: nameMap("Each class that moves, and where to") },
    fit: ({ clean }, { map }) => {
      const still = map.find(([from, to]) => from === to);
      if (still) throw new InputError(`map sends the class ${JSON.stringify(still[0])} to itself.`);
      return mapped(map.map(([from, to]) => [clean.classNamed(from), clean.classNamed(to)]));
    },
  }),
  "matrix(pairs)": matrix({
    summary: "The other class of its pair",
    parameters: { pairs: nameGroups("Disjoint pairs of classes") },
    fit: ({ clean }, { pairs }) => {
      if (pairs.some((pair) => pair.length !== 2)) throw new InputError("each entry of pairs needs 2 classes.");
      return swapped(disjointGroups(clean, pairs, "pairs"));
    },
  }),
  "matrix(odd-even)": ordered("Its partner: class 1 with 2, 3 with 4, and so on", (from, to) => to === (from ^ 1)),
  "matrix(minority)": matrix({
    summary: "The majority for the minority, and the reverse",
    parameters: { minority: MINORITY },
    fit: ({ clean }, { minority }) => swapped([clean.minorityAndMajority(minority)]),
  }),
  "matrix(second)": matrix({
    summary: "The second most frequent class, for the most frequent",
    parameters: {},
    fit: ({ clean }) => mapped([clean.byFrequency().slice(0, 2) as [number, number]]),
  }),
  "matrix(next)": ordered("The next class; the first after the last", (from, to, size) => to === (from + 1) % size),
  "matrix(adjacent)": matrix({
    summary: "The class before or after",
    parameters: { wrap: flag("The first and last classes are neighbours", true), order: ORDER },
    fit: ({ clean }, { wrap, order }) =>
      byPosition(clean, order, (from, to, size) => [1, wrap ? size - 1 : 1].includes(Math.abs(from - to))),
  }),
  "matrix(far)": ordered("Another class, likelier the further away in order (Eq. 7)", (from, to) =>
    Math.abs(from - to),
  ),
  "matrix(up)": leaning("Mostly a later class", 1),
  "matrix(down)": leaning("Mostly an earlier class", -1),
  "matrix(natural)": matrix({
    summary: "Another class, in proportion to its size (Eq. 10)",
    parameters: {},
    fit: ({ clean }) => elsewhere((_, to) => clean.classCounts[to]),
  }),
  "matrix(given)": matrix({
    summary: "Another class, by a transition matrix whose diagonal is 1 − level",
    parameters: { level: LEVEL, matrix: MATRIX, order: ORDER },
    fit: ({ clean }, { level, matrix: rows, order }) => {
      const destinations = givenTransition(clean, rows, order);
      if (rows.every((row, at) => Math.abs(row[at] - (1 - level)) <= 1e-9)) return destinations;
      throw new InputError(`each diagonal entry of matrix must be 1 − level. For other diagonals use the model "nar".`);
    },
  }),
  "matrix(transition)": matrix({
    summary: "Another class, by any transition matrix",
    parameters: { matrix: MATRIX, order: ORDER },
    fit: ({ clean }, { matrix: rows, order }) => givenTransition(clean, rows, order),
  }),
  "matrix(observed)": matrix({
    summary: "Another class, by the transition matrix estimated from your own labels",
    parameters: {},
    fit: ({ clean }) => {
      const { transition, classes } = clean;
      if (!transition) throw new InputError("this needs an estimated transition matrix, such as a pool's.");
      return transitionOf(clean, (from, to) => transition[from * classes.length + to]);
    },
  }),
  "matrix(simplex)": matrix({
    summary: "Another class, by chances drawn once for each seed, uniformly on the simplex",
    parameters: {},
    fit: ({ seed }) => {
      const random = createRandom(seed);
      return elsewhere(() => -Math.log(1 - random()));
    },
  }),
  "matrix(two)": matrix({
    summary: "Either of two other classes, drawn once for each class and seed",
    parameters: {},
    fit: ({ clean, seed }) => {
      const random = createRandom(seed);
      const othersOf = (from: number) => clean.seenClasses.filter((label) => label !== from);
      const chosen = clean.classes.map((_, from) => shuffle(othersOf(from), random).slice(0, 2));
      return { weight: (from, to) => Number(chosen[from].includes(to)) };
    },
  }),
  "matrix(group)": grouped("Another class of its group", (group, _, to) => group.includes(to)),
  "matrix(group-next)": grouped(
    "The next class of its group; the first after the last",
    (group, from, to) => to === group[(group.indexOf(from) + 1) % group.length],
  ),
  "matrix(closed)": matrix({
    summary: "Any class that is not open; unselected rows of open classes are dropped",
    parameters: { open: OPEN, order: ORDER },
    fit: ({ clean }, { open, order }) => {
      const moves = openClasses(clean, open, order);
      return { ...elsewhere((_, to) => Number(!moves.includes(to))), moves, dropsRest: true };
    },
  }),
};

export function openClasses(clean: CleanData, open?: string[], order?: string[]): number[] {
  const labels = open ? clean.classesNamed(open, "open") : clean.order(order).slice(0, 1);
  if (labels.length === clean.seenClasses.length) throw new InputError("open must leave at least one class closed.");
  return labels;
}

type PositionWeight = (from: number, to: number, size: number) => number | boolean;

function byPosition(clean: CleanData, names: string[] | undefined, weight: PositionWeight): Destinations {
  const order = clean.order(names);
  const positions = clean.classes.map((_, label) => order.indexOf(label));
  return elsewhere((from, to) => Number(weight(positions[from], positions[to], order.length)));
}

function ordered(summary: string, weight: PositionWeight): DisruptionPart {
  return matrix({
    summary,
    parameters: { order: ORDER },
    fit: ({ clean }, { order }) => byPosition(clean, order, weight),
  });
}

/** `bias` is spread over the classes in `direction` and the rest over the other side. An end class has one side only. */
function leaning(summary: string, direction: 1 | -1): DisruptionPart {
  return matrix({
    summary,
    parameters: { bias: BIAS, order: ORDER },
    fit: ({ clean }, { bias, order }) =>
      byPosition(clean, order, (from, to, size) => {
        if (from === 0 || from === size - 1) return 1;
        return (Math.sign(to - from) === direction ? bias : 1 - bias) / (to > from ? size - 1 - from : from);
      }),
  });
}

/** A class in no group goes to any other class. */
function grouped(summary: string, allows: (group: number[], from: number, to: number) => boolean): DisruptionPart {
  return matrix({
    summary,
    parameters: { groups: GROUPS },
    fit: ({ clean }, values) => {
      const groups = disjointGroups(clean, values.groups, "groups");
      const groupOf = clean.classes.map((_, label) => groups.find((group) => group.includes(label)));
      return elsewhere((from, to) => (groupOf[from] ? Number(allows(groupOf[from], from, to)) : 1));
    },
  });
}

function disjointGroups(clean: CleanData, groups: string[][], parameter: string): number[][] {
  if (groups.some((group) => group.length < 2))
    throw new InputError(`each entry of ${parameter} needs 2 classes or more.`);
  const labels = clean.classesNamed(groups.flat(), parameter);
  return groups.map((group) => labels.splice(0, group.length));
}

function among(targets: number[]): Destinations {
  return { weight: (_, to) => Number(targets.includes(to)) };
}

function mapped(pairs: [number, number][]): Destinations {
  const targets = new Map(pairs);
  return { weight: (from, to) => Number(targets.get(from) === to), moves: [...targets.keys()] };
}

function swapped(pairs: number[][]): Destinations {
  return mapped(pairs.flatMap(([first, second]) => [[first, second] as [number, number], [second, first]]));
}

function givenTransition(clean: CleanData, rows: number[][], names?: string[]): Destinations {
  const size = clean.seenClasses.length;
  if (rows.length !== size || rows.some((row) => row.length !== size)) {
    throw new InputError(`matrix needs ${size} rows of ${size} entries, one for each class.`);
  }
  const faulty = rows.findIndex((row) => Math.abs(sum(row) - 1) > 1e-9);
  if (faulty >= 0) {
    throw new InputError(`row ${faulty + 1} of matrix sums to ${Number(sum(rows[faulty]).toFixed(10))}, not to 1.`);
  }
  return transitionOf(clean, byPosition(clean, names, (from, to) => rows[from][to]).weight);
}

function transitionOf(clean: CleanData, chance: Destinations["weight"]): Destinations {
  const { weight } = elsewhere(chance);
  const leaving = new Float64Array(clean.classes.length);
  for (const from of clean.seenClasses) leaving[from] = sum(clean.seenClasses.map((to) => weight(from, to)));
  return { weight, leaving };
}
