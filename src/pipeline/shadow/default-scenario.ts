/** Apart from the plan, so that `--help` can name it without loading the noise models. */
export const DEFAULT_SCENARIO = "ncar:0.1";
