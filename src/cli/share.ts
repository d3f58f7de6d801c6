import { InvalidArgumentError } from "commander";

/** Reads an option such as `0.02` or `2%`. */
export function parseShare(text: string): number {
  const share = text.endsWith("%") ? Number(text.slice(0, -1)) / 100 : Number(text);
  if (!(share > 0 && share <= 1)) throw new InvalidArgumentError("Give a share above 0 and up to 1, as 0.02 or 2%.");
  return share;
}
