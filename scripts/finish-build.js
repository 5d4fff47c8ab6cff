// What is left to do after tsc.
import { chmodSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { inlineLibraries } from './inline-libraries.js';
import { mergeCompiler } from './merge-compiler.js';
import { precompileRuntime } from './precompile.js';
import { pruneDeclarations } from './prune-declarations.js';

chmodSync(new URL('../dist/bin/superscalar.js', import.meta.url), 0o755);

// Every thread of every run loads one of these, and Node takes about a millisecond for each module.
await build({
  absWorkingDir: fileURLToPath(new URL('..', import.meta.url)),
  entryPoints: [
    'runtime/index',
    'runtime/entries/coordinator',
    'runtime/entries/job',
    'runtime/entries/scout',
    'runtime/effects/files/retire',
    'runtime/plugins/checkpoint/main',
    'runtime/plugins/checkpoint/worker',
    'runtime/plugins/monitor/session',
    'runtime/plugins/monitor/thread',
    'runtime/workflows/gel/index',
    'runtime/workflows/gricol/index',
    'runtime/plugins/cluster/master/thread',
    'runtime/plugins/cluster/master/checkpoint-entry',
    'runtime/plugins/cluster/host/session-process',
    'runtime/plugins/cluster/host/job',
    'runtime/plugins/warm/main',
    'runtime/plugins/warm/resident/process',
    'runtime/plugins/warm/resident/job',
  ].map((name) => `${name}.ts`),
  outbase: '.',
  outdir: 'dist',
  bundle: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
  target: 'node20',
});

for (const folder of ['cluster/host', 'warm/resident'])
  await build({
    absWorkingDir: fileURLToPath(new URL('..', import.meta.url)),
    entryPoints: ['runtime/entries/job-entry.cts'],
    outfile: `dist/runtime/plugins/${folder}/job-entry.cjs`,
    platform: 'node',
    format: 'cjs',
    target: 'node20',
  });

// The agent travels to a host as one file, before any package is there.
await build({
  absWorkingDir: fileURLToPath(new URL('..', import.meta.url)),
  entryPoints: ['bin/deploy/host/agent.ts'],
  outfile: 'dist/bin/deploy/host/agent.js',
  bundle: true,
  platform: 'node',
  format: 'esm',
  target: 'node20',
  footer: {
    js: `/* Includes tar, minipass and chownr, under https://blueoakcouncil.org/license/1.0.0, and minizlib and fs-minipass.\n${['minizlib', '@isaacs/fs-minipass'].map((name) => readFileSync(new URL(`../node_modules/${name}/LICENSE`, import.meta.url), 'utf8')).join('\n')}*/`,
  },
});

// A private copy of the parser, since the state of the one in node_modules may be a task's.
const notices = ['acorn', 'eslint-scope'].map((name) => `../node_modules/${name}/LICENSE`);
notices.push('../node_modules/estraverse/LICENSE.BSD');
await build({
  absWorkingDir: fileURLToPath(new URL('..', import.meta.url)),
  entryPoints: ['runtime/effects/packages/scopes.ts'],
  outfile: 'dist/runtime/effects/packages/scopes.cjs',
  bundle: true,
  platform: 'node',
  target: 'node20',
  footer: {
    js: `/* Includes acorn, eslint-scope and estraverse.\n${notices.map((file) => readFileSync(new URL(file, import.meta.url), 'utf8')).join('\n')}*/`,
  },
});

// The monitor's page carries its own copy of dagre, and so its licence.
const licence = new URL('../LICENSE', import.meta.resolve('@dagrejs/dagre'));
await build({
  absWorkingDir: fileURLToPath(new URL('../runtime/plugins/monitor', import.meta.url)),
  entryPoints: { page: 'page/main.ts', style: 'page/page.css' },
  outdir: '../../../dist/runtime/plugins/monitor',
  bundle: true,
  minify: true,
  legalComments: 'none',
  footer: { js: `/* Includes dagre and graphlib.\n${readFileSync(licence, 'utf8')}*/` },
});

await inlineLibraries();
await mergeCompiler();
await precompileRuntime();
pruneDeclarations();
