import { totalmem } from 'node:os';

/** What a call's `@resources` gives. */
export interface Resources {
  /** The default is 1. Each takes the place of one worker. */
  readonly cores?: number | undefined;
  readonly memoryGb?: number | undefined;
  /** An estimate of its time. */
  readonly seconds?: number | undefined;
  /** It holds `count` of the `of` that the whole run has. */
  readonly licences?: Readonly<Record<string, { readonly count: number; readonly of: number }>> | undefined;
}

export function ownMemoryGb(): number {
  return Math.round(Math.min(totalmem(), process.constrainedMemory() || Infinity) / 1e8) / 10;
}

/** A tag's expression is no part of the program, so what is wrong in it is left out. */
export function asResources(given: unknown): Resources {
  const fields = (value: unknown) => Object(value) as Record<string, unknown>;
  const amount = (value: unknown): number | undefined =>
    typeof value === 'number' && value > 0 && value < Infinity ? value : undefined;
  const { cores, memoryGb, seconds, licences } = fields(given);
  const held = Object.entries(fields(licences)).map(([name, each]) => [
    name,
    { count: amount(fields(each).count) ?? 1, of: amount(fields(each).of) ?? 1 },
  ]);
  return {
    cores: Math.ceil(amount(cores) ?? 1),
    memoryGb: amount(memoryGb),
    seconds: amount(seconds),
    licences: Object.fromEntries(held),
  };
}
