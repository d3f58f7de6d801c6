import type { Type } from "avsc";
import { DAY } from "../../../data/cells/dates.js";
import { uuidText } from "../framing.js";
import { declarationOf } from "./schema.js";

/** Between a logical type's stored value and the text that a table would hold. */
interface Conversion<Stored> {
  /** Undefined where there is no such text, as for the largest long used as "never". */
  toText(stored: Stored): string | undefined;
  /** Undefined where the text is not of this type. */
  fromText(text: string): Stored | undefined;
}

const LAST_MILLISECOND = 8.64e15;
const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d)?)(?:\.(\d+))?)?(Z|[+-]\d\d:\d\d)?$/;

function isoText(milliseconds: number): string | undefined {
  return Math.abs(milliseconds) <= LAST_MILLISECOND ? new Date(milliseconds).toISOString() : undefined;
}

/** `digits` is the number of decimals that a second has. A time with no zone is taken as UTC. */
function timestamp(digits: number, zone: "Z" | ""): Conversion<bigint> {
  const perSecond = 10n ** BigInt(digits);
  return {
    toText(stored) {
      const fraction = ((stored % perSecond) + perSecond) % perSecond;
      const seconds = isoText(Number((stored - fraction) / perSecond) * 1000)?.slice(0, -4);
      return seconds && seconds + String(fraction).padStart(digits, "0") + zone;
    },
    fromText(text) {
      const [, day, time = "00:00", fraction = "", offset = "Z"] = ISO_TIME.exec(text) ?? [];
      const milliseconds = Date.parse(`${day}T${time}${offset}`);
      if (!day || Number.isNaN(milliseconds)) return undefined;
      return BigInt(milliseconds / 1000) * perSecond + BigInt(fraction.padEnd(digits, "0").slice(0, digits));
    },
  };
}

const WHOLE_NUMBER_TYPES = new Map<string | undefined, Conversion<bigint>>([
  [
    "date",
    {
      toText: (days) => isoText(Number(days) * DAY)?.split("T")[0],
      fromText: (text) =>
        /^\d{4}-\d\d-\d\d$/.test(text) && isoText(Date.parse(text)) ? BigInt(Date.parse(text) / DAY) : undefined,
    },
  ],
  ["timestamp-millis", timestamp(3, "Z")],
  ["timestamp-micros", timestamp(6, "Z")],
  ["timestamp-nanos", timestamp(9, "Z")],
  ["local-timestamp-millis", timestamp(3, "")],
  ["local-timestamp-micros", timestamp(6, "")],
  ["local-timestamp-nanos", timestamp(9, "")],
]);

/** For an int or a long. */
export function wholeNumberConversion(type: Type): Conversion<bigint> | undefined {
  return WHOLE_NUMBER_TYPES.get(declarationOf(type).logicalType);
}

/** Printing a bigint takes more than linear time, and no real decimal is longer than this. */
const LONGEST_DECIMAL = 128;

/** Big-endian two's complement, unscaled. */
function decimal(scale: number, size: number | undefined): Conversion<Buffer> {
  return {
    toText(stored) {
      if (stored.length > LONGEST_DECIMAL) return undefined;
      const unscaled = BigInt.asIntN(8 * stored.length, BigInt(`0x0${stored.toString("hex")}`));
      const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, "0");
      return (unscaled < 0n ? "-" : "") + (scale > 0 ? `${digits.slice(0, -scale)}.${digits.slice(-scale)}` : digits);
    },
    fromText(text) {
      const [, whole, fraction = ""] = /^(-?\d+)(?:\.(\d*?)0*)?$/.exec(text) ?? [];
      if (!whole || fraction.length > scale) return undefined;
      const unscaled = BigInt(whole + fraction.padEnd(scale, "0"));
      const length = size ?? ((unscaled < 0n ? ~unscaled : unscaled).toString(2).length >> 3) + 1;
      if (BigInt.asIntN(8 * length, unscaled) !== unscaled) return undefined;
      return Buffer.from(
        BigInt.asUintN(8 * length, unscaled)
          .toString(16)
          .padStart(2 * length, "0"),
        "hex",
      );
    },
  };
}

const UUID: Conversion<Buffer> = { toText: uuidText, fromText: (text) => Buffer.from(text.replaceAll("-", ""), "hex") };

const BASE64: Conversion<Buffer> = {
  toText: (stored) => stored.toString("base64"),
  fromText: (text) =>
    Buffer.from(text, "base64").toString("base64") === text ? Buffer.from(text, "base64") : undefined,
};

/** For bytes or a fixed. Plain bytes are base64 in a table. */
export function bytesConversion(type: Type): Conversion<Buffer> {
  const { logicalType, scale = 0 } = declarationOf(type);
  const { size } = type as { size?: number };
  const isSoundScale = Number.isInteger(scale) && scale >= 0 && scale <= 3 * LONGEST_DECIMAL;
  if (logicalType === "decimal" && isSoundScale) return decimal(scale, size);
  return logicalType === "uuid" && size === 16 ? UUID : BASE64;
}
