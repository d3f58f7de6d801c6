import type { Learner } from "../learner.js";
import { c45 } from "./c45.js";
import { cn2 } from "./cn2.js";
import { ctree } from "./ctree.js";
import { knn } from "./knn.js";
import { linearSvm } from "./linear-svm.js";
import { mlp } from "./mlp.js";
import { naiveBayes } from "./naive-bayes.js";
import { randomForest } from "./random-forest.js";
import { rbfSvm } from "./rbf-svm.js";
import { ripper } from "./ripper.js";

/** The ten classifiers of the ensemble-filter study. */
export const PAPER_LEARNERS: Learner[] = [
  cn2,
  knn,
  naiveBayes,
  randomForest,
  rbfSvm,
  c45,
  ripper,
  mlp,
  ctree,
  linearSvm,
];
