import { usableCores } from '../../runtime/shared/cores.js';

/** The environment of one run of a built program. */
export interface Settings {
  /** Completes "It differs with ...". */
  readonly name: string;
  readonly env: Readonly<Record<string, string>>;
}

/** What users get. It has no event file, which would make every call ask the runtime. */
export const defaults: Settings = { name: 'default settings', env: {} };

/** Sends even the smallest calls to workers. */
export function onWorkers(count: number): Settings {
  const env = { SUPERSCALAR_WORKERS: `${count}`, SUPERSCALAR_INLINE: 'never' };
  return { name: `SUPERSCALAR_WORKERS=${count} SUPERSCALAR_INLINE=never`, env };
}

/** At least `count` workers, and not as many as there are cores, for then the main thread would run calls itself. */
export function delegatingWorkers(count: number): string {
  return String(count === usableCores() ? count + 1 : count);
}

/** Sends even the smallest calls to the workers of a broker. */
export function onCluster(url: string): Settings {
  return { name: 'remote workers', env: { SUPERSCALAR_CLUSTER: url, SUPERSCALAR_INLINE: 'never' } };
}
