// Owns the trial thread, because the program's thread blocks and would never hear that it has died.
import { Worker, workerData } from 'node:worker_threads';
import { Bell, ring, type TrialSetup } from './trial-thread.js';

const setup = workerData as TrialSetup;

new Worker(new URL('thread.js', import.meta.url), { workerData: setup, transferList: [setup.port] })
  .on('error', () => {})
  .on('exit', () => {
    Atomics.store(setup.bell, Bell.HasDied, 1);
    ring(setup.bell);
  });
