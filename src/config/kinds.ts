import type { z as zod } from "zod";
import { messageOf } from "../core/errors.js";

/** What flags, messages and the reference page say of a setting. Every value arrives as text, whatever its source. */
export interface Description {
  help: string;
  /** Completes "It accepts …". */
  accepts: string;
  /** Names the value in `--help`. A setting without one is a switch. */
  placeholder?: string;
  /** The default as a user would write it. */
  fallback?: string;
  isRequired?: boolean;
  /** Never taken from a flag or the configuration file, and never shown. */
  isSecret?: boolean;
  /** In the configuration file, relative to that file. */
  isPath?: boolean;
  /** A list: a repeated flag, a YAML sequence, or one environment variable split at this character. */
  separator?: string;
}

/** Zod is handed in, so that `--help` can list the settings without the wait for it. */
type Parser<Schema extends zod.ZodType> = (z: typeof zod) => Schema;

export interface Setting<Schema extends zod.ZodType = zod.ZodType> extends Description {
  parser: Parser<Schema>;
}

/** The values of a group of settings, once parsed. */
export type ValuesOf<Group extends Record<string, Setting>> = zod.output<
  zod.ZodObject<{ [Key in keyof Group]: ReturnType<Group[Key]["parser"]> }>
>;

/** A kind of value: its parser, and what to say of it. */
type Kind<Value> = Omit<Setting<zod.ZodType<Value>>, "help" | "fallback">;

export function required<Value>(kind: Kind<Value>, help: string): Setting<zod.ZodType<Value>> {
  return { ...kind, help, isRequired: true };
}

/** `fallback` only tells the reader what happens without it. */
export function optional<Value>(
  kind: Kind<Value>,
  help: string,
  fallback?: string,
): Setting<zod.ZodOptional<zod.ZodType<Value>>> {
  return { ...kind, parser: (z) => kind.parser(z).optional(), help, fallback };
}

export function defaulted<Value>(kind: Kind<Value>, fallback: string, help: string): Setting<zod.ZodType<Value>> {
  return { ...kind, parser: (z) => kind.parser(z).prefault(fallback) as zod.ZodType<Value>, help, fallback };
}

/** Any number of values, and none by default. */
export function repeated<Value>(kind: Kind<Value>, help: string): Setting<zod.ZodType<Value[]>> {
  return { ...kind, parser: (z) => z.array(kind.parser(z)).default([]), help, separator: ";" };
}

export function text(placeholder: string, accepts = "any text"): Kind<string> {
  return { parser: (z) => z.string(), placeholder, accepts };
}

/** Text that `parse` accepts. Its error becomes part of the message. */
export function parsedBy(parse: (text: string) => unknown, placeholder: string, accepts: string): Kind<string> {
  const check = (value: string, context: zod.RefinementCtx) => {
    try {
      parse(value);
    } catch (error) {
      context.addIssue({ code: "custom", message: messageOf(error) });
    }
  };
  return { parser: (z) => z.string().superRefine(check), placeholder, accepts };
}

export function oneOf<const Name extends string>(...names: Name[]): Kind<Name> {
  return {
    parser: (z) => z.string().toLowerCase().pipe(z.enum(names)),
    placeholder: "choice",
    accepts: names.join(", "),
  };
}

export function whole(least: number, most: number): Kind<number> {
  return {
    parser: (z) => z.string().regex(/^\d+$/).transform(Number).pipe(z.number().min(least).max(most)),
    placeholder: "n",
    accepts: `a whole number from ${least} to ${most}`,
  };
}

const MILLISECONDS: Record<string, number> = { ms: 1, s: 1_000, m: 60_000, h: 3_600_000 };
const DURATION = /^(\d+(?:\.\d+)?) ?(ms|s|m|h)$/;

/** A bare number is refused, but for 0: Kafka's own settings count milliseconds, and most others seconds. */
function millisecondsOf(duration: string): number {
  const [, amount, unit] = DURATION.exec(duration) ?? [];
  return duration === "0" ? 0 : Math.round(Number(amount) * MILLISECONDS[unit]);
}

/** Gives milliseconds. */
export function duration(least: string, most: string): Kind<number> {
  const [low, high] = [least, most].map(millisecondsOf);
  const accepts = `a duration with its unit (ms, s, m, h), from ${least} to ${most}`;
  return {
    parser: (z) => z.string().transform(millisecondsOf).pipe(z.number().min(low).max(high)),
    placeholder: "time",
    accepts,
  };
}

export const share: Kind<number> = {
  parser: (z) =>
    z
      .string()
      .regex(/^\d*\.?\d+(e-\d+)? ?%?$/i)
      .transform((value) => Number.parseFloat(value) / (value.endsWith("%") ? 100 : 1))
      .pipe(z.number().max(1)),
  placeholder: "share",
  accepts: "a share from 0 to 1, such as 0.05 or 5%",
};

export const onOff: Kind<boolean> = { parser: (z) => z.stringbool(), accepts: "true, false" };

export const file: Kind<string> = { ...text("file", "a file's path"), isPath: true };

export const secret: Kind<string> = { ...text("secret"), isSecret: true };

export const topicName: Kind<string> = {
  parser: (z) => z.string().regex(/^(?!\.\.?$)[\w.-]{1,249}$/),
  placeholder: "topic",
  accepts: "up to 249 letters, digits, dots, hyphens and underscores",
};

export const httpUrl: Kind<string> = {
  parser: (z) => z.url({ protocol: /^https?$/ }).regex(/^https?:\/\/[^@]*$/i),
  placeholder: "url",
  accepts: "an http:// or https:// address with no user name or password in it",
};

const HOST = /(\[[\da-f:.]+\]|[\w.-]+)/i.source;

export const host: Kind<string> = {
  parser: (z) => z.union([z.ipv6(), z.string().regex(/^[\w.-]+$/)]),
  placeholder: "host",
  accepts: "a host name or an IP address",
};

const brokerAddress: Parser<zod.ZodString> = (z) =>
  z
    .string()
    .regex(new RegExp(`^${HOST}:\\d+$`, "i"))
    .refine((address) => Number(address.split(":").at(-1)) <= 65_535, { abort: true, error: "" });

export const brokerList: Kind<string[]> = {
  parser: (z) =>
    z
      .array(z.string())
      .transform((entries) => entries.flatMap((entry) => entry.split(/[\s,]+/)).filter(Boolean))
      .pipe(z.array(brokerAddress(z)).min(1)),
  placeholder: "host:port",
  accepts: "host:port, or several with commas between",
  separator: ",",
};
