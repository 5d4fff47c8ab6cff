// What is left to do after tsc.
import { chmodSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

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
    'gricol/index',
  ].map((name) => `runtime/${name}.ts`),
  outbase: '.',
  outdir: 'dist',
  bundle: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
  target: 'node20',
});
