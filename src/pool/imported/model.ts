/** A member that is scored outside the kernels. */
export interface ImportedModel {
  shape: "field" | "onnx";
}
