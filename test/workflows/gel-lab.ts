import fs from 'node:fs';
import type { ExecutionContext } from 'ava';
import { compile } from '../../scripts/harness/compiler.js';
import { Workspace } from '../compiler/workspace.js';

export const SH = 'sh(script) := { exec = "sh"; args = "-c", $script }\n';

/** The workflow starts on line 2. Jobs can reach the workspace as $HERE. */
export function prepare(t: ExecutionContext, flow: string, files: Record<string, string> = {}): Workspace {
  const space = new Workspace(t, { 'flow.gel': SH + flow, 'in/a': 'a\n', ...files });
  fs.mkdirSync(space.path('tmp'));
  Object.assign(space.env, { HERE: space.root, TMPDIR: space.path('tmp') });
  return space;
}

export function run(space: Workspace, workers: number, ...args: string[]) {
  // A compiler in this process is far cheaper than one for each test.
  if (!space.has('built')) compile({ entry: space.path('flow.gel'), outDir: space.path('built') });
  space.env.SUPERSCALAR_WORKERS = String(workers);
  return space.node(['built/flow.gel.mjs', '--input', 'in', '--output', `out${workers}`, ...args]);
}

export function contents(space: Workspace, folder: string): Record<string, string> {
  return Object.fromEntries(space.list(folder).map((name) => [name, space.read(`${folder}/${name}`)]));
}

/** Runs it on no workers and on four, which must come to the same. */
export async function runBoth(t: ExecutionContext, space: Workspace, ...args: string[]) {
  const results = [];
  for (const workers of [0, 4]) {
    const outcome = await run(space, workers, ...args);
    const stderr = outcome.stderr.replaceAll(`out${workers}.failed`, 'out.failed');
    results.push({
      ...outcome,
      stderr,
      files: space.has(`out${workers}`) && contents(space, `out${workers}`),
    });
  }
  t.deepEqual(results[1], results[0]);
  return results[0];
}
