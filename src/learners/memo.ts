import type { Dataset } from "../data/batch.js";

const memos = new WeakMap<Dataset, Map<string, unknown>>();

/** Members that are fitted to the same table in one thread share what they derive from it. None may change it. */
export function derived<Result>(data: Dataset, name: string, derive: () => Result): Result {
  const memo = memos.get(data) ?? new Map<string, unknown>();
  memos.set(data, memo);
  if (!memo.has(name)) memo.set(name, derive());
  return memo.get(name) as Result;
}

/** Lets every copy of the part of `whole` that has this name share what is derived, while no copy need be kept. */
export function asPartOf(whole: Dataset, name: string, part: Dataset): Dataset {
  memos.set(
    part,
    derived(whole, name, () => new Map()),
  );
  return part;
}
