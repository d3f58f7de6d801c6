import type { InferenceSession, Tensor } from "onnxruntime-web";
import { argmax, sum } from "../../core/arrays.js";
import { InputError, messageOf } from "../../core/errors.js";
import type { Run } from "./model.js";
import type { Feed, OnnxEngine } from "./onnx-engine.js";

/** Bounds the memory of graphs, such as neighbour searches, that hold a value for each row and stored point. */
const MOST_ROWS = 1024;
/** Calls are padded to a multiple of this, since the runtime's arithmetic on a lone row differs in the last bits. */
const ROW_STEP = 4;

/** The WebAssembly build: it installs anywhere without a download script, and gives the same bits on every processor. */
type Runtime = typeof import("onnxruntime-web");

/** A session lives in the runtime's own memory, which a service that reloads its pool would otherwise fill. */
const sessions = new FinalizationRegistry<InferenceSession>((session) => session.release());

export async function openSession(bytes: Uint8Array): Promise<{ runtime: Runtime; session: InferenceSession }> {
  const runtime = await import("onnxruntime-web").catch((error) => {
    throw new InputError(
      error.code === "ERR_MODULE_NOT_FOUND"
        ? "An ONNX member needs ONNX Runtime, which is optional. Install it beside labelsieve: npm install onnxruntime-web"
        : `An ONNX member needs ONNX Runtime, which did not load: ${messageOf(error)}`,
    );
  });
  runtime.env.wasm.numThreads = 1;
  runtime.env.logLevel = "fatal";
  const options = { logSeverityLevel: 4 as const };
  const session = await runtime.InferenceSession.create(bytes, options).catch((error) => {
    throw new InputError(`ONNX Runtime refuses it: ${messageOf(error)}`);
  });
  return { runtime, session };
}

export async function runOnnx(engine: OnnxEngine): Promise<Run> {
  const { runtime, session } = await openSession(engine.bytes);
  const { feeds, labelOutput, scoreOutput, labels } = engine;
  const width = sum(feeds.map((feed) => feed.width));
  const places = new Map(labels.map((label, place) => [label, place]));
  const step = engine.fixedRows || MOST_ROWS;
  const run: Run = async (inputs, rows) => {
    const chances = new Float32Array(rows * labels.length);
    for (let first = 0; first < rows; first += step) {
      const count = Math.min(step, rows - first);
      const padded = engine.fixedRows || Math.ceil(count / ROW_STEP) * ROW_STEP;
      const tensors = tensorsOf(runtime, feeds, inputs.subarray(first * width, (first + count) * width), count, padded);
      const outputs = await session.run(tensors, labelOutput ? [scoreOutput, labelOutput] : [scoreOutput]);
      const scores = outputs[scoreOutput].data as Float32Array;
      const hasChances = scores.length === padded * labels.length;
      const predicted = labelOutput ? outputs[labelOutput].data : undefined;
      for (let row = 0; row < count; row++) {
        const own = chances.subarray((first + row) * labels.length, (first + row + 1) * labels.length);
        if (hasChances) own.set(scores.subarray(row * labels.length, (row + 1) * labels.length));
        settle(own, places.get(String(predicted?.[row])) ?? argmax(own));
      }
    }
    return chances;
  };
  sessions.register(run, session);
  return run;
}

/** Makes `winner`, the model's own prediction, the likeliest. Scores that are not probabilities give it everything. */
function settle(scores: Float32Array, winner: number): void {
  const areChances = Math.abs(sum(scores) - 1) < 1e-3 && scores.every((score) => score >= -1e-6);
  for (let place = 0; place < scores.length; place++) scores[place] = areChances ? Math.max(0, scores[place]) : 0;
  const top = argmax(scores);
  if (!areChances) scores[winner] = 1;
  else if (top !== winner) scores[winner] = scores[top] + 1e-4;
}

/** Rows past `count` repeat the last. */
function tensorsOf(
  runtime: Runtime,
  feeds: Feed[],
  inputs: Float64Array,
  count: number,
  padded: number,
): Record<string, Tensor> {
  const stride = inputs.length / count;
  let start = 0;
  return Object.fromEntries(
    feeds.map((feed) => {
      const values = new Float64Array(padded * feed.width);
      for (let row = 0, to = 0; row < padded; row++) {
        const from = Math.min(row, count - 1) * stride + start;
        for (let column = 0; column < feed.width; column++) values[to++] = inputs[from + column];
      }
      start += feed.width;
      return [
        feed.name,
        new runtime.Tensor(feed.type, typed(feed, values), feed.isMatrix ? [padded, feed.width] : [padded]),
      ];
    }),
  );
}

function typed({ type, width, levels }: Feed, values: Float64Array): Tensor.DataType {
  switch (type) {
    case "float32":
      return new Float32Array(values);
    case "float64":
      return values;
    case "int64":
      return BigInt64Array.from(values, (value) => BigInt(Math.trunc(value)));
    case "int32":
      return new Int32Array(values);
    case "bool":
      return Uint8Array.from(values, (value) => +(value !== 0));
    case "string":
      return Array.from(values, (code, at) => levels?.[at % width][code] ?? "");
  }
}
