// The process that keeps one program's workers between its runs. It serves one run at a time, and runs no user code on this thread.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { dirname, join } from 'node:path';
import {
  HEARTBEAT_MS,
  listenOn,
  type ResidentSettings,
  sendOn,
  type ToResident,
  type WarmRun,
} from '../messages.js';
import {
  isPublished,
  isRunning,
  listResidents,
  ownNamespace,
  publish,
  removeEntry,
  type ResidentInfo,
  withdraw,
  writeInfo,
} from '../registry.js';
import { ResidentWorkers } from './workers.js';

/** For the run that has started it. */
const FIRST_WAIT_MS = 15_000;

const settings = JSON.parse(process.argv[2]) as ResidentSettings;
const { link, program, cwd, owner } = settings;
const folder = dirname(link);
const place = join(folder, randomBytes(6).toString('hex'));
const workers = new ResidentWorkers(settings, place);
let info: ResidentInfo = {
  socket: `${place}.sock`,
  link,
  pid: process.pid,
  namespace: ownNamespace(),
  program,
  cwd,
  owner,
  workers: settings.workers,
  runs: 0,
  isBusy: false,
  bytes: 0,
  usedAt: Date.now(),
  idleMs: FIRST_WAIT_MS,
};
let client: Socket | undefined;

/** A thread in a long call would hold up an orderly exit. */
function end(): void {
  try {
    removeEntry(info);
  } finally {
    process.kill(process.pid, 'SIGKILL');
  }
}

function update(changes: Partial<ResidentInfo>): void {
  writeInfo((info = { ...info, ...changes, bytes: process.memoryUsage.rss(), usedAt: Date.now() }));
}

/** The limit is for all the user's resident processes together, and those that were used last stay. */
async function keepWithin(limitBytes: number): Promise<void> {
  let total = 0;
  for (const each of await listResidents(folder)) {
    if (total + each.bytes > limitBytes) withdraw(each);
    else total += each.bytes;
  }
}

function open(socket: Socket, run: WarmRun): void {
  if (client) return sendOn(socket, { kind: 'busy' });
  if (!workers.fits(run)) return sendOn(socket, { kind: 'stale' });
  client = socket;
  workers.open(run, socket);
  sendOn(socket, { kind: 'ready', earlierRuns: info.runs });
  update({ isBusy: true, runs: info.runs + 1, idleMs: run.idleMs });
  socket.on('close', () => {
    client = undefined;
    workers.close();
    update({ isBusy: false });
    if (info.bytes > run.limitBytes) end();
    else void keepWithin(run.limitBytes);
  });
}

process.on('uncaughtException', end);
for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, end);

const server = createServer((socket) => {
  socket.on('error', () => {});
  listenOn<ToResident>(socket, (message) => {
    if (message.kind === 'open') open(socket, message.run);
    else if (socket === client) workers.hear(message);
  });
});
await once(server.listen(info.socket), 'listening');
update({});
publish(info);

setInterval(() => {
  if (client) sendOn(client, { kind: 'heartbeat' });
  else if (Date.now() - info.usedAt > info.idleMs || !isPublished(info) || (owner && !isRunning(owner)))
    end();
}, HEARTBEAT_MS);
