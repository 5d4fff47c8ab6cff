// What a process or a job runs: `node launch.js WORKER_FOLDER`. It becomes the worker, with the secrets from a
// file, and takes orders from another, since a batch system may have no way to send a signal.
import fs from 'node:fs';
import { hostname } from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { FILES, type WorkerLaunch, type Pulse, PULSE_MS } from './protocol.js';

const ORDER_MS = 500;
/** Written in place and always so long, a pulse is never seen cut short. */
const PULSE_WIDTH = 400;

const folder = path.resolve(process.argv[2]);
const fileOf = (name: string): string => path.join(folder, name);
const since = Date.now();

function writePulse(exitCode?: number): void {
  const pulse: Pulse = { machine: hostname(), pid: process.pid, since, at: Date.now(), exitCode };
  try {
    fs.writeFileSync(fileOf(FILES.pulse), JSON.stringify(pulse).padEnd(PULSE_WIDTH), { flag: 'r+' });
  } catch {
    // A shared disk that is away for a while must not end the worker.
  }
}

let signalsSent = 0;

function obey(error: NodeJS.ErrnoException | null, order: string): void {
  // Without its folder, nothing could stop it later.
  const signals = order === 'stop' ? 2 : order === 'drain' || error?.code === 'ENOENT' ? 1 : 0;
  if (signalsSent < signals) {
    signalsSent++;
    process.kill(process.pid, 'SIGTERM');
  }
  setTimeout(takeOrder, ORDER_MS).unref();
}

function takeOrder(): void {
  fs.readFile(fileOf(FILES.order), 'utf8', obey);
}

const { flags, env } = JSON.parse(fs.readFileSync(fileOf(FILES.launch), 'utf8')) as WorkerLaunch;
writePulse();
setInterval(writePulse, PULSE_MS).unref();
process.on('exit', writePulse);
if (fs.readFileSync(fileOf(FILES.order), 'utf8') !== '') process.exit(0);
setTimeout(takeOrder, ORDER_MS).unref();

const granted = flags.some((flag) => flag.startsWith('--slots='))
  ? undefined
  : process.env.SLURM_CPUS_ON_NODE;
const command = new URL('../../superscalar.js', import.meta.url);
process.chdir(folder);
Object.assign(process.env, env);
process.argv.splice(
  1,
  2,
  fileURLToPath(command),
  'worker',
  ...flags,
  ...(granted ? [`--slots=${granted}`] : []),
);
await import(command.href);
