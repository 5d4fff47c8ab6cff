// One `superscalar run` that outlives the editor. Its folder has all that another editor needs to take it up.
import { once } from 'node:events';
import fs from 'node:fs';
import { get, type IncomingMessage } from 'node:http';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { applyUpdate, interrupt, type TracedRun } from '../../../../runtime/plugins/monitor/run.js';
import type { Update } from '../../../../runtime/plugins/monitor/server.js';
import { BadTrace, readTrace } from '../../../../runtime/plugins/monitor/trace/read.js';
import { quoteForShell } from '../../../../runtime/workflows/gel/call.js';
import { readJson } from '../../../../runtime/workflows/gel/records.js';
import { endOf } from '../../../../runtime/workflows/gricol/results.js';
import { birthOf } from '../../../deploy/host/processes.js';
import type { LaunchStatus } from '../../model/run-protocol.js';
import { signalGroup, startCommand } from '../command.js';
import { writeAtomically } from '../folder.js';
import type { RunInvocation } from './invocation.js';
import { progressOf } from './progress.js';

interface LaunchRecord extends Pick<LaunchStatus, 'started' | 'command' | 'tried'> {
  readonly format: typeof FORMAT;
  readonly pid: number;
  /** Tells it from a later process of the same number. */
  readonly birth: string | undefined;
  readonly monitor?: string;
  readonly isStopped?: boolean;
  readonly outcome?: LaunchStatus;
}

const FORMAT = 1;
const SHORTEST_PAUSE_MS = 250;
/** However large the run, counting it takes no more than one part in so many of the server's time. */
const PAUSE_FACTOR = 10;
const PATIENCE_MS = 5000;
const LOG_BYTES = 32 << 10;
const MONITOR_LINE = /^superscalar: monitor at (http:\/\/127\.0\.0\.1:\d+\/\?token=\w+)\n?/m;

const filesIn = (folder: string) => ({
  record: path.join(folder, 'launch.json'),
  log: path.join(folder, 'log.txt'),
  trace: path.join(folder, 'trace.json'),
});

export class DetachedRun {
  status: LaunchStatus;
  readonly #files: ReturnType<typeof filesIn>;
  #record: LaunchRecord;
  #run: TracedRun | undefined;
  #isListening = false;

  /** `home` is the workflow's folder. */
  static async start(
    folder: string,
    home: string,
    { options, words }: RunInvocation,
    tried?: string,
  ): Promise<void> {
    const files = filesIn(folder);
    fs.rmSync(folder, { recursive: true, force: true });
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    const log = fs.openSync(files.log, 'a');
    const child = startCommand(['run', '--monitor', '--trace', files.trace, ...options, ...words], {
      cwd: home,
      stdio: ['ignore', log, log],
    });
    fs.closeSync(log);
    await once(child, 'spawn');
    child.unref();
    const command = ['superscalar', 'run', ...options, ...words].map(quoteForShell).join(' ');
    const record = {
      format: FORMAT,
      pid: child.pid!,
      birth: birthOf(child.pid!),
      started: Date.now(),
      command,
      tried,
    };
    writeAtomically(files.record, JSON.stringify(record));
  }

  /** The launch that the folder has now, which may be `known`. It is followed until it ends. */
  static attach(
    folder: string,
    known: DetachedRun | undefined,
    onChange: () => void,
  ): DetachedRun | undefined {
    const record = readJson<LaunchRecord>(filesIn(folder).record);
    if (record?.format !== FORMAT) return undefined;
    return record.started === known?.status.started ? known : new DetachedRun(folder, record, onChange);
  }

