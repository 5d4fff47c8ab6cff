// Follows one program in a namespace to its end, by its trace.
import { setInterval } from 'node:timers';
import { disk, lstatIfPresent } from '../../files/store/disk.js';
import { wallClock } from '../../files/store/transaction.js';
import { findPrograms, readProcessFile } from '../processes.js';
import type { Command, Limits, ProgramEnd, Stream } from '../sandbox.js';
import type { Mounts } from './mounts.js';
import { Namespace, type NamespaceOptions, tool } from './namespace.js';
import { receive, send, sleep } from '../sockets.js';
import { DISPENSABLE } from './system-calls.js';
import { readTrace, type Trace } from './trace.js';

const ASYNC_POLL_MS = 50;
const LONGEST_SLEEP_MS = 10;
const STUCK_CHECK_MS = 2000;
const RECENT_TRACE = 40_000;
const EVENT = /^(\d+) +(?:execve\("([^"]*)".*|(\+\+\+ (?:exited|killed)).*|.*\(INJECTED\))$/gm;
const IS_DISPENSABLE = new RegExp(DISPENSABLE);
const MISSED = /^[^"\n]*?(?:<([^>\n]*)>, )?"([^"\n]*)".* ENOENT /gm;

/** Those whose tasks await them. */
const awaited = new Set<TracedRun>();

/** Call it before any task runs, so that the timer counts as no task's. */
export function superviseAwaitedRuns(): void {
  setInterval(() => awaited.forEach((run) => run.supervise()), ASYNC_POLL_MS).unref();
}

export class TracedRun {
  /** When the program was last known to be running. */
  endedMs = 0;
  readonly #namespace: Namespace;
  readonly #mounts: Mounts;
  readonly #streams: readonly Stream[];
  readonly #input: number | undefined;
  #text = '';
  #partialLine = '';
  #first: string | undefined;
  #isOver = false;
  #checkedMs = wallClock();
  #trace: Trace | undefined;

  constructor(
    command: Command,
    mounts: Mounts,
    removed: readonly string[],
    options: NamespaceOptions,
    hasInput = false,
  ) {
    this.#mounts = mounts;
    this.#streams = options.streams;
    this.#namespace = Namespace.take(mounts, options, hasInput);
    try {
      this.#input = this.#namespace.start(command, mounts, removed, hasInput);
    } catch (error) {
      this.#namespace.close(mounts);
      throw error;
    }
    if (options.spawn) awaited.add(this);
  }

  /** Undefined if the program was not reached. */
  get trace(): Trace | undefined {
    this.#follow();
    return (this.#trace ??= readTrace(this.#text, this.#namespace.root, this.#mounts.upper, tool('env')));
  }

  /** The namespace ends by itself, unless the program has been refused a call or has left a process behind. */
  supervise(): void {
    this.#drainStandIns();
    if (this.#follow() || this.#isStuck()) this.#namespace.stop();
  }

  /** Feeds the program and takes its output until it has ended. The status is null if it was stopped. */
  wait({ input, timeoutMs, maxBytes }: Limits): ProgramEnd {
    const namespace = this.#namespace;
    const output: Buffer[][] = [[], [], []];
    const beganMs = wallClock();
    let unsent = this.#input === undefined ? undefined : input;
    let [bytes, activeMs] = [0, beganMs];
    const drain = (index: number): void => {
      const fd = namespace.descriptor(index);
      for (let chunk; fd !== undefined && bytes <= maxBytes && (chunk = receive(fd));) {
        // It has ended, or the program has shut the stream down, which the next one could not use.
        if (chunk.length === 0) return namespace.spoil();
        output[index].push(chunk);
        bytes += chunk.length;
        activeMs = wallClock();
      }
    };
    for (let isOver = false; !isOver;) {
      const before = unsent?.length;
      if (unsent?.length) unsent = send(namespace.descriptor(this.#input!)!, unsent);
      if (unsent?.length !== before) activeMs = wallClock();
      if (unsent?.length === 0) {
        namespace.endInput(this.#input!);
        unsent = undefined;
      }
      const quietMs = wallClock() - activeMs;
      sleep(
        quietMs === 0 && bytes + (before ?? 0) > 4096 ? 0.05 : Math.min(0.7 + quietMs / 32, LONGEST_SLEEP_MS),
      );
      isOver = this.#follow() || namespace.hasEnded || this.#isStuck();
      [1, 2].forEach(drain);
      const drained = this.#drainStandIns();
      if (drained > 0) [bytes, activeMs] = [bytes + drained, wallClock()];
      if (bytes > maxBytes || (timeoutMs && wallClock() - beganMs > timeoutMs)) break;
    }
    const isWhole = this.#follow() && bytes <= maxBytes;
    if (!isWhole || this.trace?.status === undefined) namespace.stop();
    // The real call would fail with EPIPE.
    if (isWhole && unsent && this.trace?.status !== undefined)
      throw new Error('the program left its input unread');
    const [, stdout, stderr] = output.map((chunks) => Buffer.concat(chunks));
    // What the program did is told by its trace.
    const isStopped = !isWhole && this.#first !== undefined;
    return { status: isStopped ? null : 0, pid: Number(this.#first ?? 0), stdout, stderr };
  }

  dispose(): void {
    awaited.delete(this);
    const { trace } = this;
    const isClean = trace?.status !== undefined && trace.unsupported === undefined;
    if (isClean) this.#namespace.release(this.#mounts);
    else this.#namespace.close(this.#mounts);
  }

  #drainStandIns(): number {
    return this.#streams.reduce(
      (sum, stream) => sum + ((typeof stream === 'object' && stream.drain?.()) || 0),
      0,
    );
  }

  /** Reads the trace as far as the program's end, or a call that was refused. Says whether it has got there. */
  #follow(): boolean {
    if (this.#isOver) return true;
    this.endedMs = wallClock();
    const text = this.#partialLine + this.#namespace.readTrace();
    let lines = text.slice(0, text.lastIndexOf('\n') + 1);
    this.#partialLine = text.slice(lines.length);
    for (const { 0: line, 1: id, 2: file, 3: end, index } of lines.matchAll(EVENT)) {
      const isRefused = line.endsWith('(INJECTED)') && !IS_DISPENSABLE.test(line);
      if (this.#first === undefined) {
        if (file === tool('env')) this.#first = id;
        this.#isOver = end !== undefined;
      } else this.#isOver = isRefused || (end !== undefined && id === this.#first);
      if (!this.#isOver) continue;
      lines = lines.slice(0, index + line.length);
      break;
    }
    this.#text += lines;
    return this.#isOver;
  }

  /** An overlay hides the other end of a named pipe, and a file that appears after it was missed. */
  #isStuck(): boolean {
    if (wallClock() - this.#checkedMs < STUCK_CHECK_MS || this.#first === undefined) return false;
    this.#checkedMs = wallClock();
    const { folder, upper } = this.#mounts;
    const { root } = this.#namespace;
    const awaitsPipe = (id: number): boolean =>
      /wait_for_partner|fifo_open/.test(readProcessFile(String(id), 'wchan'));
    if ([...findPrograms(folder)].some(awaitsPipe)) return true;
    const startedMs = lstatIfPresent(`${folder}/started`)?.mtimeMs ?? 0;
    return [...this.#text.slice(-RECENT_TRACE).matchAll(MISSED)].some(([, base = '', name]) => {
      const path = name.startsWith('/') ? name : `${base.slice(root.length)}/${name}`;
      if (/^\/(proc|sys)\//.test(path) || !disk.existsSync(path) || disk.existsSync(upper + path))
        return false;
      return (lstatIfPresent(path)?.mtimeMs ?? 0) > startedMs;
    });
  }
}
