import type { SASLOptions } from "kafkajs";
import { readSecret } from "../../config/credentials.js";
import type { Connection } from "../../config/settings.js";

/** Secrets in files are read at each login, so they can be rotated. */
export function saslOptions(connection: Connection): SASLOptions | undefined {
  const { saslMechanism: mechanism, saslUsername: username = "", saslTokenUrl } = connection;
  if (!mechanism) return undefined;
  if (mechanism !== "oauthbearer") {
    return { mechanism, username, password: readSecret(connection, "saslPassword") } as SASLOptions;
  }
  const oauthBearerProvider = async () => ({
    value: saslTokenUrl ? await tokenFrom(saslTokenUrl, connection) : (readSecret(connection, "saslToken") ?? ""),
  });
  return { mechanism, oauthBearerProvider };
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
  });
  if (!response.ok) throw new Error(`sasl-token-url answered ${response.status}`);
  // A parser's message would quote the answer, which may hold a token.
  const grant = (await response.json().catch(() => undefined)) as Grant | undefined;
  if (typeof grant?.access_token !== "string") throw new Error("sasl-token-url gave no access_token");
  return grant;
}
