import type { Features } from "../data/batch.js";
import type { Panel } from "../kernels/panel.js";
import { withScratch } from "../kernels/wasm.js";
import { compileLayer } from "./layer.js";
import type { InputMap } from "./models.js";
import { Program } from "./program.js";

/** One output of an input map. A categorical source needs `lookup`, a value for each category, unless its code is wanted. */
export interface MapOutput {
  source: number;
  centre?: number;
  scale?: number;
  fill?: number;
  squash?: number;
  lookup?: ArrayLike<number>;
}

export function buildInputMap(outputs: readonly MapOutput[]): InputMap {
  let size = 0;
  const lookupAt = Int32Array.from(outputs, ({ lookup }) => {
    if (!lookup) return -1;
    size += lookup.length;
    return size - lookup.length;
  });
  const lookups = new Float32Array(size);
  for (const [index, { lookup }] of outputs.entries()) if (lookup) lookups.set(lookup, lookupAt[index]);
  return {
    source: Int32Array.from(outputs, (output) => output.source),
    centre: Float32Array.from(outputs, (output) => output.centre ?? 0),
    scale: Float32Array.from(outputs, (output) => output.scale ?? 1),
    fill: Float32Array.from(outputs, (output) => output.fill ?? 0),
    squash: Float32Array.from(outputs, (output) => output.squash ?? 0),
    lookupAt,
    lookups,
  };
}

export function mappedWidth(map: InputMap): number {
  return map.projection ? map.projection.bias.length : map.source.length;
}

export function compileInput(program: Program, map: InputMap): Panel {
  const { projection, ...columns } = map;
  const mapped = program.shared(columns, () => compileColumns(program, columns));
  return projection ? program.shared([columns, projection], () => compileLayer(program, projection, mapped)) : mapped;
}

function compileColumns(program: Program, map: InputMap): Panel {
  const { workspace, kernels, raw } = program;
  const out = program.panel(map.source.length);
  const lookups = workspace.copy(map.lookups).byteOffset;
  const plan = workspace.ints(out.width * 6);
  const planFloats = new Float32Array(plan.buffer, plan.byteOffset, plan.length);
  for (let output = 0; output < out.width; output++) {
    plan.set([map.source[output], map.lookupAt[output] < 0 ? 0 : lookups + map.lookupAt[output] * 4], output * 6);
    planFloats.set(
      [map.centre[output], map.scale[output], map.fill[output], map.squash?.[output] ?? 0],
      output * 6 + 2,
    );
  }
  program.add(({ tiles }) => kernels.mapInputs(out.address, out.width, raw.address, raw.width, plan.byteOffset, tiles));
  return out;
}

/** Row-major, by the kernel that scoring uses: a learner trains on exactly what its model will see. */
export function applyInputMap(map: InputMap, features: Features): Float32Array {
  return withScratch((workspace) => {
    const program = new Program(workspace, features.levels, 1);
    return program.collect(features, compileInput(program, map));
  });
}
