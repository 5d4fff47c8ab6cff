// Workers that speak the real protocol through the real broker, and only pretend to run `nap`.
import { deserialize, serialize } from 'node:v8';
import { connect } from '../../runtime/plugins/cluster/broker.js';
import { Channel, type MailboxMessage } from '../../runtime/plugins/cluster/channel.js';
import { KeyPair } from '../../runtime/plugins/cluster/cipher.js';
import { ownFacts, ownLibc, ownVersion } from '../../runtime/plugins/cluster/identity.js';
import type { Inputs, Order, Results, ToMaster, ToWorker } from '../../runtime/plugins/cluster/messages.js';
import { DepotServer } from '../../runtime/plugins/cluster/objects/server.js';
import { Mailbox } from '../../runtime/plugins/cluster/mailbox.js';
import { announce, BEAT_MS, type Advert } from '../../runtime/plugins/cluster/roster.js';
import { Classes } from '../../runtime/values/classes.js';
import { decodeInput, encodeOutcome } from '../../runtime/values/codec/index.js';
import { now } from '../../runtime/shared/clock.js';
import { CallState } from '../../runtime/shared/slots.js';

const [url, count] = process.argv.slice(2);
const redis = await connect({ url });
const realm = new Classes();
const server = new DepotServer({ fileOf: () => undefined, take: () => undefined }, false);
const depot = {
  addresses: [`127.0.0.1:${await server.listen('127.0.0.1', 0)}`],
  key: server.key,
  encrypts: false,
};
const keys = new KeyPair();
const common = {
  publicKey: keys.publicKey,
  pid: process.pid,
  version: ownVersion(),
  libc: ownLibc(),
  busy: 0,
  runs: 1,
  isDraining: false,
};

/** It has one slot. */
class SimulatedWorker {
  readonly advert: Advert;
  readonly #mailbox: Mailbox;
  readonly #orders: Order[] = [];
  channel: Channel<ToMaster, ToWorker> | undefined;

  constructor(id: string) {
    this.advert = {
      ...ownFacts(id, 1, []),
      ...common,
      id,
      cacheLimit: 1e12,
      cacheBytes: 0,
      shared: [],
      depot,
    };
    this.#mailbox = new Mailbox(redis, id, (message) => this.#read(message));
  }

  #read(message: MailboxMessage): void {
    const post = (reply: MailboxMessage): Promise<unknown> => this.#mailbox.send(message.from, reply);
    if (this.channel?.id !== message.channel)
      this.channel = new Channel(
        message.channel,
        this.advert.id,
        keys.cipherWith(message.channel),
        post,
        (item) => this.#hear(item),
      );
    if (message.farewell === undefined) this.channel.receive(message);
    else void this.channel.end();
  }

  #hear(message: ToWorker): void {
    if (message.kind === 'open') this.channel!.send({ kind: 'ready' });
    if (message.kind === 'order' && this.#orders.push(message) === 1) this.#run();
    const place =
      message.kind === 'recall' ? this.#orders.findIndex(({ attempt }) => attempt === message.attempt) : -1;
    if (place > 0)
      this.channel!.send({ kind: 'returned', attempt: this.#orders.splice(place, 1)[0].attempt });
  }

  #run(): void {
    const [{ attempt, body }] = this.#orders;
    const { input } = deserialize(body as Uint8Array) as Inputs;
    const decoded = decodeInput(input as Uint8Array, realm, {
      memoryFor: () => new Uint8Array(),
      watch: true,
    });
    const results = serialize({ outcome: encodeOutcome([0], decoded, realm), targets: [] } satisfies Results);
    const started = now();
    setTimeout(() => {
      this.channel!.send({
        kind: 'report',
        attempt,
        state: CallState.Returned,
        thread: 0,
        started,
        ended: now(),
        body: results,
        made: [],
      });
      this.#orders.shift();
      if (this.#orders.length > 0) this.#run();
    }, Number(decoded.roots[1]));
  }
}

redis.setMaxListeners(0);
const workers = Array.from(
  { length: Number(count) },
  (_, index) => new SimulatedWorker(`simulated-${index}`),
);
const beat = (): Promise<unknown> =>
  Promise.all(workers.map(({ advert }) => announce(redis, 'workers', advert)));
await beat();
setInterval(() => {
  for (const { channel } of workers) channel?.tick(2 * BEAT_MS);
  void beat();
}, 2 * BEAT_MS);
console.log('ready');
