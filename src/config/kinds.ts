import { z } from "zod";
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

export const descriptions = z.registry<Description>();

/** A kind of value: its parser, and what to say of it. */
interface Kind<Value> extends Omit<Description, "help" | "fallback"> {
  parser: z.ZodType<Value>;
}

function described<Schema extends z.ZodType>(schema: Schema, description: Description): Schema {
  descriptions.add(schema, description);
  return schema;
}

export function required<Value>({ parser, ...kind }: Kind<Value>, help: string): z.ZodType<Value> {
  return described(parser.clone(), { ...kind, help, isRequired: true });
}

/** `fallback` only tells the reader what happens without it. */
export function optional<Value>({ parser, ...kind }: Kind<Value>, help: string, fallback?: string) {
  return described(parser.optional(), { ...kind, help, fallback });
}

export function defaulted<Value>({ parser, ...kind }: Kind<Value>, fallback: string, help: string): z.ZodType<Value> {
  return described(parser.prefault(fallback) as z.ZodType<Value>, { ...kind, help, fallback });
}

/** Any number of values, and none by default. */
export function repeated<Value>({ parser, ...kind }: Kind<Value>, help: string): z.ZodType<Value[]> {
  return described(z.array(parser).default([]), { ...kind, help, separator: ";" });
}

export function text(placeholder: string, accepts = "any text"): Kind<string> {
  return { parser: z.string(), placeholder, accepts };
}

/** Text that `parse` accepts. Its error becomes part of the message. */
export function parsedBy(parse: (text: string) => unknown, placeholder: string, accepts: string): Kind<string> {
  const parser = z.string().superRefine((value, context) => {
    try {
      parse(value);
    } catch (error) {
      context.addIssue({ code: "custom", message: messageOf(error) });
    }
  });
  return { parser, placeholder, accepts };
}

export function oneOf<const Name extends string>(...names: Name[]): Kind<Name> {
  const parser = z.string().toLowerCase().pipe(z.enum(names));
  return { parser, placeholder: "choice", accepts: names.join(", ") };
}

export function whole(least: number, most: number): Kind<number> {
  const parser = z.string().regex(/^\d+$/).transform(Number).pipe(z.number().min(least).max(most));
  return { parser, placeholder: "n", accepts: `a whole number from ${least} to ${most}` };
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
  const bounded = z.number().min(millisecondsOf(least)).max(millisecondsOf(most));
  const accepts = `a duration with its unit (ms, s, m, h), from ${least} to ${most}`;
  return { parser: z.string().transform(millisecondsOf).pipe(bounded), placeholder: "time", accepts };
}

export const share: Kind<number> = {
  parser: z
    .string()
    .regex(/^\d*\.?\d+(e-\d+)? ?%?$/i)
    .transform((value) => Number.parseFloat(value) / (value.endsWith("%") ? 100 : 1))
    .pipe(z.number().max(1)),
  placeholder: "share",
  accepts: "a share from 0 to 1, such as 0.05 or 5%",
};

export const onOff: Kind<boolean> = { parser: z.stringbool(), accepts: "true, false" };

export const file: Kind<string> = { ...text("file", "a file's path"), isPath: true };

export const secret: Kind<string> = { ...text("secret"), isSecret: true };

export const topicName: Kind<string> = {
  parser: z.string().regex(/^(?!\.\.?$)[\w.-]{1,249}$/),
  placeholder: "topic",
  accepts: "up to 249 letters, digits, dots, hyphens and underscores",
};

export const httpUrl: Kind<string> = {
  parser: z.url({ protocol: /^https?$/ }).regex(/^https?:\/\/[^@]*$/i),
  placeholder: "url",
  accepts: "an http:// or https:// address with no user name or password in it",
};

const HOST = /(\[[\da-f:.]+\]|[\w.-]+)/i.source;

export const host: Kind<string> = {
  parser: z.union([z.ipv6(), z.string().regex(/^[\w.-]+$/)]),
  placeholder: "host",
  accepts: "a host name or an IP address",
};

const brokerAddress = z
  .string()
  .regex(new RegExp(`^${HOST}:\\d+$`, "i"))
  .refine((address) => Number(address.split(":").at(-1)) <= 65_535, { abort: true, error: "" });

export const brokerList: Kind<string[]> = {
  parser: z
    .array(z.string())
    .transform((entries) => entries.flatMap((entry) => entry.split(/[\s,]+/)).filter(Boolean))
    .pipe(z.array(brokerAddress).min(1)),
  placeholder: "host:port",
  accepts: "host:port, or several with commas between",
  separator: ",",
};
