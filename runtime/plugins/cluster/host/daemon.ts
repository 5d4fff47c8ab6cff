import { randomUUID } from 'node:crypto';
import { mkdirSync, mkdtempSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Redis } from 'ioredis';
import { startJanitor } from '../../../effects/sandbox/processes.js';
import { removeStaging } from '../../../effects/files/retire.js';
import { plural } from '../../monitor/words.js';
import { connect } from '../broker.js';
import { GIVEN_UP, type Letter } from '../channel.js';
import { KeyPair } from '../cipher.js';
import { ownFacts, ownLibc, ownVersion } from '../identity.js';
import { ObjectCache } from '../objects/cache.js';
import { DepotServer } from '../objects/server.js';
import { Post } from '../post.js';
import { ClusterProblem, messageOf } from '../problem.js';
import { announce, BEAT_MS, callRoll, type Advert, type Depot } from '../roster.js';
import { describeBroker, type BrokerSettings } from '../settings.js';
import { formatAddress, namesFor, parseAddress } from './addresses.js';
import { Fetcher } from './fetcher.js';
import { Guest, type House } from './guest.js';
import { Processes } from './processes.js';
import { Shares } from './shares.js';

export interface WorkerSettings {
  readonly broker: BrokerSettings;
  readonly name: string;
  readonly slots: number;
  readonly tags: readonly string[];
  readonly cacheDir: string;
  readonly cacheLimit: number;
  readonly shared: readonly string[];
  readonly listen: string | undefined;
  readonly advertise: readonly string[] | undefined;
  readonly encrypts: boolean;
  readonly idleExitMs: number;
  log(line: string): void;
}

/** How long a run may be missing from the roster, as after a restart of the broker, before its files go. */
const RUN_PATIENCE_MS = 5000;
const PARTING_MS = 1500;
const CHANNELS_REMEMBERED = 1024;

function makeFolder(parent: string): string {
  try {
    mkdirSync(parent, { recursive: true });
    return realpathSync(mkdtempSync(join(parent, 'superscalar-worker-')));
  } catch (error) {
    throw new ClusterProblem(
      `Cannot make a cache in ${parent} (${messageOf(error)}). Choose another with --cache-dir.`,
    );
  }
}

/** `superscalar worker`. It runs no code of a program's, so its heartbeats and its depot never wait for a task. */
export class Daemon implements House {
  readonly id = `worker-${randomUUID()}`;
  readonly slots: number;
  readonly cache: ObjectCache;
  readonly fetcher: Fetcher;
  readonly processes = new Processes();
  readonly stopped: Promise<void>;
  isDraining = false;
  readonly #settings: WorkerSettings;
  readonly #redis: Redis;
  readonly #folder: string;
  readonly #post: Post;
  readonly #keys = new KeyPair();
  readonly #fixed: Omit<Advert, 'busy' | 'runs' | 'isDraining' | 'cacheBytes'>;
  /** By channel. The one that was served last comes last. */
  readonly #guests = new Map<string, Guest>();
  readonly #endedChannels = new Set<string>();
  #visits = 0;
  #isStopping = false;

  static async start(settings: WorkerSettings): Promise<Daemon> {
    const shares = new Shares(settings.shared);
    const listen = settings.listen === undefined ? undefined : parseAddress(settings.listen, '--listen');
    const advertised = settings.advertise?.map((text) => parseAddress(text, '--advertise'));
    const redis = await connect(settings.broker);
    const folder = makeFolder(settings.cacheDir);
    startJanitor(folder);
    const cache = new ObjectCache(`${folder}/objects`, settings.cacheLimit);
    const fetcher = new Fetcher(cache, shares);
    const server = new DepotServer(fetcher, settings.encrypts);
    const towardsBroker = redis.stream.localAddress!;
    const { host, port: wanted } = listen ?? { host: towardsBroker, port: 0 };
    const port = await server.listen(host, wanted).catch((error: unknown) => {
      throw new ClusterProblem(
        `Cannot serve the cache (${messageOf(error)}). Choose another address with --listen.`,
      );
    });
    const addresses = (advertised ?? namesFor(host, towardsBroker)).map((address) =>
      formatAddress({ host: address.host, port: address.port || port }),
    );
    const depot = { addresses, key: server.key, encrypts: settings.encrypts };
    return new Daemon(settings, { redis, folder, cache, fetcher, shares, depot });
  }

