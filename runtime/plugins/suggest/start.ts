// Runs before a profiled program, in its process.
import { writeFileSync } from 'node:fs';
import { watchFiles } from './files.js';
import { Probe } from './probe.js';
import type { ProbedCode } from './types.js';

export interface ProfileOrder {
  readonly subjects: readonly ProbedCode[];
  readonly profileFile: string;
}

export default function startProbe({ subjects, profileFile }: ProfileOrder): void {
  const probe = new Probe(subjects);
  Object.defineProperties(globalThis, { $ss_probe: { value: probe }, $ss_skips: { value: probe.skips } });
  watchFiles(probe);
  process.on('exit', () => writeFileSync(profileFile, JSON.stringify(probe.finish())));
}
