import type { ChildProcess } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { serialize } from 'node:v8';
import { removeStaging } from '../../../effects/files/retire.js';
import { Channel, type MailboxMessage } from '../channel.js';
import type { Cipher } from '../cipher.js';
import {
  abandonment,
  type Order,
  type Reply,
  type Report,
  type RemoteRun,
  type Sought,
  type AttemptId,
  type ToMaster,
  type ToWorker,
} from '../messages.js';
import type { ObjectCache } from '../objects/cache.js';
import { messageOf } from '../problem.js';
import { Claim } from './claim.js';
import type { Fetcher } from './fetcher.js';
import type { Processes } from './processes.js';
import { isUnchanged } from './shares.js';
import { batching, type Files, type FromSession, type ToSession } from './talk.js';

/** What a session has of the daemon. */
export interface DaemonServices {
  readonly id: string;
  readonly slots: number;
  readonly cache: ObjectCache;
  readonly fetcher: Fetcher;
  readonly processes: Processes;
  readonly isDraining: boolean;
  post(to: string, message: MailboxMessage): Promise<unknown>;
  /** A session has calls that are ready, or has left a slot free. */
  admitCalls(): void;
  dismiss(session: WorkerSession, reason: string): Promise<void>;
}

function lacks(error: unknown): string {
  return `needs data that did not reach its worker (${messageOf(error)})`;
}

/** One run on this worker: its channel, its calls, and a process of its own, so that it shares no state with others. */
export class WorkerSession {
  readonly run: string;
  readonly channel: Channel<ToMaster, ToWorker>;
  program = 'a run';
  /** How many calls its process holds, and how many it has finished. */
  admitted = 0;
  finished = 0;
  absentMs = 0;
  readonly #daemon: DaemonServices;
  readonly #folder: string;
  readonly #claims = new Map<AttemptId, Claim>();
  /** The calls that have all their objects. */
  readonly #ready = new Map<AttemptId, ToSession>();
  readonly #toProcess = batching<ToSession>((messages) => this.#process?.send(messages, () => {}));
  #process: ChildProcess | undefined;
  #isOpen = false;

  constructor(daemon: DaemonServices, { channel, from }: MailboxMessage, cipher: Cipher, folder: string) {
    this.run = from;
    this.channel = new Channel(
      channel,
      daemon.id,
      cipher,
      (message) => daemon.post(from, message),
      (message) => this.#hear(message),
    );
    this.#daemon = daemon;
    this.#folder = folder;
  }

  get hasReadyCall(): boolean {
    return this.#isOpen && this.#ready.size > 0;
  }

