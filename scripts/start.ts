// Runs one sample as plain JavaScript and as built by superscalar, and compares the two.
import { existsSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join, resolve } from 'node:path';
import { buildWithCommand, transpileFolder } from './harness/build.js';
import { findDifference, observe } from './harness/observe.js';
import { createWorkspace } from './harness/workspace.js';

const [sample = 'mandelbrot', ...given] = process.argv.slice(2);
const workspace = createWorkspace('samples');
const entry = join(workspace, 'samples', sample, 'main.ts');
if (!existsSync(entry)) {
  console.error(`There is no sample "${sample}". samples/README.md lists them.`);
  process.exit(2);
}
// The sample runs in a scratch folder, where a relative path would mean something else.
const args = sample === 'site' ? [resolve(given[0] ?? 'docs')] : given;
const cwd = join(workspace, 'work');
const seconds = (ms: number) => `${(ms / 1000).toFixed(2)} s`;

console.log(`Running samples/${sample}/main.ts both ways, on ${availableParallelism()} cores.\n`);
transpileFolder(join(workspace, 'samples'), join(workspace, 'plain'));
const sequential = await observe([join(workspace, 'plain', sample, 'main.js'), ...args], { cwd });
console.log(sequential.stdout + sequential.stderr);
if (sequential.status !== 0) process.exit(1);
console.log(`sequential   ${seconds(sequential.ms)}`);

const parallel = await observe([await buildWithCommand(entry, join(workspace, 'built')), ...args], { cwd });
console.log(`superscalar  ${seconds(parallel.ms)}`);
console.log(`speed-up     ${(sequential.ms / parallel.ms).toFixed(2)}x\n`);

const difference = findDifference(sequential, parallel);
console.log(
  difference ? `The results differ: ${difference}` : 'The results match: output, files and exit code.',
);
if (difference) process.exitCode = 1;
