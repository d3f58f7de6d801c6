// Times every noise model on generated data: tsx bench/noise/models.ts [ROWS] [WIDTH] [CLASSES] [ALIAS PATTERN]

import { takeDataset } from "../../src/data/batch.js";
import { listNoises } from "../../src/noise/describe.js";
import { fitStreamNoise } from "../../src/noise/stream.js";
import { sampleReference } from "../../src/pool/reference.js";
import { formatTable } from "../../src/report/terminal.js";
import { blobs, corrupt, offsets, recordsOf, specFor } from "../../test/noise/support.js";
import { startCpuClock } from "../common/timing.js";

const [rows = 50_000, width = 20, classes = 3] = process.argv.slice(2).map(Number);
const wanted = new RegExp(process.argv[5] ?? "");
const BATCH = 1_000;
const STREAM_SECONDS = 0.1;

function cpuSeconds(work: () => void): number {
  const elapsed = startCpuClock();
  work();
  return elapsed() / 1e6;
}

const table = blobs(Array(classes).fill(Math.ceil(rows / classes)), width, "bench");
const data = table.reference;
const reference = sampleReference(data, 1);
const identities = offsets(BATCH);
const records = recordsOf(takeDataset(data, identities));

const lines = listNoises()
  .filter(({ alias }) => wanted.test(alias))
  .filter(
    ({ id, parameters }) => id !== "observed" && (classes === 3 || !parameters.some(({ name }) => name === "matrix")),
  )
  .map((model) => {
    const spec = specFor(model, 0.1);
    // Copies, so that no model profits from what another has fitted.
    const batch = cpuSeconds(() => corrupt("batch", spec, { ...table, reference: { ...data } }, 1));
    let apply = () => {};
    const fit = cpuSeconds(() => {
      const noise = fitStreamNoise(spec, { ...table, reference }, 1);
      apply = () => noise.apply(records, identities, 0);
    });
    const repeat = (times: number) => cpuSeconds(() => Array.from({ length: times }).forEach(apply));
    let times = 1;
    while (repeat(times) < STREAM_SECONDS) times *= 2;
    return [model.alias, batch.toFixed(2), fit.toFixed(2), ((repeat(times) / times / BATCH) * 1e9).toFixed(0)];
  });

console.log(`${data.rows} rows, ${width} features, ${classes} classes, level 0.1; CPU time`);
console.log(formatTable(["model", "batch, s", "stream fit, s", "stream, ns a record"], lines));
