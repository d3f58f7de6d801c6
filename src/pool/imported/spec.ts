/** A pretrained member: a model's file, or class probabilities that each record carries in a field. */
export type ImportSpec = ({ path: string } | { field: string }) & {
  /** The columns that it reads, in its order. */
  columns?: string[];
  /** The pool's names for its classes: for its codes 0, 1, 2 …, or else in its own order. */
  classes?: string[];
  /** Tables that together hold every row that it learnt from. */
  trainedOn?: string[];
  /** A statement that it learnt from no row of the table in hand. */
  unseen?: boolean;
  /** Accept it although it seems to know the table's labels by heart. */
  trusted?: boolean;
};
