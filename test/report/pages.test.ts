import { readFileSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { blobs, saveCsv } from "../support/blobs.js";
import { describeInBrowser } from "../support/browser.js";
import { labelsieve, scratch } from "../support/cli.js";

const path = scratch();
const MARKUP = '"><b>x</b>&lt;';
const CLOSER = "</title></svg></script><u>";

describeInBrowser("the HTML reports", (open) => {
  let audit: { flagged: number };

  beforeAll(() => {
    const rows = blobs([
      [MARKUP, 150],
      [CLOSER, 120],
      ["__proto__", 100],
    ]).map(({ x, y, label }, row) => ({
      [`${MARKUP} x`]: x,
      y,
      id: `${CLOSER}${row}`,
      who: row % 2 ? MARKUP : "red",
      label: row % 13 === 0 ? MARKUP : label,
    }));
    const file = saveCsv(path("<b>&amp;.csv"), rows);
    const roles = ["--label", "label", "--id", "id", "--annotator", "who"];
    audit = JSON.parse(labelsieve(["audit", file, ...roles, "--json", "--report", path("audit.html")]).stdout);
    const second = saveCsv(path("second.csv"), rows.slice(20));
    const small = ["--repeats", 2, "--injections", 1, "--members", "knn,c45,naive-bayes", "--cleaning-folds", 0];
    expect(labelsieve(["experiment", file, second, ...roles, ...small, "--out", path("study")]).status).toBe(0);
  });

  test.each([
    ["audit.html", 1280, 6],
    ["audit.html", 360, 6],
    ["study/report.html", 1280, 9],
    ["study/report.html", 360, 9],
  ])("%s at %i pixels draws its charts within the page, with no error or request", async (file, width, charts) => {
    const { page, problems } = await open(path(file), width);
    expect(await page.locator("figure svg:visible").count()).toBe(charts);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
    expect(await page.locator("main").innerText()).not.toMatch(/NaN|undefined|\[object/);
    expect(problems).toEqual([]);
  });

  test("users' text stays text in headings, tables, tooltips and charts", async () => {
    const { page } = await open(path("audit.html"));
    expect(await page.title()).toBe("Label audit of <b>&amp;.csv");
    expect(await page.locator("td").allTextContents()).toEqual(expect.arrayContaining([MARKUP, CLOSER, "__proto__"]));
    expect(await page.locator("svg text").allTextContents()).toContain(MARKUP);
    expect(await page.locator(`.votes`).evaluateAll((all) => all.map(({ title }) => title).join())).toContain(CLOSER);
    expect(await page.locator("u, :not(.tile) > b").count()).toBe(0);
    const study = (await open(path("study/report.html"))).page;
    expect(await study.locator("td").allTextContents()).toContain("<b>&amp;");
    expect(await study.locator(":not(.tile) > b").count()).toBe(0);
  });

  test("the suspects table has every flagged row, and sorts by number either way", async () => {
    const { page, problems } = await open(path("audit.html"));
    const table = page.locator("section", { hasText: "Suspect rows" }).locator("table");
    const rowNumbers = async () => (await table.locator("td:first-child").allTextContents()).map(Number);
    const ascending = (await rowNumbers()).sort((a, b) => a - b);
    expect(ascending.length).toBeGreaterThan(10);
    expect(ascending).toHaveLength(audit.flagged);
    await table.getByRole("button", { name: "row" }).click();
    expect(await rowNumbers()).toEqual(ascending);
    await table.getByRole("button", { name: "row" }).click();
    expect(await rowNumbers()).toEqual(ascending.toReversed());
    expect(problems).toEqual([]);
  });

  test("an audit with nothing to flag still gives a sound page", async () => {
    const halves = [..."ab"].map((label) => [label, 100]);
    const file = saveCsv(path("noise.csv"), blobs(halves, { gap: 0 }));
    labelsieve(["audit", file, "--label", "label", "--json", "--report", path("noise.html")]);
    const { page, problems } = await open(path("noise.html"));
    expect(await page.locator("main").innerText()).toContain("no skill");
    expect(readFileSync(path("noise.html"), "utf8")).not.toMatch(/"NaN|NaN%|undefined/);
    expect(problems).toEqual([]);
  });
});
