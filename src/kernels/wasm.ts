import { readFileSync } from "node:fs";

/** The exports of `assembly/index.ts`, where each is described. An address is a workspace array's `byteOffset`. */
export type Kernels = Readonly<Record<string, (...addressesAndSizes: number[]) => number>>;

/** Records in a tile, the unit that kernels work on: see `assembly/lanes.ts`. */
export const TILE = 16;

const PAGE = 65_536;
/** Kernels may read, and ignore, a few lines past the end of an array. */
const OVERRUN = 256;

type WorkspaceArray = Float32Array | Float64Array | Int32Array | Uint32Array | Uint16Array | Int16Array | Uint8Array;
type ArrayKind<Kind> = {
  new (buffer: ArrayBuffer, byteOffset: number, length: number): Kind;
  BYTES_PER_ELEMENT: number;
};

let compiled: WebAssembly.Module | undefined;
let threadScratch: Workspace | undefined;

/** Memory that the kernels can reach. It is of the shared kind because that keeps its arrays valid when it grows. */
export class Workspace {
  readonly kernels: Kernels;
  private readonly memory = new WebAssembly.Memory({ initial: 4, maximum: 65_536, shared: true });
  /** The first page belongs to the module. */
  private top = PAGE;
  private everUsed = PAGE;

  constructor() {
    compiled ??= new WebAssembly.Module(readFileSync(new URL("../../dist/kernels/kernels.wasm", import.meta.url)));
    this.kernels = new WebAssembly.Instance(compiled, { env: { memory: this.memory } }).exports as Kernels;
  }

  /** A zeroed array, aligned to a line and padded to the next. */
  allocate<Kind extends WorkspaceArray>(kind: ArrayKind<Kind>, length: number): Kind {
    const start = this.top;
    this.top += Math.ceil((length * kind.BYTES_PER_ELEMENT) / 64) * 64;
    const missing = this.top + OVERRUN - this.memory.buffer.byteLength;
    if (missing > 0) this.memory.grow(Math.ceil(missing / PAGE) + 16);
    if (start < this.everUsed) new Uint8Array(this.memory.buffer).fill(0, start, Math.min(this.top, this.everUsed));
    this.everUsed = Math.max(this.everUsed, this.top);
    return new kind(this.memory.buffer, start, length);
  }

  floats(length: number): Float32Array {
    return this.allocate(Float32Array, length);
  }

  ints(length: number): Int32Array {
    return this.allocate(Int32Array, length);
  }

  copy<Kind extends WorkspaceArray>(values: Kind): Kind {
    const copied = this.allocate(values.constructor as ArrayKind<Kind>, values.length);
    copied.set(values);
    return copied;
  }

  /** Frees what `work` allocates, so its result must not point into the workspace: `slice()` what you keep. */
  borrow<Result>(work: (workspace: Workspace) => Result): Result {
    const top = this.top;
    try {
      return work(this);
    } finally {
      this.top = top;
    }
  }
}

/** Borrows this thread's own workspace, for the length of a synchronous job. Calls may nest. */
export function withScratch<Result>(work: (workspace: Workspace) => Result): Result {
  threadScratch ??= new Workspace();
  return threadScratch.borrow(work);
}

export function tilesFor(rows: number): number {
  return Math.ceil(rows / TILE);
}
