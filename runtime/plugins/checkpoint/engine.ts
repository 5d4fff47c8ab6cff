import { INHERITED_FLAGS } from '../../node-flags.js';

/** These change how much a run may use, or what it says of itself, and no result. */
const HARMLESS = /^--(max-(old|semi)-space-size|report-|(no-)?warnings|disable-warning|enable-source-maps)/;

export interface Engine {
  readonly flags: readonly string[];
  /** The rest of what decides how Node computes and formats. */
  readonly build: readonly unknown[];
}

export function describeEngine(): Engine {
  const { env, version, platform, arch } = process;
  return {
    flags: INHERITED_FLAGS.filter((flag) => !HARMLESS.test(flag)),
    build: [version, platform, arch, env.NODE_ICU_DATA],
  };
}
