/** What the study's threads can be asked to do. */
export { consensusErrors } from "./cleaning.js";
export { runSplit } from "./split.js";
