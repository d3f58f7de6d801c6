import type { InferenceSession } from "onnxruntime-web";
import protobuf from "protobufjs";
import { quoted } from "../../data/cells/text.js";
import { demand } from "../../learners/mljs/demand.js";
import { FEED_TYPES, type Feed, type OnnxEngine } from "./onnx-engine.js";
import { openSession } from "./onnx-runtime.js";

/** The fields of onnx.proto that say what a classifier's outputs mean. */
const MODEL = protobuf
  .parse(`syntax = "proto2";
    message Model { optional Graph graph = 7; }
    message Graph { repeated Node nodes = 1; repeated Tensor constants = 5; repeated Value outputs = 12; }
    message Node { repeated string inputs = 1; repeated string outputs = 2; optional string operator = 4; repeated Attribute attributes = 5; }
    message Attribute { optional string name = 1; repeated int64 integers = 8; repeated string strings = 9; }
    message Tensor { repeated int32 words = 5; repeated string strings = 6; repeated int64 integers = 7; optional string name = 8; }
    message Value { optional string name = 1; }`)
  .root.lookupType("Model");

interface Listing {
  name: string;
  strings: string[];
  integers: string[];
  words?: number[];
}

interface Graph {
  nodes: { operator: string; inputs: string[]; outputs: string[]; attributes: Listing[] }[];
  constants: Listing[];
  outputs: { name: string }[];
}

/** `takesGaps` is true if the graph has trees or an imputer, which know what to do with NaN. */
export async function readOnnx(file: Uint8Array): Promise<{ engine: OnnxEngine; takesGaps: boolean }> {
  const graph = decodeGraph(file);
  demand(graph !== undefined, "it is neither a whole ONNX model nor the JSON that ml-random-forest or ml-knn saves");
  const labels = labelsOf(graph);
  demand(labels.length > 1, "it lists no classes, so it is not a classifier from skl2onnx or onnxmltools");
  // By default the converters give probabilities as a list of maps, which the runtime cannot hand to JavaScript. Protobuf
  // merges messages that follow each other, so appending one makes the matrix behind those maps an output as well.
  const unzipped = graph.nodes.find(({ operator }) => operator === "ZipMap")?.inputs[0];
  const isHidden = unzipped !== undefined && !graph.outputs.some(({ name }) => name === unzipped);
  const bytes = isHidden
    ? Buffer.concat([file, MODEL.encode({ graph: { outputs: [{ name: unzipped }] } }).finish()])
    : file;
  const { session } = await openSession(bytes);
  const outputs = session.outputMetadata.filter((output) => output.isTensor);
  const scoreOutput = unzipped ?? outputs.find(({ type }) => type.startsWith("float"))?.name;
  demand(scoreOutput !== undefined, "it has no output of probabilities or scores");
  const labelOutput = outputs.find(({ name, type }) => !type.startsWith("float") && name !== "class_labels")?.name;
  const feeds = session.inputMetadata.map(feedOf);
  const [rows] = (session.inputMetadata[0] as InferenceSession.TensorValueMetadata).shape;
  await session.release();
  return {
    engine: {
      kind: "onnx",
      bytes,
      feeds,
      fixedRows: isFixed(rows) ? rows : 0,
      labelOutput,
      scoreOutput,
      labels,
    },
    takesGaps: graph.nodes.some(({ operator }) => /^(TreeEnsemble|Imputer)/.test(operator)),
  };
}

function decodeGraph(file: Uint8Array): Graph | undefined {
  try {
    return MODEL.toObject(MODEL.decode(file), { arrays: true, longs: String }).graph;
  } catch {
    return undefined;
  }
}

/** From the last node that names classes or, in a graph of plain operators, from the list that the label is looked up in. */
function labelsOf({ nodes, constants }: Graph): string[] {
  const named = nodes.flatMap(({ attributes }) => attributes).findLast(({ name }) => name?.startsWith("classlabels_"));
  const lookUp = nodes.findLast(({ operator }) => operator === "ArrayFeatureExtractor");
  const zipped = nodes.some(({ operator }) => operator === "ZipMap");
  const listing = (zipped ? undefined : constants.find(({ name }) => name === lookUp?.inputs[0])) ?? named;
  return listing ? [...listing.strings, ...listing.integers, ...(listing.words ?? []).map(String)] : [];
}

function feedOf(input: InferenceSession.ValueMetadata): Feed {
  const type = FEED_TYPES.find((known) => input.isTensor && input.type === known);
  demand(input.isTensor && type !== undefined, `its input ${quoted(input.name)} is not a tensor of numbers or strings`);
  const [, width = 1, ...more] = input.shape;
  demand(isFixed(width) && more.length === 0, `its input ${quoted(input.name)} is not rows of a fixed width`);
  return { name: input.name, type, width, isMatrix: input.shape.length === 2 };
}

/** The runtime gives a free dimension as its name or, if it has none, as 2³² − 1. */
function isFixed(size: string | number | undefined): size is number {
  return typeof size === "number" && size > 0 && size < 2 ** 31;
}
