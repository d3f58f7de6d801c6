import type { Chunk } from "../data/table.js";
import type { SourceBatch } from "../pipeline/batches.js";
import type { Lane } from "../pipeline/lane.js";

/** Rows of a table, or objects in memory, on their way through the pipeline. */
export interface ChunkBatch extends SourceBatch {
  chunk: Chunk;
}

/** A row's position is its number, from 0. */
export function chunkBatch(chunk: Chunk, lane: Lane): Omit<ChunkBatch, "ack"> {
  const positions = new Float64Array(chunk.rows);
  for (let row = 0; row < chunk.rows; row++) positions[row] = chunk.first + row;
  return { lane, chunk, positions, decode: (encoder) => encoder.encodeChunk(chunk) };
}
