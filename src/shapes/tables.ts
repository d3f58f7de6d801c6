import type { Panel } from "../kernels/panel.js";
import { TILE } from "../kernels/wasm.js";
import { compileLink } from "./layer.js";
import type { TablesModel } from "./models.js";
import type { Program } from "./program.js";

export function compileTables(program: Program, model: TablesModel): Panel {
  const { workspace, kernels, classCount, levels, raw } = program;
  const totals = program.panel(classCount);
  const prior = workspace.copy(model.logPrior).byteOffset;
  const tables = Array.from(levels, (count, feature) => {
    const start = model.tableAt[feature] * classCount;
    const rows = model.tables.subarray(start, start + (count || 2) * classCount);
    return workspace.copy(count > 0 ? rows : normalTable(rows, classCount)).byteOffset;
  });
  program.add(({ tiles }) => {
    kernels.fillPanel(totals.address, classCount, prior, tiles);
    for (let feature = 0; feature < levels.length; feature++) {
      const [line, table] = [raw.address + feature * TILE * 4, tables[feature]];
      if (levels[feature] > 0) kernels.addCategoryLogs(totals.address, classCount, line, raw.width, table, tiles);
      else kernels.addNormalLogs(totals.address, classCount, line, raw.width, table, model.logFloor, tiles);
    }
  });
  return compileLink(program, "softmax", totals);
}

function normalTable(meansThenDeviations: Float32Array, classCount: number): Float32Array {
  const table = new Float32Array(classCount * 3);
  for (let label = 0; label < classCount; label++) {
    const deviation = meansThenDeviations[classCount + label];
    const logNormaliser = -Math.log(deviation * Math.sqrt(2 * Math.PI));
    table.set([meansThenDeviations[label], Math.SQRT1_2 / deviation, logNormaliser], label * 3);
  }
  return table;
}
