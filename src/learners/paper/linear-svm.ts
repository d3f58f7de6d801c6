import type { Learner } from "../learner.js";
import { type Coding, encodeInputs } from "./encoded-inputs.js";
import { withMargins } from "./margins.js";
import { fitLinearSvm } from "./pairwise-svm.js";

const WEKA_CODING: Coding = { numbers: "unit-range", dropsFirst: (categories) => categories === 2 };

/**
 * A linear SVM with the defaults of Weka's SMO: cost 1, numbers scaled to [0, 1], one class against one.
 * Platt, "Fast training of support vector machines using sequential minimal optimization" (1998). It solves the same
 * problem to the same tolerance, but picks its pairs of rows as LIBSVM does.
 */
export const linearSvm: Learner = {
  name: "linear-svm",
  fit: (data) => ({ model: withMargins(fitLinearSvm(data, encodeInputs(data, WEKA_CODING)), data.classCount) }),
};
