/** Computes each costly fact once. */
export class Memo {
  private readonly facts = new Map<string, unknown>();

  remember<Fact>(key: string, compute: () => Fact): Fact {
    if (!this.facts.has(key)) this.facts.set(key, compute());
    return this.facts.get(key) as Fact;
  }
}
