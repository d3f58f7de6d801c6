import { InvalidArgumentError } from "commander";

/** The parser of an option that counts something. */
export function wholeNumber(least = 1, most = 999_999_999): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}

export const parseThreads = wholeNumber(1, 999);
