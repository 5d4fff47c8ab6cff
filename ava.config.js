import { availableParallelism } from 'node:os';

// Tests keep both cores busy, so compiling the compiler early only takes time from them. Later versions wait by themselves.
const patience = process.versions.v8.startsWith('11.3.') ? ['--interrupt-budget=540000'] : [];

// The longest files start first, so that none ends alone. They keep the cores busy, so those that follow them are the
// ones in which time plays no part.
const ORDER = [
  /differential.programs/,
  /packages.state|fuzz.fuzz/,
  /test.compiler.|editor.(gel-model|study|sweep|tools|yaml)\.test/,
  /./,
];
const rank = (file) => ORDER.findIndex((pattern) => pattern.test(file));

export default {
  files: ['test/**/*.test.ts'],
  extensions: { ts: 'module' },
  nodeArguments: ['--import=tsx', ...patience],
  workerThreads: false,
  // With further certificates, Node 20 reads all of its own as it starts, which trebles that time. No test leaves the machine.
  environmentVariables: { NODE_EXTRA_CA_CERTS: '' },
  timeout: '5m',
  // Many files mostly wait for other processes.
  concurrency: availableParallelism() + 1,
  sortTestFiles: (a, b) => rank(a) - rank(b) || a.localeCompare(b),
};
