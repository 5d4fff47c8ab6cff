import { availableParallelism } from 'node:os';

// Tests keep both cores busy, so compiling the compiler early only takes time from them. Later versions wait by themselves.
const patience = process.versions.v8.startsWith('11.3.') ? ['--interrupt-budget=540000'] : [];

// The longest file starts first, so that it does not end alone.
const rank = (file) => (/differential.programs/.test(file) ? 0 : 1);

export default {
  files: ['test/**/*.test.ts'],
  extensions: { ts: 'module' },
  nodeArguments: ['--import=tsx', ...patience],
  workerThreads: false,
  timeout: '5m',
  // Many files mostly wait for other processes.
  concurrency: availableParallelism() + 1,
  sortTestFiles: (a, b) => rank(a) - rank(b) || a.localeCompare(b),
};
