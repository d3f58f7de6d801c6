import { Panel } from "../kernels/panel.js";
import { TILE, type Workspace } from "../kernels/wasm.js";
import { compileInput } from "./input-map.js";
import { closenessLayer, compileLink } from "./layer.js";
import type { KernelModel } from "./models.js";
import type { Program } from "./program.js";

/** Gives a function that writes one tile of kernel values, for one tile of input. */
export function radialBasis(
  workspace: Workspace,
  landmarks: Float32Array,
  count: number,
  gamma: number,
): (out: number, input: Panel, tile: number) => void {
  const { kernels } = workspace;
  const layer = closenessLayer(landmarks, count, gamma);
  const weights = workspace.copy(layer.weights).byteOffset;
  const bias = workspace.copy(layer.bias).byteOffset;
  return (out, input, tile) => {
    kernels.multiply(out, count, input.tileAddress(tile), input.width, weights, input.width, 1, bias, 1);
    kernels.radialBasis(out, count, input.tileAddress(tile), input.width, gamma);
  };
}

export function compileKernel(program: Program, model: KernelModel): Panel {
  const { workspace, kernels, classCount } = program;
  const input = compileInput(program, model.input);
  const count = model.weights.length / (model.classEnds ? Math.max(1, classCount - 1) : classCount);
  const expand = radialBasis(workspace, model.landmarks, count, model.gamma);
  const values = new Panel(workspace, count, 1).address;
  const weights = workspace.copy(model.weights).byteOffset;
  const bias = workspace.copy(model.bias).byteOffset;
  const outputs = program.panel(model.bias.length);
  const { classEnds } = model;
  const sums = classEnds && new Panel(workspace, classCount - 1, classCount);

  function sumByClass(out: number, ends: Int32Array, byClass: Panel): void {
    for (let label = 0, start = 0; label < classCount; start = ends[label++]) {
      const [from, rows] = [values + start * TILE * 4, weights + start * 4];
      kernels.multiply(byClass.tileAddress(label), byClass.width, from, ends[label] - start, rows, count, 1, 0, 1);
    }
    kernels.joinPairs(out, byClass.address, classCount, bias);
  }

  program.add(({ tiles }) => {
    for (let tile = 0; tile < tiles; tile++) {
      expand(values, input, tile);
      if (classEnds && sums) sumByClass(outputs.tileAddress(tile), classEnds, sums);
      else kernels.multiply(outputs.tileAddress(tile), classCount, values, count, weights, count, 1, bias, 1);
    }
  });
  return compileLink(program, model.link, outputs);
}
