import type { Features } from "../data/batch.js";
import type { Panel } from "../kernels/panel.js";
import { Workspace, withScratch } from "../kernels/wasm.js";
import { compileCells } from "./cells.js";
import { compileInput } from "./input-map.js";
import { compileKdTree } from "./kd-tree.js";
import { compileKernel } from "./kernel.js";
import { compileLayer, compileLink } from "./layer.js";
import type { LayersModel, Model } from "./models.js";
import { compileNeighbours } from "./neighbours.js";
import { compileOrderedForest } from "./ordered-forest.js";
import { Program } from "./program.js";
import { compileRuleList } from "./rule-list.js";
import { compileTables } from "./tables.js";
import { compileTrees } from "./trees.js";

/** Adds a model's steps to a program, and returns the panel that will hold its class probabilities. */
export function compileModel(program: Program, model: Model): Panel {
  switch (model.shape) {
    case "trees":
      return compileTrees(program, model);
    case "layers":
      return compileLayers(program, model);
    case "kernel":
      return compileKernel(program, model);
    case "neighbours":
      return compileNeighbours(program, model);
    case "cells":
      return compileCells(program, model);
    case "tables":
      return compileTables(program, model);
    case "kd-tree":
      return compileKdTree(program, model);
    case "ordered-forest":
      return compileOrderedForest(program, model);
    case "rules":
      return compileRuleList(program, model);
  }
}

function compileLayers(program: Program, model: LayersModel): Panel {
  const input = compileInput(program, model.input);
  const outputs = model.layers.reduce((below, layer) => compileLayer(program, layer, below), input);
  return compileLink(program, model.link, outputs);
}

/** Class probabilities, rows × classes. */
export function predict(model: Model, features: Features, classCount: number): Float32Array {
  return withScratch((workspace) => {
    const program = new Program(workspace, features.levels, classCount);
    return program.collect(features, compileModel(program, model));
  });
}

/** `predict` for repeated use: the model is compiled once, into memory of its own. */
export function createPredictor(model: Model, classCount: number): (features: Features) => Float32Array {
  let compiled: { program: Program; output: Panel } | undefined;
  return (features) => {
    if (!compiled) {
      const program = new Program(new Workspace(), features.levels, classCount);
      compiled = { program, output: compileModel(program, model) };
    }
    return compiled.program.collect(features, compiled.output);
  };
}
