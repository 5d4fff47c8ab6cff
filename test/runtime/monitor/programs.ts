import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readTrace } from '../../../runtime/plugins/monitor/trace/read.js';
import { buildProgram, formatDiagnostics } from '../../../scripts/harness/compiler.js';
import { runNode } from '../../../scripts/harness/run.js';
import { createWorkspace, projectRoot } from '../../../scripts/harness/workspace.js';

export const workspace = createWorkspace();
export const CLI = join(projectRoot, 'dist/bin/superscalar.js');

/** Helpers for the programs. They come last, so that line numbers are those of the test's own text. */
const LIBRARY = `
import fs from 'node:fs';
function sleep(ms: number) { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms); }
`;

export function build(name: string, source: string) {
  const cwd = join(workspace, name.replaceAll(/\W/g, '-'));
  mkdirSync(cwd);
  writeFileSync(join(cwd, 'program.ts'), source + LIBRARY);
  const { main, diagnostics, outputs } = buildProgram(join(cwd, 'program.ts'), join(cwd, 'built'));
  if (outputs.length === 0) throw new Error(formatDiagnostics(diagnostics));
  return { cwd, main };
}

export async function traced({ cwd, main }: ReturnType<typeof build>, env: Record<string, string> = {}) {
  const trace = join(cwd, 'trace.json');
  const result = await runNode([main], {
    cwd,
    env: { SUPERSCALAR_WORKERS: '2', SUPERSCALAR_INLINE: 'never', SUPERSCALAR_TRACE: trace, ...env },
    timeoutMs: 120_000,
  });
  return { ...result, trace, run: readTrace(trace) };
}
