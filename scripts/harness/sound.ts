import type { Build } from '../../compiler/build/build.js';

/** A build whose generated code was invalid still runs, sequentially, so no comparison of runs would notice it. */
export function isSound({ diagnostics, outputs }: Pick<Build, 'diagnostics' | 'outputs'>): boolean {
  return outputs.length > 0 && diagnostics.every(({ code }) => code !== 'invalid-output');
}
