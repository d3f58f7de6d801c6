import type { AuthenticationProviderArgs, Mechanism, SASLOptions } from "kafkajs";
import { readSecret } from "../../config/credentials.js";
import type { Connection } from "../../config/settings.js";
import { messageOf } from "../../core/errors.js";
import { TransientError } from "./errors.js";

const LENGTH_BYTES = 4;

/** Secrets in files are read at each login, so they can be rotated. */
export function saslOptions(connection: Connection): SASLOptions | Mechanism | undefined {
  const { saslMechanism: mechanism, saslUsername: username = "", saslTokenUrl } = connection;
  if (!mechanism) return undefined;
  if (mechanism !== "oauthbearer") {
    return { mechanism, username, password: readSecret(connection, "saslPassword") } as SASLOptions;
  }
  const authenticationProvider = ({ saslAuthenticate }: AuthenticationProviderArgs) => ({
    async authenticate() {
      const token = saslTokenUrl ? await tokenFrom(saslTokenUrl, connection) : readSecret(connection, "saslToken");
      await presentToken(token ?? "", saslAuthenticate);
    },
  });
  return { mechanism, authenticationProvider };
}

/** At the start it is reported. Later it is tried again, since tokens and their endpoints come and go. */
class SASLLoginError extends TransientError {
  override name = "SASLLoginError";
}

/** RFC 7628. A broker refuses a token by answering with a status, which kafkajs's own provider takes for success. */
async function presentToken(token: string, exchange: AuthenticationProviderArgs["saslAuthenticate"]): Promise<void> {
  const message = Buffer.from(`\0\0\0\0n,,\x01auth=Bearer ${token}\x01\x01`);
  message.writeInt32BE(message.length - LENGTH_BYTES);
  const status = await exchange<string>({
    request: { encode: () => message },
    response: { decode: (bytes) => bytes.subarray(LENGTH_BYTES), parse: String },
  });
  if (status) throw new SASLLoginError(`the broker refused the token: ${status}`);
}

interface Grant {
  access_token: string;
  expires_in?: number;
}

/** Each partition has its own connections, and they share one token for half of its life. */
const tokens = new WeakMap<Connection, { value: Promise<string>; renewAt: number }>();

function tokenFrom(url: string, connection: Connection): Promise<string> {
  const held = tokens.get(connection);
  if (held && Date.now() < held.renewAt) return held.value;
  const grant = requestGrant(url, connection);
  const token = { value: grant.then(({ access_token }) => access_token), renewAt: Infinity };
  tokens.set(connection, token);
  grant.then(
    ({ expires_in = 0 }) => Object.assign(token, { renewAt: Date.now() + (expires_in * 1000) / 2 }),
    () => tokens.delete(connection),
  );
  return token.value;
}

/** OAuth's client credentials grant (RFC 6749, section 4.4). */
async function requestGrant(url: string, connection: Connection): Promise<Grant> {
  const client = [connection.saslUsername, readSecret(connection, "saslPassword")];
  const credentials = client.map((part = "") => encodeURIComponent(part)).join(":");
  const body = new URLSearchParams({ grant_type: "client_credentials" });
  if (connection.saslScope) body.set("scope", connection.saslScope);
  const response = await fetch(url, {
    method: "POST",
    headers: { authorization: `Basic ${Buffer.from(credentials).toString("base64")}` },
    body,
    redirect: "error",
    signal: AbortSignal.timeout(connection.requestTimeout),
  }).catch((error) => {
    throw new SASLLoginError(`sasl-token-url did not answer: ${messageOf(error.cause ?? error)}`);
  });
  if (!response.ok) throw new SASLLoginError(`sasl-token-url answered ${response.status}`);
  // A parser's message would quote the answer, which may hold a token.
  const grant = (await response.json().catch(() => undefined)) as Grant | undefined;
  if (typeof grant?.access_token !== "string") throw new SASLLoginError("sasl-token-url gave no access_token");
  return grant;
}
