// Tests keep both cores busy, so compiling the compiler early only takes time from them. Later versions wait by themselves.
const patience = process.versions.v8.startsWith('11.3.') ? ['--interrupt-budget=540000'] : [];

export default {
  files: ['test/**/*.test.ts'],
  extensions: { ts: 'module' },
  nodeArguments: ['--import=tsx', ...patience],
  workerThreads: false,
  timeout: '5m',
};
