import type { Panel } from "../kernels/panel.js";
import { TILE } from "../kernels/wasm.js";
import type { Layer, Link } from "./models.js";
import type { Program } from "./program.js";

export function compileLayer(program: Program, layer: Layer, input: Panel): Panel {
  const { kernels, workspace } = program;
  const out = program.panel(layer.bias.length);
  const weights = workspace.copy(layer.weights).byteOffset;
  const bias = workspace.copy(layer.bias).byteOffset;
  program.add(({ tiles }) => {
    kernels.multiply(out.address, out.width, input.address, input.width, weights, input.width, 1, bias, tiles);
    if (layer.activation !== "none") kernels[layer.activation](out.address, out.width * tiles * TILE);
  });
  return out;
}

/** Turns outputs into probabilities, in place where it can. */
export function compileLink(program: Program, link: Link, outputs: Panel): Panel {
  const { kernels, classCount } = program;
  if (link === "none") return outputs;
  if (link !== "pairwise") {
    program.add(({ tiles }) => kernels[link](outputs.address, classCount, tiles));
    return outputs;
  }
  const wins = program.panel(classCount);
  program.add(({ tiles }) => kernels.countWins(wins.address, classCount, outputs.address, tiles));
  return compileLink(program, "share", wins);
}

/** The layer whose outputs are scale · (2 x·p − |p|²) for each point p: largest for the nearest. */
export function closenessLayer(points: Float32Array, count: number, scale: number): Layer {
  const width = points.length / Math.max(1, count);
  const bias = new Float32Array(count);
  for (let point = 0; point < count; point++) {
    let norm = 0;
    for (let at = point * width; at < (point + 1) * width; at++) norm += points[at] * points[at];
    bias[point] = -scale * norm;
  }
  return { weights: points.map((value) => 2 * scale * value), bias, activation: "none" };
}
