/** The training features' distribution. */
export interface Baseline {
  rows: number;
}
