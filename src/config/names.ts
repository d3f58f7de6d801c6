import type { Description } from "./kinds.js";
import { type Key, SETTINGS } from "./settings.js";

export const KEYS = Object.keys(SETTINGS) as Key[];
export const VARIABLE_PREFIX = "LABELSIEVE_";

export function describe(key: Key): Description {
  return SETTINGS[key];
}

export const SECRET_KEYS = KEYS.filter((key) => describe(key).isSecret);

/** The spelling in flags, the configuration file and messages. */
export function nameOf(key: string): string {
  return key.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
}

export function variableOf(key: string): string {
  return VARIABLE_PREFIX + nameOf(key).replaceAll("-", "_").toUpperCase();
}

export function fileKeyOf(secret: Key): Key {
  return `${secret}File` as Key;
}
