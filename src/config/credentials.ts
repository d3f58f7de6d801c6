import { type ConnectionOptions, createSecureContext } from "node:tls";
import { InputError, messageOf } from "../core/errors.js";
import { nameOf } from "./names.js";
import type { ConnectionSettings } from "./settings.js";
import { readTextFile } from "./sources.js";

type SecretKey = "tlsKeyPassword" | "saslPassword" | "saslToken" | "registryPassword" | "registryToken";

/** The secret as it is now: its file is read at each call, so a rotated token is picked up. */
export function readSecret(settings: Partial<ConnectionSettings>, key: SecretKey): string | undefined {
  const path = settings[`${key}File`];
  if (path === undefined) return settings[key];
  const secret = readTextFile(path, `${nameOf(key)}-file`).replace(/[\r\n]+$/, "");
  if (!secret) throw new InputError(`${nameOf(key)}-file: ${JSON.stringify(path)} is empty.`);
  return secret;
}

/** Node takes anything as a list of authorities, and then trusts none. */
export function readPem(path: string | undefined, setting: string): string | undefined {
  if (path === undefined) return undefined;
  const pem = readTextFile(path, setting);
  if (!pem.includes("-----BEGIN ")) throw new InputError(`${setting}: ${JSON.stringify(path)} is not a PEM file.`);
  return pem;
}

/** For `tls.connect` to the brokers, or false for plain text. */
export function tlsOptions(settings: ConnectionSettings): ConnectionOptions | false {
  if (!settings.tls) return false;
  const options = {
    ca: readPem(settings.tlsCa, "tls-ca"),
    cert: readPem(settings.tlsCert, "tls-cert"),
    key: readPem(settings.tlsKey, "tls-key"),
    passphrase: settings.tlsKeyPassword,
  };
  try {
    createSecureContext(options);
  } catch (error) {
    throw new InputError(`tls-cert, tls-key and tls-key-password do not fit together: ${messageOf(error)}.`);
  }
  return options;
}
