import { writeFileSync } from "node:fs";
import { createRandom, randomNormal } from "../../src/core/random.js";

/** Rows in one cloud for each class, `gap` standard deviations apart. `sizes` is a list of [label, rows]. */
export function blobs(sizes, { gap = 5, seed = 1 } = {}) {
  const random = createRandom(seed);
  const near = (centre) => Number((centre + randomNormal(random)).toFixed(4));
  return sizes.flatMap(([label, rows], at) =>
    Array.from({ length: rows }, () => ({ x: near(at * gap), y: near((at % 2) * gap), z: near(0), label })),
  );
}

/** Saves rows as CSV with every cell quoted, and gives the path. */
export function saveCsv(path, rows) {
  const line = (cells) => `${cells.map((cell) => `"${String(cell).replaceAll('"', '""')}"`).join(",")}\n`;
  writeFileSync(path, [Object.keys(rows[0]), ...rows.map(Object.values)].map(line).join(""));
  return path;
}
