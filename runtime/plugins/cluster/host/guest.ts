import type { ChildProcess } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { serialize } from 'node:v8';
import { removeStaging } from '../../../effects/files/retire.js';
import { Channel, type Letter } from '../channel.js';
import type { Cipher } from '../cipher.js';
import {
  abandonment,
  type Order,
  type Reply,
  type Report,
  type Run,
  type Sought,
  type Ticket,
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

/** What a guest has of the daemon. */
export interface House {
  readonly id: string;
  readonly slots: number;
  readonly cache: ObjectCache;
  readonly fetcher: Fetcher;
  readonly processes: Processes;
  readonly isDraining: boolean;
  post(to: string, letter: Letter): Promise<unknown>;
  /** A guest has calls that are ready, or has left a slot free. */
  admitCalls(): void;
  dismiss(guest: Guest, reason: string): Promise<void>;
}

function lacks(error: unknown): string {
  return `needs data that did not reach its worker (${messageOf(error)})`;
}

/** One run on this worker: its channel, its calls, and a process of its own, so that it shares no state with others. */
export class Guest {
  readonly run: string;
  readonly channel: Channel<ToMaster, ToWorker>;
  program = 'a run';
  /** How many calls its process holds, and how many it has finished. */
  admitted = 0;
  finished = 0;
  absentMs = 0;
  readonly #house: House;
  readonly #folder: string;
  readonly #claims = new Map<Ticket, Claim>();
  /** The calls that have all their objects. */
  readonly #ready = new Map<Ticket, ToSession>();
  readonly #toSession = batching<ToSession>((messages) => this.#session?.send(messages, () => {}));
  #session: ChildProcess | undefined;
  #isOpen = false;

  constructor(house: House, { channel, from }: Letter, cipher: Cipher, folder: string) {
    this.run = from;
    this.channel = new Channel(
      channel,
      house.id,
      cipher,
      (letter) => house.post(from, letter),
      (message) => this.#hear(message),
    );
    this.#house = house;
    this.#folder = folder;
  }

  get hasReadyCall(): boolean {
    return this.#isOpen && this.#ready.size > 0;
  }

  /** Whether it runs nothing, and the master has all its results. */
  get isIdle(): boolean {
    return this.channel.isSettled && [...this.#claims.keys()].every((ticket) => ticket === 0);
  }

  admit(ticket = this.#ready.keys().next().value!): void {
    const claim = this.#claims.get(ticket)!;
    claim.stage = 'admitted';
    this.admitted++;
    this.#toSession(this.#ready.get(ticket)!);
    if (claim.urge) this.#toSession(claim.urge);
    this.#ready.delete(ticket);
  }

  /** Gives back the calls that have not started. */
  drain(): void {
    this.channel.send({ kind: 'draining' });
    for (const ticket of this.#claims.keys()) if (ticket !== 0) this.#recall(ticket);
  }

  async close(): Promise<void> {
    const session = this.#session;
    this.#session = undefined;
    if (session?.kill('SIGKILL')) await new Promise((resolve) => session.on('exit', resolve));
    for (const claim of this.#claims.values()) claim.end();
    this.#house.cache.forget(this.channel.id);
    removeStaging(this.#folder);
  }

  #hear(message: ToWorker): void {
    if (message.kind === 'open') return void this.#open(message.run, message.sought);
    if (message.kind === 'order') return this.#prepare(message);
    const claim = this.#claims.get(message.ticket);
    if (claim === undefined) return;
    if (message.kind === 'unavailable') claim.refuse(message.digest);
    else if (message.kind === 'reply') void this.#passReply(claim, message);
    else if (message.kind === 'recall') this.#recall(claim.ticket);
    else if (claim.stage === 'admitted') this.#toSession(message);
    else if (message.kind === 'close') this.#forget(claim);
    else if (message.kind === 'urge') this.#admitIfUrged(Object.assign(claim, { urge: message }));
  }

  /** The slots may all be held by later calls of the run, which only its own process can stop. */
  #admitIfUrged({ urge, stage, ticket }: Claim): void {
    if (urge && stage === 'ready' && this.admitted > 0) this.admit(ticket);
  }

  async #open(run: Run, sought: readonly Sought[]): Promise<void> {
    this.program = run.program;
    try {
      this.#house.cache.prepare();
      mkdirSync(this.#folder);
      const session = (this.#session = this.#house.processes.take(run));
      const end = (reason: string): void => void (this.#session && this.#house.dismiss(this, reason));
      session.on('message', (messages: FromSession[]) => this.#session && this.#hearSession(messages));
      session.on('error', (error) => end(`its process failed (${error.message})`));
      session.on('exit', (code, signal) => end(`its process ended with ${signal ?? `code ${code}`}`));
      const files = await this.#obtain(sought, this.#claim(0));
      this.#toSession({ kind: 'open', run, slots: this.#house.slots, folder: this.#folder, files });
    } catch (error) {
      this.channel.send({ kind: 'refused', reason: `it could not take the code (${messageOf(error)})` });
    }
  }

  #claim(ticket: Ticket): Claim {
    const claim = new Claim(ticket, this.#house.cache, this.channel);
    this.#claims.set(ticket, claim);
    return claim;
  }

  async #obtain(sought: readonly Sought[], claim: Claim): Promise<Files> {
    const { fetcher } = this.#house;
    const fetches = sought.map(async (one) => [one.digest, await fetcher.obtain(one, claim)] as const);
    return Object.fromEntries(await Promise.all(fetches));
  }

  /** A call takes no slot before its objects are here. */
  #prepare(order: Order): void {
    const { ticket, sought } = order;
    const claim = this.#claim(ticket);
    if (this.#house.isDraining) return this.drain();
    const ready = (files: Files): void => {
      if (claim.isOver) return;
      claim.stage = 'ready';
      this.#ready.set(ticket, { kind: 'order', order, files });
      this.#admitIfUrged(claim);
      this.#house.admitCalls();
    };
    if (sought.length === 0) return ready({});
    this.#obtain(sought, claim).then(ready, (error: unknown) => {
      if (claim.isOver) return;
      this.channel.send(abandonment(ticket, lacks(error)));
      this.#forget(claim);
    });
  }

  async #passReply(claim: Claim, { id, body, sought }: Extract<ToWorker, { kind: 'reply' }>): Promise<void> {
    try {
      this.#toSession({ kind: 'reply', id, body, files: await this.#obtain(sought, claim) });
    } catch (error) {
      this.#toSession({
        kind: 'reply',
        id,
        body: serialize({ refusal: lacks(error) } satisfies Reply),
        files: {},
      });
    }
  }

  #recall(ticket: Ticket): void {
    const claim = this.#claims.get(ticket)!;
    if (claim.stage === 'admitted') this.#toSession({ kind: 'recall', ticket });
    if (claim.stage === 'admitted' || claim.stage === 'reported') return;
    this.channel.send({ kind: 'returned', ticket });
    this.#forget(claim);
  }

  #forget(claim: Claim): void {
    claim.end();
    this.#claims.delete(claim.ticket);
    this.#ready.delete(claim.ticket);
  }

  #hearSession(messages: readonly FromSession[]): void {
    for (const message of messages) {
      this.#isOpen ||= message.kind === 'ready';
      const ended =
        message.kind === 'report' || message.kind === 'returned'
          ? this.#claims.get(message.ticket)
          : undefined;
      if (ended) this.#forget(ended);
      this.admitted -= Number(ended !== undefined);
      this.channel.send(message.kind === 'report' ? this.#keep(message, ended!) : message);
    }
    this.#house.admitCalls();
  }

  /** Takes what a call has made into the cache, until the master closes its ticket. */
  #keep(report: Extract<FromSession, { kind: 'report' }>, { borrowed }: Claim): Report {
    const { ticket } = report;
    this.finished++;
    if (report.made.length + borrowed.length === 0) return report;
    const claim = Object.assign(this.#claim(ticket), { stage: 'reported' });
    try {
      const made = report.made.map(({ file, ...reference }) => {
        this.#house.cache.adopt(reference, file);
        claim.pin(reference.digest);
        return reference;
      });
      const changed = borrowed.find((shared) => !isUnchanged(shared));
      if (changed) throw new Error(`${changed.file} changed meanwhile`);
      if (made.length === 0) this.#forget(claim);
      return { ...report, made };
    } catch (error) {
      this.#forget(claim);
      return abandonment(ticket, `lost a file on its worker (${messageOf(error)})`);
    }
  }
}
