import { basename } from "node:path";
import type { Audit } from "../../audit/audit.js";
import type { AuditSummary } from "../../audit/summary.js";
import { mostSuspect, readCells, type Suspect } from "../../audit/suspects.js";
import {
  annotatorGrid,
  annotatorName,
  classGrid,
  conflictGrid,
  confusionGrid,
  describeConflicts,
  suspectGrid,
  votesAgainstLabel,
} from "../audit-tables.js";
import { counted, type Grid, NO_FIGURE, percent, shortened, whole } from "../numbers.js";
import { confusionChart, errorRateChart, memberChart, positionChart, scoreChart, voteChart } from "./audit-charts.js";
import { disclosure, notices, page, panels, section, type TableCell, table, tiles } from "./components.js";
import { type Content, html } from "./markup.js";

/** These bound the page, so that it opens as quickly for a million rows as for a thousand. */
const SUSPECTS_SHOWN = 500;
const FEATURES_SHOWN = 15;
const LINES_SHOWN = 1_000;
const LONGEST_VOTE = 40;

/** The audit as one self-contained HTML page. It shows cells of the suspect rows, so guard it like the data. */
export async function auditPage(audit: Audit): Promise<string> {
  const { summary } = audit;
  const classes = summary.classes.map((part) => ({ ...part, name: part.label }));
  const annotators = (summary.annotators ?? []).map((part) => ({ ...part, name: annotatorName(part.name) }));
  return page(
    `Label audit of ${basename(audit.table.name)}`,
    `Each label in the column "${summary.label}" was judged by models that never saw its row, under the rule ${summary.rule}.`,
    headline(summary),
    notices(summary.notices),
    panels(
      errorRateChart("By class", "with most flags", classes),
      confusionChart(summary),
      scoreChart(audit),
      positionChart(audit),
      voteChart(audit),
      errorRateChart("By annotator", "highest", annotators) ?? memberChart(summary),
    ),
    await suspectsSection(audit),
    gridSection("Classes", "A class's estimate is the sum of its rows' scores, whatever the rule.", classGrid(summary)),
    summary.confusions.length > 0 && disclosure("Every confusion", boundedTable(confusionGrid(summary))),
    gridSection("Annotators", "An annotator who was given harder rows will look worse.", annotatorGrid(summary)),
    gridSection(
      "Conflicting duplicates",
      `${describeConflicts(summary.conflicts)}. The largest:`,
      conflictGrid(summary.conflicts),
    ),
    gridSection("The pool", `Together the members agree with ${percent(summary.accuracy)} of the labels.`, [
      ["member", "held-out accuracy"],
      summary.members.map(({ name, accuracy }) => [name, percent(accuracy)]),
    ]),
  );
}

function headline({ rows, passed, flagged, unjudged, rejected, estimatedWrong, hasSkill }: AuditSummary): Content {
  return tiles([
    hasSkill
      ? [percent(estimatedWrong / (passed + flagged)), `look wrong: about ${counted(estimatedWrong, "label")}`]
      : [NO_FIGURE, "no estimate: the pool has no skill"],
    [whole(flagged), `flagged, of ${counted(rows, "row")}`],
    [whole(passed), "passed"],
    [whole(unjudged), `unjudged, and ${whole(rejected)} rejected`],
  ]);
}

function gridSection(title: string, lead: string, grid: Grid): Content {
  return grid[1].length > 0 && section(title, lead, boundedTable(grid));
}

function boundedTable([head, rows]: Grid): Content {
  return [
    table(head, rows.slice(0, LINES_SHOWN)),
    rows.length > LINES_SHOWN && html`<p>The first ${whole(LINES_SHOWN)} of ${whole(rows.length)}; --json has all.</p>`,
  ];
}

async function suspectsSection(audit: Audit): Promise<Content> {
  const { summary, training } = audit;
  const suspects = await mostSuspect(audit, SUSPECTS_SHOWN);
  if (suspects.length === 0) return section("Suspect rows", "No row was flagged.");
  const features = training.encoding.columns.slice(0, FEATURES_SHOWN).map(({ name }) => name);
  const cells = await readCells(
    audit.table,
    suspects.map(({ row }) => row - 1),
    features,
  );
  const [head, rows] = suspectGrid(suspects);
  const extent =
    suspects.length < summary.flagged
      ? `The ${suspects.length} most suspect of ${whole(summary.flagged)} flagged rows.`
      : "Every flagged row.";
  return section(
    "Suspect rows",
    `${extent} Click a heading to sort. Each dot is a member; point at the dots to read the votes.`,
    table(
      [...head, ...features],
      rows.map((row, at) => [...row.slice(0, -1), votesCell(suspects[at], summary), ...cells[at]]),
    ),
  );
}

function votesCell(suspect: Suspect, { members }: AuditSummary): TableCell {
  const { votes } = suspect;
  const spelt = votes.map((vote, member) => `${members[member].name}: ${shortened(vote, LONGEST_VOTE)}`).join("\n");
  const against = votesAgainstLabel(suspect);
  const dots = html`<span class="against">${"●".repeat(against)}</span>${"○".repeat(votes.length - against)}`;
  return { content: html`<span class="votes" title="${spelt}">${dots} ${against}</span>`, order: against };
}
