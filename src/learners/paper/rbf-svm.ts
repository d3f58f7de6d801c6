import { mappedWidth } from "../../shapes/input-map.js";
import type { Learner } from "../learner.js";
import { type Coding, encodeInputs } from "./encoded-inputs.js";
import { withMargins } from "./margins.js";
import { fitRadialSvm } from "./pairwise-svm.js";

/** R's model matrix without an intercept: every category of the first categorical feature, all but one of the others. */
const MODEL_MATRIX: Coding = { numbers: "standardised", dropsFirst: (_, place) => place > 0 };

/**
 * A radial-basis SVM with the defaults of R's e1071: cost 1, gamma = 1 / columns, one class against one.
 * Chang and Lin, "LIBSVM" (2011). Departs in dropping a constant column, which makes the package stop scaling altogether.
 */
export const rbfSvm: Learner = {
  name: "rbf-svm",
  fit(data) {
    const input = encodeInputs(data, MODEL_MATRIX);
    return { model: withMargins(fitRadialSvm(data, input, 1 / Math.max(1, mappedWidth(input))), data.classCount) };
  },
};
