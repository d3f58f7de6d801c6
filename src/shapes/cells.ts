import { Panel } from "../kernels/panel.js";
import { TILE, type Workspace } from "../kernels/wasm.js";
import { compileInput } from "./input-map.js";
import { closenessLayer, compileLayer, compileLink } from "./layer.js";
import type { CellsModel } from "./models.js";
import type { Program } from "./program.js";

type Table = Omit<CellsModel, "power">;

/** Training rows' groups, so that a row can be scored without its own copies. */
export interface Exclusion {
  pointGroups: Int32Array;
  rowGroups: Int32Array;
}

const NO_GROUP = -1;

export function compileCells(program: Program, { power, ...table }: CellsModel, exclusion?: Exclusion): Panel {
  const { workspace, kernels, classCount } = program;
  const keys = program.shared(table, () => compileSearch(program, table, exclusion));
  const weights = workspace.floats(TILE).byteOffset;
  const votes = program.panel(classCount);
  program.add(({ rows, tiles }) => {
    votes.values.fill(0, 0, tiles * TILE * classCount);
    kernels.voteByDistance(votes.address, classCount, keys, rows, power, weights);
  });
  return compileLink(program, "share", votes);
}

/** Returns the address of sixteen keys for each record. */
function compileSearch(program: Program, table: Table, exclusion?: Exclusion): number {
  const { workspace, kernels, capacity } = program;
  const input = compileInput(program, table.input);
  const { width } = input;
  const cellCount = table.members.length / table.cellSize;
  const closeness = compileLayer(program, closenessLayer(table.centres, cellCount, 1), input);
  const cells = layOutCells(workspace, table, width, exclusion?.pointGroups);
  const cellTiles = table.cellSize / TILE;
  const cellOf = workspace.allocate(Uint16Array, capacity);
  const queries = workspace.floats(capacity * width).byteOffset;
  const keys = workspace.floats(capacity * TILE).byteOffset;
  const [firstInCell, nextInCell] = [new Int32Array(cellCount), new Int32Array(capacity)];
  program.add(({ first, rows, tiles }) => {
    kernels.writeVotes(cellOf.byteOffset, 1, closeness.address, cellCount, tiles);
    kernels.unpackRows(queries, input.address, rows, width);
    // Records of one cell are searched together, while it is in the cache.
    firstInCell.fill(-1);
    for (let row = 0; row < rows; row++) {
      nextInCell[row] = firstInCell[cellOf[row]];
      firstInCell[cellOf[row]] = row;
    }
    for (let cell = 0; cell < cellCount; cell++) {
      const address = cells.tileAddress(cell * cellTiles);
      for (let row = firstInCell[cell]; row >= 0; row = nextInCell[row]) {
        const group = exclusion ? exclusion.rowGroups[first + row] : NO_GROUP - 1;
        kernels.nearestInLanes(keys + row * TILE * 4, queries + row * width * 4, width, address, cellTiles, group);
      }
    }
  });
  return keys;
}

/** The layout that `nearestInLanes` reads. An empty place is infinitely far. */
function layOutCells(workspace: Workspace, table: Table, width: number, groups?: Int32Array): Panel {
  const { members, points, labels } = table;
  const cells = new Panel(workspace, width + 3, members.length / TILE);
  const tags = new Int32Array(cells.values.buffer, cells.address, cells.values.length);
  for (let place = 0; place < members.length; place++) {
    const point = members[place];
    let at = cells.indexOf(place, 0);
    let norm = point < 0 ? Number.POSITIVE_INFINITY : 0;
    for (let column = 0; column < width; column++, at += TILE) {
      const value = point < 0 ? 0 : points[point * width + column];
      cells.values[at] = -2 * value;
      norm += value * value;
    }
    cells.values[at] = norm;
    tags[at + TILE] = point < 0 ? 0 : labels[point];
    tags[at + 2 * TILE] = groups && point >= 0 ? groups[point] : NO_GROUP;
  }
  return cells;
}
