// Loaded before a program. It sends the process SIGKILL after a given number of the main thread's steps on the disk,
// which fall inside retirement, the undo log and a roll-back, or after a given time.
import fs from 'node:fs';
import { isMainThread, Worker } from 'node:worker_threads';

const { writeFileSync } = fs;
const [unit, amount] = process.env.SUPERSCALAR_TEST_FAULT.split(' ');
const STEPS = [
  'openSync',
  'writeSync',
  'writeFileSync',
  'copyFileSync',
  'mkdirSync',
  'renameSync',
  'unlinkSync',
];
let steps = 0;

if (isMainThread && unit === 'ms') {
  const code = `setTimeout(() => process.kill(process.pid, 'SIGKILL'), ${amount} - (Date.now() - ${Date.now()}))`;
  new Worker(code, { eval: true, execArgv: [], stdout: true, stderr: true }).unref();
} else if (isMainThread) {
  for (const name of STEPS) {
    const original = fs[name];
    fs[name] = (...args) => {
      const result = original(...args);
      if (unit === 'step' && ++steps === Number(amount)) process.kill(process.pid, 'SIGKILL');
      if (unit === 'count') steps++;
      return result;
    };
  }
  const start = performance.now();
  if (unit === 'count')
    process.on('exit', () =>
      writeFileSync(amount, JSON.stringify({ step: steps, ms: performance.now() - start })),
    );
}