  /** Whether it runs nothing, and the master has all its results. */
  get isIdle(): boolean {
    return this.channel.isSettled && [...this.#claims.keys()].every((attempt) => attempt === 0);
  }

  admit(attempt = this.#ready.keys().next().value!): void {
    const claim = this.#claims.get(attempt)!;
    claim.stage = 'admitted';
    this.admitted++;
    this.#toProcess(this.#ready.get(attempt)!);
    if (claim.urge) this.#toProcess(claim.urge);
    this.#ready.delete(attempt);
  }

  /** Gives back the calls that have not started. */
  drain(): void {
    this.channel.send({ kind: 'draining' });
    for (const attempt of this.#claims.keys()) if (attempt !== 0) this.#recall(attempt);
  }

  async close(): Promise<void> {
    const child = this.#process;
    this.#process = undefined;
    if (child?.kill('SIGKILL')) await new Promise((resolve) => child.on('exit', resolve));
    for (const claim of this.#claims.values()) claim.end();
    this.#daemon.cache.forget(this.channel.id);
    removeStaging(this.#folder);
  }

  #hear(message: ToWorker): void {
    if (message.kind === 'open') return void this.#open(message.run, message.sought);
    if (message.kind === 'order') return this.#prepare(message);
    const claim = this.#claims.get(message.attempt);
    if (claim === undefined) return;
    if (message.kind === 'unavailable') claim.refuse(message.digest);
    else if (message.kind === 'reply') void this.#passReply(claim, message);
    else if (message.kind === 'recall') this.#recall(claim.attempt);
    else if (claim.stage === 'admitted') this.#toProcess(message);
    else if (message.kind === 'close') this.#forget(claim);
    else if (message.kind === 'urge') this.#admitIfUrged(Object.assign(claim, { urge: message }));
  }

  /** The slots may all be held by later calls of the run, which only its own process can stop. */
  #admitIfUrged({ urge, stage, attempt }: Claim): void {
    if (urge && stage === 'ready' && this.admitted > 0) this.admit(attempt);
  }

  async #open(run: RemoteRun, sought: readonly Sought[]): Promise<void> {
    this.program = run.program;
    try {
      this.#daemon.cache.prepare();
      mkdirSync(this.#folder);
      const child = (this.#process = this.#daemon.processes.take(run));
      const end = (reason: string): void => void (this.#process && this.#daemon.dismiss(this, reason));
      child.on('message', (messages: FromSession[]) => this.#process && this.#hearProcess(messages));
      child.on('error', (error) => end(`its process failed (${error.message})`));
      child.on('exit', (code, signal) => end(`its process ended with ${signal ?? `code ${code}`}`));
      const files = await this.#obtain(sought, this.#claim(0));
      this.#toProcess({ kind: 'open', run, slots: this.#daemon.slots, folder: this.#folder, files });
    } catch (error) {
      this.channel.send({ kind: 'refused', reason: `it could not take the code (${messageOf(error)})` });
    }
  }

  #claim(attempt: AttemptId): Claim {
    const claim = new Claim(attempt, this.#daemon.cache, this.channel);
    this.#claims.set(attempt, claim);
    return claim;
  }

  async #obtain(sought: readonly Sought[], claim: Claim): Promise<Files> {
    const { fetcher } = this.#daemon;
    const fetches = sought.map(async (one) => [one.digest, await fetcher.obtain(one, claim)] as const);
    return Object.fromEntries(await Promise.all(fetches));
  }

  /** A call takes no slot before its objects are here. */
  #prepare(order: Order): void {
    const { attempt, sought } = order;
    const claim = this.#claim(attempt);
    if (this.#daemon.isDraining) return this.drain();
    const ready = (files: Files): void => {
      if (claim.isOver) return;
      claim.stage = 'ready';
      this.#ready.set(attempt, { kind: 'order', order, files });
      this.#admitIfUrged(claim);
      this.#daemon.admitCalls();
    };
    if (sought.length === 0) return ready({});
    this.#obtain(sought, claim).then(ready, (error: unknown) => {
      if (claim.isOver) return;
      this.channel.send(abandonment(attempt, lacks(error)));
      this.#forget(claim);
    });
  }

  async #passReply(claim: Claim, { id, body, sought }: Extract<ToWorker, { kind: 'reply' }>): Promise<void> {
    try {
      this.#toProcess({ kind: 'reply', id, body, files: await this.#obtain(sought, claim) });
    } catch (error) {
      this.#toProcess({
        kind: 'reply',
        id,
        body: serialize({ refusal: lacks(error) } satisfies Reply),
        files: {},
      });
    }
  }

  #recall(attempt: AttemptId): void {
    const claim = this.#claims.get(attempt)!;
    if (claim.stage === 'admitted') this.#toProcess({ kind: 'recall', attempt });
    if (claim.stage === 'admitted' || claim.stage === 'reported') return;
    this.channel.send({ kind: 'returned', attempt });
    this.#forget(claim);
  }

  #forget(claim: Claim): void {
    claim.end();
    this.#claims.delete(claim.attempt);
    this.#ready.delete(claim.attempt);
  }

  #hearProcess(messages: readonly FromSession[]): void {
    for (const message of messages) {
      this.#isOpen ||= message.kind === 'ready';
      const ended =
        message.kind === 'report' || message.kind === 'returned'
          ? this.#claims.get(message.attempt)
          : undefined;
      if (ended) this.#forget(ended);
      this.admitted -= Number(ended !== undefined);
      this.channel.send(message.kind === 'report' ? this.#keep(message, ended!) : message);
    }
    this.#daemon.admitCalls();
  }

  /** Takes what a call has made into the cache, until the master closes its attempt. */
  #keep(report: Extract<FromSession, { kind: 'report' }>, { borrowed }: Claim): Report {
    const { attempt } = report;
    this.finished++;
    if (report.made.length + borrowed.length === 0) return report;
    const claim = Object.assign(this.#claim(attempt), { stage: 'reported' });
    try {
      const made = report.made.map(({ file, ...reference }) => {
        this.#daemon.cache.adopt(reference, file);
        claim.pin(reference.digest);
        return reference;
      });
      const changed = borrowed.find((shared) => !isUnchanged(shared));
      if (changed) throw new Error(`${changed.file} changed meanwhile`);
      if (made.length === 0) this.#forget(claim);
      return { ...report, made };
    } catch (error) {
      this.#forget(claim);
      return abandonment(attempt, `lost a file on its worker (${messageOf(error)})`);
    }
  }
}
