/** Does the work at the first call with each argument, and gives the same result at later ones. */
export function once<Result, Key = void>(work: (key: Key) => Result): (key: Key) => Result {
  const results = new Map<Key, Result>();
  return (key) => {
    if (!results.has(key)) results.set(key, work(key));
    return results.get(key) as Result;
  };
}
