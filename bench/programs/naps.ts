// Independent calls that only sleep, or with 0 ms, do nothing. A first round starts the workers.
import { report } from './report.js';

/** @task */
function nap(ms: number): number {
  if (ms > 0) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
  return 0;
}

function napOften(count: number, ms: number): void {
  let sum = 0;
  for (let i = 0; i < count; i++) sum += nap(ms);
  console.log(sum);
}

const [warmUps, count, ms] = process.argv.slice(2).map(Number);
napOften(warmUps, ms);
const [start, usage] = [performance.now(), process.cpuUsage()];
napOften(count, ms);
const { user, system } = process.cpuUsage(usage);
report('warmMs', performance.now() - start);
report('warmCpuMs', (user + system) / 1000);
