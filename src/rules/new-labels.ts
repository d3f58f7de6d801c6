import { createHash } from "node:crypto";
import { foldValue } from "../data/cells/text.js";

/** Arrivals, each within `PATIENCE` records of the one before, that make an unknown label a new class. */
const ARRIVALS = 5;
const PATIENCE = 2_000;
/** Labels remembered at once. With the cap on a name's length, this bounds the state. */
const CAPACITY = 128;
const NAME_LENGTH = 80;

/** A label, its arrivals, and the record count at its last one. */
export type Sighting = [label: string, arrivals: number, lastSeen: number];

/** Tells a stray unknown label, such as a typo, from a new class that keeps arriving. */
export class NewLabels {
  /** By folded name, since spellings of one label count together. Least recently seen first. */
  private readonly sightings: Map<string, Sighting>;

  constructor(saved: Sighting[] = []) {
    this.sightings = new Map(saved.map((sighting) => [foldValue(sighting[0]), sighting]));
  }

  /** Counts an arrival as record number `now`, and says whether the label has become a new class. */
  arrives(label: string, now: number): boolean {
    const spelling = shortened(label.normalize());
    const key = foldValue(spelling);
    const [name, before, lastSeen] = this.sightings.get(key) ?? [spelling, 0, now];
    const arrivals = before >= ARRIVALS || now - lastSeen <= PATIENCE ? before + 1 : 1;
    this.sightings.delete(key);
    if (this.sightings.size >= CAPACITY) this.forgetOne(now);
    this.sightings.set(key, [name, arrivals, now]);
    return arrivals >= ARRIVALS;
  }

  /** The new classes that are still arriving. */
  classes(now: number): { label: string; records: number }[] {
    return this.save()
      .filter((sighting) => isArrivingClass(sighting, now))
      .map(([label, records]) => ({ label, records }));
  }

  save(): Sighting[] {
    return [...this.sightings.values()];
  }

  /** Strays go first, so that a flood of them cannot push a new class out. */
  private forgetOne(now: number): void {
    const [oldest] = this.sightings.keys();
    for (const [key, sighting] of this.sightings) {
      if (!isArrivingClass(sighting, now)) return void this.sightings.delete(key);
    }
    this.sightings.delete(oldest);
  }
}

function isArrivingClass([, arrivals, lastSeen]: Sighting, now: number): boolean {
  return arrivals >= ARRIVALS && now - lastSeen <= 10 * PATIENCE;
}

/** Passes through UTF-8, as saving does, so that a name is the same after a restart. */
function shortened(label: string): string {
  const digest = label.length > NAME_LENGTH ? `…${createHash("sha256").update(label).digest("hex").slice(0, 8)}` : "";
  return Buffer.from(label.slice(0, NAME_LENGTH)).toString() + digest;
}