  private constructor(
    settings: WorkerSettings,
    parts: {
      redis: Redis;
      folder: string;
      cache: ObjectCache;
      fetcher: Fetcher;
      shares: Shares;
      depot: Depot;
    },
  ) {
    const { name, slots, tags, cacheLimit, broker } = settings;
    const { depot, shares } = parts;
    this.#settings = settings;
    this.slots = slots;
    this.cache = parts.cache;
    this.fetcher = parts.fetcher;
    this.#redis = parts.redis;
    this.#folder = parts.folder;
    this.#fixed = {
      ...ownFacts(name, slots, tags),
      id: this.id,
      pid: process.pid,
      publicKey: this.#keys.publicKey,
      version: ownVersion(),
      libc: ownLibc(),
      cacheLimit,
      shared: shares.folders,
      depot,
    };
    this.#post = new Post(this.#redis, this.id, (letter) => this.#read(letter));
    this.stopped = this.#live();
    settings.log(
      `${name} is ready: ${plural(slots, 'slot')}, broker ${describeBroker(broker.url)}, cache at ${depot.addresses.join(' and ')}`,
    );
  }

  /** Finishes the calls that have started, hands over their results, and stops. */
  drain(): void {
    this.isDraining = true;
    this.#settings.log('draining; stop it again to end its calls at once');
    for (const guest of this.#guests.values()) guest.drain();
  }

  stop(): void {
    this.#isStopping = true;
  }

  post(to: string, letter: Letter): Promise<unknown> {
    return this.#post.send(to, letter);
  }

  /** A run that has the worker to itself is held to the slots by its own threads, which saves a trip for each call. */
  admitCalls(): void {
    for (;;) {
      const guests = [...this.#guests.values()];
      const waiting = guests.filter(({ hasReadyCall }) => hasReadyCall);
      if (waiting.length === 0 || (guests.length > 1 && this.#admitted >= this.slots)) return;
      const guest = waiting.reduce((a, b) => (b.admitted < a.admitted ? b : a));
      guest.admit();
      this.#guests.delete(guest.channel.id);
      this.#guests.set(guest.channel.id, guest);
    }
  }

  /** With `tells`, the master hears why. */
  async dismiss(guest: Guest, reason: string, tells = true): Promise<void> {
    const { channel, program, finished } = guest;
    if (!this.#guests.delete(channel.id)) return;
    this.#remember(channel.id);
    const farewell = channel.end(tells ? reason : undefined);
    await guest.close();
    this.#settings.log(`${program}: ${reason}, after ${plural(finished, 'call')}`);
    this.admitCalls();
    await farewell;
  }

  get #admitted(): number {
    return [...this.#guests.values()].reduce((sum, { admitted }) => sum + admitted, 0);
  }

  #remember(channel: string): void {
    if (this.#endedChannels.add(channel).size > CHANNELS_REMEMBERED)
      this.#endedChannels.delete(this.#endedChannels.values().next().value!);
  }

  #read(letter: Letter): void {
    const { channel, from, farewell } = letter;
    const guest = this.#guests.get(channel);
    if (farewell !== undefined) {
      const reason = guest?.channel.farewellIn(letter);
      if (guest === undefined) this.#remember(channel);
      else if (reason !== undefined) void this.dismiss(guest, reason, false);
    } else if (this.#endedChannels.has(channel) || this.#isStopping) {
      void this.post(from, { channel, from: this.id, heard: 0, farewell: GIVEN_UP });
    } else (guest ?? this.#welcome(letter))?.channel.receive(letter);
  }

  #welcome(letter: Letter): Guest | undefined {
    let cipher;
    try {
      cipher = this.#keys.cipherWith(letter.channel);
    } catch {
      return undefined; // No master wrote it.
    }
    // A master that took this worker for lost begins anew.
    for (const older of this.#guests.values())
      if (older.run === letter.from) void this.dismiss(older, 'the run has lost touch', false);
    const guest = new Guest(this, letter, cipher, `${this.#folder}/run-${++this.#visits}`);
    this.#guests.set(letter.channel, guest);
    return guest;
  }

  async #live(): Promise<void> {
    const settings = this.#settings;
    let beat: Promise<void> | undefined;
    for (let wasConnected = true, idleMs = 0; !this.#isStopping; await sleep(BEAT_MS)) {
      const isConnected = this.#redis.status === 'ready';
      if (isConnected !== wasConnected)
        settings.log(isConnected ? 'the broker is back' : 'lost the broker; trying again');
      wasConnected = isConnected;
      if (isConnected)
        beat ??= this.#beat()
          .catch(() => {})
          .finally(() => (beat = undefined));
      idleMs = this.#guests.size > 0 ? 0 : idleMs + BEAT_MS;
      if (idleMs > 0) this.processes.prepare();
      const isDrained = this.isDraining && [...this.#guests.values()].every(({ isIdle }) => isIdle);
      if (isDrained || idleMs > settings.idleExitMs) break;
    }
    this.#isStopping = true;
    await Promise.race([this.#part(beat), sleep(PARTING_MS)]);
    removeStaging(this.#folder);
    settings.log('stopped');
  }

  async #beat(): Promise<void> {
    const busy = Math.min(this.slots, this.#admitted);
    const advert: Advert = {
      ...this.#fixed,
      busy,
      runs: this.#guests.size,
      isDraining: this.isDraining,
      cacheBytes: this.cache.bytes,
    };
    const [, { present, lapsed }] = await Promise.all([
      announce(this.#redis, 'workers', advert),
      callRoll<{ id: string }>(this.#redis, 'runs'),
    ]);
    const isPresent = (run: string): boolean => present.some(({ id }) => id === run);
    const isGuest = (run: string): boolean => [...this.#guests.values()].some((guest) => guest.run === run);
    for (const guest of this.#guests.values()) {
      guest.channel.tick(BEAT_MS);
      guest.absentMs = isPresent(guest.run) ? 0 : guest.absentMs + BEAT_MS;
      if (guest.absentMs > RUN_PATIENCE_MS) void this.dismiss(guest, 'the run has vanished', false);
    }
    // A late letter of ours may have made a run's queue anew.
    for (const run of new Set([...lapsed, ...this.#post.addressees]))
      if (!isGuest(run) && !isPresent(run)) await this.#post.bury('runs', run);
  }

  async #part(beat: Promise<void> | undefined): Promise<void> {
    await Promise.all(
      [...this.#guests.values()].map((guest) => this.dismiss(guest, 'the worker was stopped')),
    );
    await Promise.all([beat, this.#post.stopReading()]);
    await this.#post.bury('workers', this.id);
  }
}
