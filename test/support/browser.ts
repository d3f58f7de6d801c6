import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, describe } from "vitest";
import { hasPrograms } from "./programs.js";

/**
 * A suite whose tests get `open(file, width)`: the file's page, with every request that it has made and every error.
 * Without Chromium the suite is skipped, or fails if CI is set.
 */
export function describeInBrowser(title, define) {
  describe.runIf(hasPrograms("The test of the HTML reports", "chromium"))(title, () => {
    let browser: Awaited<ReturnType<typeof chromium.launch>>;
    beforeAll(async () => {
      const executablePath = process.env.PATH.split(delimiter)
        .map((folder) => join(folder, "chromium"))
        .find(existsSync);
      browser = await chromium.launch({ executablePath });
    });
    afterAll(() => browser.close());
    define(async (file, width = 1280) => {
      const page = await browser.newPage({ viewport: { width, height: 800 }, offline: true });
      const url = pathToFileURL(file).href;
      const problems = [];
      page.on("request", (request) => request.url() !== url && problems.push(`request: ${request.url()}`));
      page.on("console", (message) => problems.push(`console: ${message.text()}`));
      page.on("pageerror", (error) => problems.push(`error: ${error.message}`));
      await page.goto(url);
      return { page, problems };
    });
  });
}
