/** Temporary: experiments only. */
export const KNOBS: Record<string, number> = JSON.parse(process.env.KNOBS ?? "{}");
export const knob = (name: string, value: number): number => KNOBS[name] ?? value;
