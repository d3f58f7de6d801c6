import { Counter, Gauge, Registry } from "prom-client";
import type { ReviewSummary } from "../pipeline/review/ledger.js";

/** A review's figures as metrics. Precision and recall have no series until they can be measured. */
export function reviewRegistry(summary: ReviewSummary): Registry {
  const registry = new Registry();
  const registers = [registry];
  const reviewed = new Counter({
    name: "labelsieve_reviewed_total",
    help: "Records on the reviewed topic, by their outcome and by what the reviewer said of their label.",
    labelNames: ["outcome", "label"],
    registers,
  });
  for (const outcome of ["flagged", "passed"] as const) {
    reviewed.inc({ outcome, label: "wrong" }, summary[outcome].wrong);
    reviewed.inc({ outcome, label: "right" }, summary[outcome].reviewed - summary[outcome].wrong);
  }
  const answers = new Counter({
    name: "labelsieve_review_answers_total",
    help: "Answers read, by what became of them. All are read again at each start.",
    labelNames: ["result"],
    registers,
  });
  for (const [result, count] of Object.entries(summary.answers)) answers.inc({ result }, count);
  for (const figure of ["precision", "recall"] as const) {
    const gauge = new Gauge({
      name: `labelsieve_review_${figure}`,
      help: `The ${figure} measured by review: the estimate, and the low and high ends of its 95% interval.`,
      labelNames: ["bound"],
      registers,
    });
    for (const [bound, value] of Object.entries(summary[figure] ?? {})) gauge.set({ bound }, value);
  }
  return registry;
}
