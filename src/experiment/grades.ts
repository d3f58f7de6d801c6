/** Shares in 0..1. */
export interface Grade {
  precision: number;
  recall: number;
  f1: number;
}

/** How a rule did on one draw of noise. With no flags, precision is 0. `wrong` must not be 0. */
export function gradeOf(caught: number, flagged: number, wrong: number): Grade {
  return { precision: caught / Math.max(1, flagged), recall: caught / wrong, f1: (2 * caught) / (flagged + wrong) };
}

export function mean(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0) / values.length;
}

/** `trials[t][r]` is rule r's grade in trial t. Gives each rule's mean. */
export function meanGrades(trials: readonly (readonly Grade[])[]): Grade[] {
  return trials[0].map((_, rule) => {
    const meanOf = (measure: keyof Grade) => mean(trials.map((grades) => grades[rule][measure]));
    return { precision: meanOf("precision"), recall: meanOf("recall"), f1: meanOf("f1") };
  });
}
