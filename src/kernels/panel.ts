import { TILE, tilesFor, type Workspace } from "./wasm.js";

/** A matrix of records in the kernels' layout: tiles of sixteen, column by column. */
export class Panel {
  readonly values: Float32Array;
  readonly address: number;

  constructor(
    private readonly workspace: Workspace,
    readonly width: number,
    readonly tiles: number,
  ) {
    this.values = workspace.floats(width * tiles * TILE);
    this.address = this.values.byteOffset;
  }

  /** Spare lanes of the last tile are zero. */
  static of(workspace: Workspace, rowMajor: Float32Array, rows: number, width: number): Panel {
    const panel = new Panel(workspace, width, tilesFor(rows));
    panel.write(rowMajor, rows);
    return panel;
  }

  tileAddress(tile: number): number {
    return this.address + tile * this.width * TILE * 4;
  }

  /** The position of a cell in `values`. */
  indexOf(row: number, column: number): number {
    return ((row >> 4) * this.width + column) * TILE + (row & 15);
  }

  write(rowMajor: Float32Array, rows: number): void {
    this.workspace.borrow(({ kernels }) => {
      kernels.packRows(this.address, this.workspace.copy(rowMajor).byteOffset, rows, this.width, this.width);
    });
  }

  /** Copies the first `rows` records out, row-major. */
  read(rows: number, into: Float32Array = new Float32Array(rows * this.width), firstRow = 0): Float32Array {
    this.workspace.borrow(({ kernels }) => {
      const staged = this.workspace.floats(rows * this.width);
      kernels.unpackRows(staged.byteOffset, this.address, rows, this.width);
      into.set(staged, firstRow * this.width);
    });
    return into;
  }
}