  private constructor(folder: string, record: LaunchRecord, onChange: () => void) {
    this.#files = filesIn(folder);
    this.#record = record;
    this.status = record.outcome ?? (this.#isAlive ? this.#describe('running') : this.#conclude());
    if (!this.#record.outcome) void this.#follow(onChange);
  }

  /** As Ctrl-C does. What has finished is kept. */
  stop(): void {
    if (!this.#isAlive) return;
    const { pid } = this.#record;
    this.#note({ isStopped: true });
    this.status = { ...this.status, state: 'stopping' };
    signalGroup(pid, 'SIGINT');
    setTimeout(() => this.#isAlive && signalGroup(pid, 'SIGKILL'), PATIENCE_MS).unref();
  }

  get #isAlive(): boolean {
    const { pid, birth } = this.#record;
    return birth !== undefined && birthOf(pid) === birth;
  }

  /** Another editor may have added to the record, or have begun a later launch in its place. */
  #note(news: Partial<LaunchRecord>): boolean {
    const stored = readJson<LaunchRecord>(this.#files.record);
    const isOwn = stored?.started === this.#record.started;
    this.#record = { ...this.#record, ...(isOwn && stored), ...news };
    try {
      if (isOwn && Object.keys(news).length > 0)
        writeAtomically(this.#files.record, JSON.stringify(this.#record));
      return isOwn;
    } catch {
      // On a full disk, this editor at least goes on following the run.
      return false;
    }
  }

  async #follow(onChange: () => void): Promise<void> {
    for (let pause = 0; ;) {
      await sleep(Math.max(SHORTEST_PAUSE_MS, pause), undefined, { ref: false });
      if (!this.#isAlive) break;
      const start = performance.now();
      if (!this.#isListening && !this.#run?.ending) void this.#listen();
      this.status = this.#describe(this.#record.isStopped ? 'stopping' : 'running');
      onChange();
      pause = PAUSE_FACTOR * (performance.now() - start);
    }
    this.status = this.#conclude();
    this.#run = undefined;
    onChange();
  }

  /** Keeps a copy of the run, as the monitor's page does. */
  async #listen(): Promise<void> {
    this.#isListening = true;
    let response: IncomingMessage | undefined;
    try {
      const monitor =
        this.#record.monitor ?? MONITOR_LINE.exec(fs.readFileSync(this.#files.log, 'utf8'))?.[1];
      if (!monitor) return;
      if (!this.#record.monitor) this.#note({ monitor });
      [response] = (await once(get(monitor.replace('/?', '/events?')), 'response')) as [IncomingMessage];
      response.socket.unref();
      for await (const line of createInterface(response)) {
        if (!line.startsWith('data: ')) continue;
        const news = JSON.parse(line.slice('data: '.length)) as TracedRun | Update;
        if ('header' in news) this.#run = news;
        else applyUpdate(this.#run!, news);
      }
    } catch {
      // The run has ended, or has cut us off for falling behind. Then its trace, or the next connection, tells the rest.
    } finally {
      response?.destroy();
      this.#isListening = false;
    }
  }

  #describe(state: LaunchStatus['state']): LaunchStatus {
    const { started, command, tried, monitor } = this.#record;
    const isLive = state === 'running' || state === 'stopping';
    const log = fs.existsSync(this.#files.log) ? endOf(this.#files.log, LOG_BYTES) : '';
    return {
      ...(this.#run ? progressOf(this.#run, tried !== undefined) : { steps: [], calls: [] }),
      state,
      started,
      wallMs: isLive ? Date.now() - started : (this.#run?.wallMs ?? 0),
      command,
      tried,
      monitor: isLive ? monitor : undefined,
      log: stripVTControlCharacters(log.replace(MONITOR_LINE, '')),
    };
  }

  #conclude(): LaunchStatus {
    const isOwn = this.#note({});
    const { outcome: found, isStopped } = this.#record;
    if (found) return found;
    if (isOwn && !this.#run?.ending && !(isStopped && this.#run)) this.#readTrace();
    this.#run?.calls.forEach(interrupt);
    const exitCode = this.#run?.ending?.exitCode;
    // Without a run, it ended before the workflow began, as for a mistake in the file.
    const cutShort = isStopped ? 'stopped' : this.#run ? 'interrupted' : 'failed';
    const outcome = this.#describe(
      exitCode === 0 ? 'finished' : exitCode === undefined || isStopped ? cutShort : 'failed',
    );
    if (this.#note({ outcome })) fs.rmSync(this.#files.trace, { force: true });
    return outcome;
  }

  #readTrace(): void {
    try {
      this.#run = readTrace(this.#files.trace);
    } catch (error) {
      if (!(error instanceof BadTrace)) throw error;
    }
  }
}
