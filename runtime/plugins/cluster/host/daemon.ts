import { randomUUID } from 'node:crypto';
import { mkdirSync, mkdtempSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Redis } from 'ioredis';
import { startJanitor } from '../../../effects/sandbox/janitor.js';
import { removeStaging } from '../../../effects/files/retire.js';
import { plural } from '../../monitor/words.js';
import { connect, refusalIn } from '../broker.js';
import { GIVEN_UP, type MailboxMessage } from '../channel.js';
import { KeyPair } from '../cipher.js';
import { ownFacts, ownLibc, ownVersion } from '../identity.js';
import { ObjectCache } from '../objects/cache.js';
import { DepotServer } from '../objects/server.js';
import { Mailbox } from '../mailbox.js';
import { ClusterProblem, messageOf } from '../problem.js';
import { announce, BEAT_MS, callRoll, type Advert, type Depot } from '../roster.js';
import { describeBroker, type BrokerSettings } from '../settings.js';
import { formatAddress, namesFor, parseAddress } from './addresses.js';
import { Fetcher } from './fetcher.js';
import { WorkerSession, type DaemonServices } from './session.js';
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
export class Daemon implements DaemonServices {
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
  readonly #mailbox: Mailbox;
  readonly #keys = new KeyPair();
  readonly #fixed: Omit<Advert, 'busy' | 'runs' | 'isDraining' | 'cacheBytes'>;
  /** By channel. The one that was served last comes last. */
  readonly #sessions = new Map<string, WorkerSession>();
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
    this.#mailbox = new Mailbox(this.#redis, this.id, (message) => this.#read(message));
    this.stopped = this.#live();
    settings.log(
      `${name} is ready: ${plural(slots, 'slot')}, broker ${describeBroker(broker.url)}, cache at ${depot.addresses.join(' and ')}`,
    );
  }

  /** Finishes the calls that have started, hands over their results, and stops. */
  drain(): void {
    this.isDraining = true;
    this.#settings.log('draining; stop it again to end its calls at once');
    for (const session of this.#sessions.values()) session.drain();
  }

  stop(): void {
    this.#isStopping = true;
  }

  post(to: string, message: MailboxMessage): Promise<unknown> {
    return this.#mailbox.send(to, message);
  }

  /** A run that has the worker to itself is held to the slots by its own threads, which saves a trip for each call. */
  admitCalls(): void {
    for (;;) {
      const sessions = [...this.#sessions.values()];
      const waiting = sessions.filter(({ hasReadyCall }) => hasReadyCall);
      if (waiting.length === 0 || (sessions.length > 1 && this.#admitted >= this.slots)) return;
      const session = waiting.reduce((a, b) => (b.admitted < a.admitted ? b : a));
      session.admit();
      this.#sessions.delete(session.channel.id);
      this.#sessions.set(session.channel.id, session);
    }
  }

  /** With `tells`, the master hears why. */
  async dismiss(session: WorkerSession, reason: string, tells = true): Promise<void> {
    const { channel, program, finished } = session;
    if (!this.#sessions.delete(channel.id)) return;
    this.#remember(channel.id);
    const farewell = channel.end(tells ? reason : undefined);
    await session.close();
    this.#settings.log(`${program}: ${reason}, after ${plural(finished, 'call')}`);
    this.admitCalls();
    await farewell;
  }

  get #admitted(): number {
    return [...this.#sessions.values()].reduce((sum, { admitted }) => sum + admitted, 0);
  }

  #remember(channel: string): void {
    if (this.#endedChannels.add(channel).size > CHANNELS_REMEMBERED)
      this.#endedChannels.delete(this.#endedChannels.values().next().value!);
  }

  #read(message: MailboxMessage): void {
    const { channel, from, farewell } = message;
    const session = this.#sessions.get(channel);
    if (farewell !== undefined) {
      const reason = session?.channel.farewellIn(message);
      if (session === undefined) this.#remember(channel);
      else if (reason !== undefined) void this.dismiss(session, reason, false);
    } else if (this.#endedChannels.has(channel) || this.#isStopping) {
      void this.post(from, { channel, from: this.id, heard: 0, farewell: GIVEN_UP });
    } else (session ?? this.#welcome(message))?.channel.receive(message);
  }

  #welcome(message: MailboxMessage): WorkerSession | undefined {
    let cipher;
    try {
      cipher = this.#keys.cipherWith(message.channel);
    } catch {
      return undefined; // No master wrote it.
    }
    // A master that took this worker for lost begins anew.
    for (const older of this.#sessions.values())
      if (older.run === message.from) void this.dismiss(older, 'the run has lost touch', false);
    const session = new WorkerSession(this, message, cipher, `${this.#folder}/run-${++this.#visits}`);
    this.#sessions.set(message.channel, session);
    return session;
  }

  async #live(): Promise<void> {
    const settings = this.#settings;
    let beat: Promise<void> | undefined;
    let refusal: string | undefined;
    const hear = (latest: string | undefined): void => {
      if (latest !== refusal) settings.log(`the broker ${latest ?? 'is back'}`);
      refusal = latest;
    };
    for (let wasConnected = true, idleMs = 0; !this.#isStopping; await sleep(BEAT_MS)) {
      const isConnected = this.#redis.status === 'ready';
      if (isConnected !== wasConnected)
        settings.log(isConnected ? 'the broker is back' : 'lost the broker; trying again');
      wasConnected = isConnected;
      if (isConnected)
        beat ??= this.#beat()
          .then(
            () => hear(undefined),
            (error: unknown) => hear(refusalIn(error) ?? refusal),
          )
          .finally(() => (beat = undefined));
      idleMs = this.#sessions.size > 0 ? 0 : idleMs + BEAT_MS;
      if (idleMs > 0) this.processes.prepare();
      const isDrained = this.isDraining && [...this.#sessions.values()].every(({ isIdle }) => isIdle);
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
      runs: this.#sessions.size,
      isDraining: this.isDraining,
      cacheBytes: this.cache.bytes,
    };
    const [, { present, lapsed }] = await Promise.all([
      announce(this.#redis, 'workers', advert),
      callRoll<{ id: string }>(this.#redis, 'runs'),
    ]);
    const isPresent = (run: string): boolean => present.some(({ id }) => id === run);
    const hasSession = (run: string): boolean =>
      [...this.#sessions.values()].some((session) => session.run === run);
    for (const session of this.#sessions.values()) {
      session.channel.tick(BEAT_MS);
      session.absentMs = isPresent(session.run) ? 0 : session.absentMs + BEAT_MS;
      if (session.absentMs > RUN_PATIENCE_MS) void this.dismiss(session, 'the run has vanished', false);
    }
    // A late message of ours may have made a run's queue anew.
    for (const run of new Set([...lapsed, ...this.#mailbox.addressees]))
      if (!hasSession(run) && !isPresent(run)) await this.#mailbox.remove('runs', run);
  }

  async #part(beat: Promise<void> | undefined): Promise<void> {
    await Promise.all(
      [...this.#sessions.values()].map((session) => this.dismiss(session, 'the worker was stopped')),
    );
    await Promise.all([beat, this.#mailbox.stopReading()]);
    await this.#mailbox.remove('workers', this.id);
  }
}
