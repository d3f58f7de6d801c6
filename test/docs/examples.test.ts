import { execFile } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { beforeAll, describe, expect, test } from "vitest";
import { ENTRY, labelsieve, scratch } from "../support/cli.js";
import { ROOT } from "../support/paths.js";

// Runs the manual's ```sh and ```ts blocks: a page's in order, in a folder that holds what `demo --save` writes.
// A block that follows `<!-- not run: REASON -->` only has its commands and options checked against --help.

const PAGES = [
  "README.md",
  ...readdirSync(join(ROOT, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const path = scratch();
const run = promisify(execFile);

function blocksOf(page) {
  const pattern = /(<!-- not run: .+ -->\s*)?^ *```(\w*)\n([\s\S]*?)^ *```$/gm;
  return [...readFileSync(join(ROOT, page), "utf8").matchAll(pattern)]
    .map(([, skip, language, code]) => ({ isRun: !skip, language, code }))
    .filter(({ language }) => ["sh", "bash", "ts"].includes(language));
}

const helps = new Map();
function helpOf(command) {
  if (!helps.has(command)) helps.set(command, labelsieve([command, "--help"]).stdout);
  return helps.get(command);
}

async function runIn(cwd, program, args, code) {
  const env = { ...process.env, PATH: `${path("bin")}${delimiter}${process.env.PATH}` };
  const running = run(program, args, { cwd, env, maxBuffer: 2 ** 28 });
  running.child.stdin.end();
  await running.catch(({ stdout, stderr }) => expect.fail(`${code}\n${stdout.slice(-1000)}${stderr}`));
}

beforeAll(() => {
  expect(labelsieve(["demo", "--save", path("demo")]).status).toBe(0);
  mkdirSync(path("bin"));
  writeFileSync(path("bin", "labelsieve"), `#!/bin/sh\nexec "${process.execPath}" "${ENTRY}" "$@"\n`, { mode: 0o755 });
  mkdirSync(path("node_modules"));
  symlinkSync(ROOT, path("node_modules", "labelsieve"));
  for (const name of ["rxjs", "@types"]) symlinkSync(join(ROOT, "node_modules", name), path("node_modules", name));
  writeFileSync(path("package.json"), '{ "type": "module" }');
});

describe.each(PAGES)("%s", (page) => {
  const blocks = blocksOf(page);

  test("its links lead to files that exist", () => {
    const links = [...readFileSync(join(ROOT, page), "utf8").matchAll(/\]\((?!https?:|#)([^)#]+)/g)];
    expect(links.map(([, link]) => link).filter((link) => !existsSync(join(ROOT, dirname(page), link)))).toEqual([]);
  });

  if (blocks.some(({ isRun }) => isRun)) {
    test("its examples run", async () => {
      const folder = path(page.replaceAll("/", "-"));
      cpSync(path("demo"), folder, { recursive: true });
      for (const { language, code } of blocks.filter(({ isRun }) => isRun)) {
        if (language === "ts") {
          writeFileSync(join(folder, "example.ts"), code);
          const flags = ["--strict", "--module", "nodenext", "--target", "es2022", "--types", "node", "--skipLibCheck"];
          await runIn(folder, join(ROOT, "node_modules/.bin/tsc"), [...flags, "example.ts"], code);
          await runIn(folder, process.execPath, ["example.js"], code);
        } else {
          await runIn(folder, "bash", ["-euo", "pipefail", "-c", code], code);
        }
      }
    });
  }

  const calls = blocks
    .filter(({ isRun, language }) => !isRun && language !== "ts")
    .flatMap(({ code }) => [
      ...code.replaceAll("\\\n", " ").matchAll(/(?:^|[|;&] *|npx |=\S+ )labelsieve ([a-z]+)([^|;&#\n]*)/gm),
    ]);
  if (calls.length > 0) {
    test("the commands that are not run exist, with their options", () => {
      for (const [call, command, rest] of calls) {
        expect(helpOf(command), call).toContain(`Usage: labelsieve ${command}`);
        for (const [option] of rest.matchAll(/(?<= )--[a-z-]+/g)) {
          if (option !== "--help") expect(helpOf(command), call).toMatch(new RegExp(`  ${option}[ \n]`));
        }
      }
    });
  }
});
