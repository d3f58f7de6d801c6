// Apart from onnx-runtime.ts, so that a pool's type does not need the optional runtime's.

export const FEED_TYPES = ["float32", "float64", "int64", "int32", "bool", "string"] as const;

/** One of a graph's inputs. It takes the next `width` of the member's inputs. */
export interface Feed {
  name: string;
  type: (typeof FEED_TYPES)[number];
  width: number;
  /** False for a tensor of one dimension. */
  isMatrix: boolean;
  /** For strings: each column's categories. */
  levels?: string[][];
}

export interface OnnxEngine {
  kind: "onnx";
  bytes: Uint8Array;
  feeds: Feed[];
  /** The number of rows that the graph demands in a call, or 0 for any. */
  fixedRows: number;
  labelOutput?: string;
  scoreOutput: string;
  /** The labels of the score output's columns. */
  labels: string[];
}
