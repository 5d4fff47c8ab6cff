import { serialize } from 'node:v8';
import type { Hints } from '../manifest.js';
import { asResources } from './resources.js';

/** What the compiler makes of a call's `@cost` and `@resources`, and of the parts of its `@requires` that do not name the host. */
export interface HintParts {
  cost?(): unknown;
  resources?(): unknown;
  requires?(): (() => unknown)[];
}

type IsEarly = (error: unknown) => boolean;

/** A tag's expression is no part of the program, so its errors are not the program's. */
function attempt(part: () => unknown, isEarly?: IsEarly): unknown {
  try {
    const value = part();
    // A future shows only when it is looked at.
    JSON.stringify(value, (_, inner: unknown) => (typeof inner === 'bigint' ? 0 : inner));
    serialize(value);
    return value;
  } catch (error) {
    if (isEarly?.(error)) throw error;
    return undefined;
  }
}

export function valuesOf(parts: readonly (() => unknown)[], isEarly?: IsEarly): unknown[] {
  return parts.map((part) => attempt(part, isEarly));
}

/** Throws the errors that mean "not known yet", unless only the cost is missing from a call that must go on. */
export function hintsOf(parts: HintParts, isEarly: IsEarly): Hints {
  const values = parts.requires && valuesOf(parts.requires(), isEarly);
  const resources = parts.resources && asResources(attempt(() => parts.resources!(), isEarly));
  const cost = (): number => resources?.seconds ?? Number(parts.cost?.());
  const seconds = attempt(cost, values || resources ? undefined : isEarly) as number | undefined;
  return {
    costMs: seconds !== undefined && seconds >= 0 && seconds < Infinity ? 1000 * seconds : undefined,
    resources,
    values,
  };
}
