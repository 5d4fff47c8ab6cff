// The monitor's own thread, which listens to the event stream while the main thread blocks.
import { workerData } from 'node:worker_threads';
import { Board, Role } from '../../shared/board.js';
import { now } from '../../shared/clock.js';
import { explainRun } from './explain/explain.js';
import { formatExplanation } from './explain/text.js';
import { History } from './history.js';
import { Ring } from './record/ring.js';
import type { Ending, TracedCall } from './run.js';
import type * as Server from './server.js';
import type { Brief, Notice } from './session.js';
import { TraceWriter } from './trace/write.js';

const TICK_MS = 100;
/** Samples thin out as the run goes on, so that one of days has few enough. */
const SAMPLES_PER_DOUBLING = 200;

/** What is written soon after it is made is collected cheaply. */
const CALLS_PER_WRITE = 256;

/** While more calls than this end in a tick, none waits long for the trace, and to look for them would be a waste. */
const BUSY_CALLS = 500;

const brief = workerData as Brief;
const ring = new Ring(brief.ring);
const history = new History(brief.header, brief.origin, brief.monitor === true);
const { run } = history;
let pool: { board: Board; firstKey: number } | undefined;
// By its URL, which keeps it and the modules of Node that it needs out of this bundle.
const loadServer = (): Promise<typeof Server> => import(new URL('server.js', import.meta.url).href);
const server = brief.monitor ? new (await loadServer()).MonitorServer(run) : undefined;
let trace: TraceWriter | undefined;
let problem = '';
let callsThisTick = 0;
let unsettled: TracedCall[] = [];
let sampled = { time: now(), usage: process.cpuUsage() };

function answer(text: string): void {
  brief.port.postMessage(text);
  Atomics.add(brief.answers, 0, 1);
  Atomics.notify(brief.answers, 0);
}

function sample(): void {
  const [time, { user, system }] = [now(), process.cpuUsage(sampled.usage)];
  if (time - sampled.time < Math.max(TICK_MS / 2, run.wallMs / SAMPLES_PER_DOUBLING)) return;
  const load = Math.round((user + system) / 10 / (time - sampled.time)) / 100;
  run.samples.push({ time: run.wallMs, load, sharedBytes: pool?.board.arena.liveBytes ?? 0 });
  sampled = { time, usage: process.cpuUsage() };
}

function catchUp(time: number): void {
  for (const event of ring.take()) {
    history.take(event);
    if (history.settled.length >= CALLS_PER_WRITE) writeTrace([]);
  }
  run.wallMs = history.since(time);
  sample();
}

function publish(): void {
  server?.publish(history.changed!);
  history.changed?.clear();
  writeTrace(unsettled);
}

function writeTrace(provisional: readonly TracedCall[]): void {
  const settled = history.settled.splice(0);
  callsThisTick += settled.length;
  if (brief.trace === undefined || problem) return;
  try {
    (trace ??= new TraceWriter(brief.trace, run)).append(settled, provisional);
    if (!brief.explain && !brief.monitor) for (const call of settled) call.visit = undefined;
  } catch (error) {
    problem = `superscalar: the trace is incomplete: ${(error as Error).message}\n`;
  }
}

async function end(ending: Ending, time: number): Promise<void> {
  clearInterval(ticker);
  catchUp(time);
  history.look(pool);
  history.close();
  unsettled = [];
  run.ending = ending;
  publish();
  await server?.close();
  answer(problem + (brief.explain ? formatExplanation(run, explainRun(run)) : ''));
}

/** Ctrl-C ends the process without a word, so a call that took a while is written as soon as it is over. */
async function traceLongCalls(): Promise<void> {
  for (await ring.urged(); run.ending === undefined; await ring.urged()) {
    if (callsThisTick + unsettled.length >= BUSY_CALLS) continue;
    catchUp(now());
    writeTrace(history.unsettled());
  }
}

const ticker = setInterval(() => {
  catchUp(now());
  const tracesAll = brief.trace !== undefined && callsThisTick < BUSY_CALLS;
  if (tracesAll || server?.isWatched) history.look(pool);
  unsettled = tracesAll ? history.unsettled() : [];
  publish();
  callsThisTick = 0;
}, TICK_MS);
publish();
if (brief.trace !== undefined) void traceLongCalls();

brief.port.on('message', (notice: Notice) => {
  if ('ending' in notice) void end(notice.ending, notice.time);
  else pool = { board: new Board(notice.setup, Role.Coordinator), firstKey: notice.firstKey };
});

// The program must not wait for a monitor that has failed.
process.on('uncaughtException', (error) => {
  ring.close();
  answer(`superscalar: the monitor failed: ${error.message}\n`);
  // No later question waits either.
  Atomics.store(brief.answers, 0, -1);
  process.exit();
});

if (server) answer(`superscalar: monitor at ${await server.listen()}\n`);
