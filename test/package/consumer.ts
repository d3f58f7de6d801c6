// A user's strict program. scripts/check-package.sh compiles and runs it against the installed package.
import assert from "node:assert/strict";
import { audit, filter, InputError, inject, load, type Pool, save, sieve, train, type Verdict } from "labelsieve";
import { lastValueFrom, of } from "rxjs";

const trained: Pool = await train("history.csv", { label: "colour" });
await save(trained, "library.pool");
const pool = await load("library.pool");
assert.equal(pool.version, trained.version);

const record = { chlorides: 0.08, colour: "rosé" };
const verdict: Verdict<typeof record> = await lastValueFrom(of(record).pipe(sieve(pool)));
assert.deepEqual([verdict.outcome, verdict.reason, verdict.record.chlorides], ["flagged", "unknown-label", 0.08]);

await inject("history.csv", { label: "colour", noise: "ncar:0.2", out: "noisy.csv" });
assert.ok((await filter("noisy.csv", pool, { out: "filtered.csv" })).flagged > 400);
assert.ok((await audit("history.csv", { label: "colour" })).flagged.length > 40);

// @ts-expect-error A label is required, and the types say so.
void (() => train("history.csv", {}));
await assert.rejects(load("history.csv"), InputError);
