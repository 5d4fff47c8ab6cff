// What is left to do after tsc.
import { chmodSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { precompileRuntime } from './precompile.js';

chmodSync(new URL('../dist/bin/superscalar.js', import.meta.url), 0o755);

// Every thread of every run loads one of these, and Node takes about a millisecond for each module.
await build({
  absWorkingDir: fileURLToPath(new URL('..', import.meta.url)),
  entryPoints: [
    'index',
    'threads/coordinator',
    'threads/job',
    'threads/scout',
    'files/retire',
    'checkpoint/main',
    'checkpoint/worker',
    'monitor/session',
    'monitor/thread',
    'gricol/index',
    'cluster/master/thread',
    'cluster/master/clerk-thread',
    'cluster/host/session',
    'cluster/host/job',
    // It travels to a host as one file.
    'deploy/host/agent',
  ].map((name) => `runtime/${name}.ts`),
  outbase: '.',
  outdir: 'dist',
  bundle: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
  target: 'node20',
});

await build({
  absWorkingDir: fileURLToPath(new URL('..', import.meta.url)),
  entryPoints: ['runtime/threads/job-entry.cts'],
  outfile: 'dist/runtime/cluster/host/job-entry.cjs',
  platform: 'node',
  format: 'cjs',
  target: 'node20',
});

// A private copy of the parser, since the state of the one in node_modules may be a task's.
const notices = ['acorn', 'eslint-scope'].map((name) => `../node_modules/${name}/LICENSE`);
notices.push('../node_modules/estraverse/LICENSE.BSD');
await build({
  absWorkingDir: fileURLToPath(new URL('..', import.meta.url)),
  entryPoints: ['runtime/packages/scopes.ts'],
  outfile: 'dist/runtime/packages/scopes.cjs',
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
  absWorkingDir: fileURLToPath(new URL('../runtime/monitor', import.meta.url)),
  entryPoints: { page: 'page/main.ts', style: 'page/page.css' },
  outdir: '../../dist/runtime/monitor',
  bundle: true,
  minify: true,
  legalComments: 'none',
  footer: { js: `/* Includes dagre and graphlib.\n${readFileSync(licence, 'utf8')}*/` },
});

await precompileRuntime();
