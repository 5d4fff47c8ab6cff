// The main thread's handle on the monitor. It is loaded only if the run is to be watched.
import { fstatSync, openSync, writeFileSync, writeSync } from 'node:fs';
import { hostname } from 'node:os';
import { sep } from 'node:path';
import { MessageChannel, receiveMessageOnPort, type MessagePort } from 'node:worker_threads';
import type { Plugin } from '../../main/events.js';
import type { Pool } from '../../main/pool.js';
import type { Setup } from '../../shared/board.js';
import { now } from '../../shared/clock.js';
import { usableCores } from '../../shared/cores.js';
import { startThread } from '../../shared/start.js';
import type { WorkflowEvent } from '../../workflows/watch.js';
import { unpackOutline } from './outline.js';
import { listenToOutput } from './record/printing.js';
import { RunRecorder } from './record/recorder.js';
import { Ring } from './record/ring.js';
import { WORKFLOW_WATCHER, type Ending, type Header } from './run.js';
import { beginningOf, CLOSING } from './trace/format.js';
import { shorten } from './words.js';

const ANSWER_PATIENCE_MS = 60_000;
const LONGEST_NAME = 200;
const KEYS_PER_POOL = 2 ** 40;

export interface Wishes {
  readonly workers: number;
  readonly cluster?: string | undefined;
  readonly trace: string | undefined;
  readonly explain?: boolean;
  readonly monitor?: boolean;
  readonly checkpoint?: string;
}

/** What the monitor's thread is started with. */
export interface Brief extends Pick<Wishes, 'explain' | 'monitor'> {
  readonly header: Header;
  readonly origin: number;
  readonly ring: SharedArrayBuffer;
  readonly port: MessagePort;
  /** Counts the texts that it has sent back for the main thread to print. */
  readonly answers: Int32Array;
  readonly trace: number | undefined;
}

export type Notice = { setup: Setup; firstKey: number } | { ending: Ending; time: number };

/** It is begun here, since the program may be ended before the monitor's thread has started. */
function openTrace(file: string, header: Header): number {
  try {
    // As in `run --trace main.ts input.ts`, where the trace's own name was forgotten.
    if (/\.([cm]?[jt]sx?|gel|ya?ml)$/i.test(file))
      throw new Error('it is named like a program. Use a name such as trace.json.');
    const descriptor = openSync(file, 'w');
    if (!fstatSync(descriptor).isFile()) throw new Error('it is not a regular file');
    writeFileSync(descriptor, beginningOf(header) + CLOSING);
    return descriptor;
  } catch (error) {
    writeSync(2, `superscalar: the trace ${file} cannot be written: ${(error as Error).message}\n`);
    return process.exit(2);
  }
}

export class Session implements Plugin {
  readonly hearsEveryCall = true;
  readonly recorder: RunRecorder;
  readonly #ring = new Ring();
  readonly #answers = new Int32Array(new SharedArrayBuffer(4));
  readonly #port: MessagePort;
  readonly #packedOutline: string;
  #heard = 0;
  #pools = 0;

  constructor(wishes: Wishes, packedOutline: string) {
    const { trace, explain, monitor } = wishes;
    // Only workers record checkpoints, so there is at least one.
    const workers = Math.max(wishes.workers, Number(wishes.checkpoint !== undefined && !wishes.cluster));
    const localWorkers = wishes.cluster ? workers : undefined;
    const outline = unpackOutline(packedOutline);
    const [, entry = 'node', ...args] = process.argv;
    // A name such as main.ts says little without its folder.
    const name = entry
      .split(sep)
      .slice(/\b(main|index)\.\w+$/.test(entry) ? -2 : -1)
      .join('/');
    const program = shorten([name, ...args].join(' '), LONGEST_NAME);
    const { port1, port2 } = new MessageChannel();
    const header = {
      program,
      host: hostname(),
      cores: usableCores(),
      workers,
      localWorkers,
      outline,
    };
    const brief: Brief = {
      header,
      origin: now(),
      ring: this.#ring.buffer,
      port: port2,
      answers: this.#answers,
      explain,
      monitor,
      trace: trace === undefined ? undefined : openTrace(trace, header),
    };
    this.#port = port1;
    this.#packedOutline = packedOutline;
    const recorder = (this.recorder = new RunRecorder(this.#ring, outline));
    if (outline.workflow)
      Reflect.set(globalThis, WORKFLOW_WATCHER, (event: WorkflowEvent) => recorder.hearWorkflow(event));
    if (trace !== undefined || monitor) listenToOutput((piece) => recorder.printed(piece));
    process.on('uncaughtExceptionMonitor', (error) => recorder.caught(error));
    process.on('beforeExit', () => void recorder.isInBody());
    const options = { workerData: brief, transferList: [port2] };
    startThread(new URL('thread.js', import.meta.url), options)
      .on('error', () => this.#ring.close())
      .unref();
    process.on('exit', (code) => this.#end(code));
    if (monitor) this.#printAnswer();
  }

  share(): Partial<Setup> {
    const firstKey = this.#pools++ * KEYS_PER_POOL;
    return { tap: { ring: this.#ring.buffer, firstKey, outline: this.#packedOutline } };
  }

  poolStarted({ board: { setup } }: Pool): void {
    this.#tell({ setup, firstKey: setup.tap!.firstKey });
  }

  #tell(notice: Notice): void {
    this.#port.postMessage(notice);
  }

  #end(exitCode: number): void {
    this.recorder.close();
    this.#ring.close();
    this.#tell({ ending: { exitCode: Number(exitCode), unrecorded: this.recorder.unrecorded }, time: now() });
    this.#printAnswer();
  }

  #printAnswer(): void {
    Atomics.wait(this.#answers, 0, this.#heard++, ANSWER_PATIENCE_MS);
    const text = receiveMessageOnPort(this.#port)?.message as string | undefined;
    try {
      if (text) writeSync(2, text);
    } catch {
      // A stderr that is closed or full must not change the program's exit code.
    }
  }
}
