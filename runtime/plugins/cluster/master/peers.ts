import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Redis } from 'ioredis';
import { refusalIn } from '../broker.js';
import { Channel, GIVEN_UP, type MailboxMessage } from '../channel.js';
import { KeyPair } from '../cipher.js';
import { ownVersion } from '../identity.js';
import type { ToMaster, ToWorker } from '../messages.js';
import { Mailbox } from '../mailbox.js';
import { messageOf } from '../problem.js';
import { announce, BEAT_MS, callRoll, type Advert } from '../roster.js';
import { Peer, HostTally } from './host.js';

export interface PeerListener {
  /** The first message for a worker. */
  opening(peer: Peer): ToWorker;
  /** Its stage has changed, or the slots that others hold. */
  changed(peer: Peer): void;
  hear(peer: Peer, message: ToMaster): void;
}

/** With its lease, this is how long a silent worker has. It must cover a worker's return to a restarted broker. */
const ABSENCE_MS = 2500;
const ACKNOWLEDGING_MS = 30_000;
const OPENING_MS = 600_000;
const RETRY_UNUSABLE_MS = 10_000;

function majorOf(version: string): string {
  return version.split('.')[0];
}

/** Follows the roster, and keeps a channel open to each worker that can serve the run. */
export class Peers {
  readonly tallies = new Map<string, HostTally>();
  /** For how long the broker has not answered. */
  silentMs = 0;
  /** Why, if it has answered with an error. It completes "The broker ...". */
  refusal: string | undefined;
  hasCalledRoll = false;
  readonly #id = `run-${randomUUID()}`;
  readonly #version = ownVersion();
  readonly #redis: Redis;
  readonly #mailbox: Mailbox;
  readonly #listener: PeerListener;
  /** By the id of the worker. */
  readonly #peers = new Map<string, Peer>();
  #lanes: number;
  #beat: Promise<void> | undefined;
  #isParting = false;

  constructor(redis: Redis, firstLane: number, listener: PeerListener) {
    this.#redis = redis;
    this.#lanes = firstLane;
    this.#listener = listener;
    this.#mailbox = new Mailbox(redis, this.#id, (message) => this.#read(message));
  }

  get all(): Iterable<Peer> {
    return this.#peers.values();
  }

  async follow(): Promise<void> {
    for (; !this.#isParting; await sleep(BEAT_MS)) {
      this.silentMs += BEAT_MS;
      if (this.#redis.status !== 'ready') continue;
      this.#beat ??= this.#callRoll()
        .catch((error: unknown) => void (this.refusal = refusalIn(error)))
        .finally(() => (this.#beat = undefined));
    }
  }

  /** Its calls go elsewhere. If it is still on the roster, it is taken in again as a new one. */
  lose(peer: Peer, farewell?: string): void {
    if (peer.stage === 'lost') return;
    peer.stage = 'lost';
    this.#peers.delete(peer.advert.id);
    void peer.channel?.end(farewell);
    peer.life.abort();
    peer.depot.close();
    this.#listener.changed(peer);
  }

  /** Tells the workers, which then remove the run's files. */
  async part(): Promise<void> {
    this.#isParting = true;
    if (this.#redis.status !== 'ready') return;
    const farewells = [...this.all].map(async ({ channel }) => channel?.end('the run is over'));
    await Promise.all([...farewells, this.#beat, this.#mailbox.stopReading()]);
    await this.#mailbox.remove('runs', this.#id);
  }

  async #callRoll(): Promise<void> {
    const [, { present, lapsed }] = await Promise.all([
      announce(this.#redis, 'runs', { id: this.#id }),
      callRoll<Advert>(this.#redis, 'workers'),
    ]);
    if (this.#isParting) return;
    this.silentMs = 0;
    this.refusal = undefined;
    this.hasCalledRoll = true;
    for (const peer of this.all) {
      peer.absentMs += BEAT_MS;
      // Sending the code may take long, but a worker acknowledges a message at once.
      const patienceMs = peer.channel?.isSettled ? OPENING_MS : ACKNOWLEDGING_MS;
      if ((peer.ageMs += BEAT_MS) > patienceMs) this.#shun(peer, 'it does not answer');
      peer.channel?.tick(BEAT_MS, peer.held > 0);
    }
    for (const advert of present) this.#meet(advert);
    for (const peer of this.all)
      if (peer.absentMs > ABSENCE_MS) this.lose(peer, 'the run took this worker for lost');
    const isPresent = new Set(present.map(({ id }) => id));
    for (const id of new Set([...lapsed, ...this.#mailbox.addressees]))
      if (!this.#peers.has(id) && !isPresent.has(id)) void this.#mailbox.remove('workers', id);
  }

  #meet(advert: Advert): void {
    const known = this.#peers.get(advert.id);
    if (known) {
      const taken = advert.runs > 1 ? Math.max(0, advert.busy - known.held) : 0;
      const hasChanged = taken !== known.taken;
      Object.assign(known, { advert, taken, absentMs: 0 });
      if (hasChanged) this.#listener.changed(known);
    } else if (!advert.isDraining) {
      if (!this.tallies.has(advert.id)) {
        this.tallies.set(advert.id, new HostTally(advert.name, this.#lanes));
        this.#lanes += advert.slots;
      }
      const peer = new Peer(advert, this.tallies.get(advert.id)!);
      peer.taken = advert.busy;
      this.#peers.set(advert.id, peer);
      this.#open(peer).catch((error: unknown) => this.#shun(peer, messageOf(error)));
    }
  }

  async #open(peer: Peer): Promise<void> {
    const { id, version, node, publicKey } = peer.advert;
    // Another engine may round, format or serialise otherwise.
    if (majorOf(node) !== majorOf(process.versions.node))
      throw new Error(`it has Node ${majorOf(node)}, and this machine ${majorOf(process.versions.node)}`);
    if (version !== this.#version)
      throw new Error(`it has superscalar ${version}, and this machine ${this.#version}`);
    await peer.depot.reach();
    if (peer.stage !== 'opening' || this.#isParting) return;
    const post = (message: MailboxMessage): Promise<unknown> => this.#mailbox.send(id, message);
    const keys = new KeyPair();
    const cipher = keys.cipherWith(publicKey);
    peer.channel = new Channel(keys.publicKey, this.#id, cipher, post, (message) =>
      this.#hear(peer, message),
    );
    peer.send(this.#listener.opening(peer));
  }

  #shun(peer: Peer, flaw: string): void {
    if (peer.stage !== 'opening') return;
    Object.assign(peer, { stage: 'unusable', flaw });
    void peer.channel?.end(flaw);
    setTimeout(() => this.lose(peer), RETRY_UNUSABLE_MS);
    this.#listener.changed(peer);
  }

  #read(message: MailboxMessage): void {
    const peer = this.#peers.get(message.from);
    if (peer?.channel?.id !== message.channel) return;
    const farewell = peer.channel.farewellIn(message);
    if (farewell === undefined) peer.channel.receive(message);
    else if (peer.stage === 'opening' && farewell !== GIVEN_UP) this.#shun(peer, farewell);
    else this.lose(Object.assign(peer, { flaw: farewell }));
  }

  #hear(peer: Peer, message: ToMaster): void {
    if (message.kind === 'refused') return this.#shun(peer, message.reason);
    if (message.kind !== 'ready' && message.kind !== 'draining') return this.#listener.hear(peer, message);
    if (peer.stage === 'draining') return;
    peer.stage = message.kind;
    this.#listener.changed(peer);
  }
}
