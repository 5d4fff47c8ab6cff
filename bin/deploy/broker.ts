// The broker, as a deployment sees it from this machine.
import type { Redis } from 'ioredis';
import { connect, isLoopback } from '../../runtime/plugins/cluster/broker.js';
import { type HostAddress, parseAddress } from '../../runtime/plugins/cluster/host/addresses.js';
import { ClusterProblem } from '../../runtime/plugins/cluster/problem.js';
import { type Advert, listWorkers } from '../../runtime/plugins/cluster/roster.js';
import { type BrokerSettings, describeBroker } from '../../runtime/plugins/cluster/settings.js';

const READING_MS = 400;
const ANSWER_MS = 20_000;

export function addressOf({ url }: BrokerSettings, via?: string): HostAddress {
  const named = new URL(url);
  const { host, port } = parseAddress(via ?? named.host, "The broker's address");
  return { host, port: port || Number(named.port || 6379) };
}

export const isLocal = ({ host }: HostAddress): boolean => host === 'localhost' || isLoopback(host);

export class Broker {
  #reading: { readonly at: number; readonly adverts: Promise<Advert[]> } | undefined;
  #admitsStrangers: Promise<boolean> | undefined;

  private constructor(
    readonly settings: BrokerSettings,
    private readonly redis: Redis,
  ) {}

  static async open(settings: BrokerSettings | undefined): Promise<Broker> {
    if (settings) return new Broker(settings, await connect(settings));
    throw new ClusterProblem(
      'No broker is named. Give its URL with --cluster, in SUPERSCALAR_CLUSTER, or as "cluster" in the configuration.',
    );
  }

  /** All hosts share one reading. */
  roster(): Promise<Advert[]> {
    if (!this.#reading || Date.now() - this.#reading.at > READING_MS) {
      const adverts = new Promise<Advert[]>((resolve, reject) => {
        const broker = describeBroker(this.settings.url);
        const fail = (): void => reject(new ClusterProblem(`The broker ${broker} has stopped answering.`));
        setTimeout(fail, ANSWER_MS).unref();
        listWorkers(this.redis).then(resolve, fail);
      });
      this.#reading = { at: Date.now(), adverts };
    }
    return this.#reading.adverts;
  }

  admitsStrangers(): Promise<boolean> {
    const { url, via, ca } = this.settings;
    return (this.#admitsStrangers ??= connect({
      url: describeBroker(url),
      via,
      ca,
      allowUnauthenticated: true,
    }).then(
      (stranger) => (stranger.disconnect(), true),
      () => false,
    ));
  }

  close(): void {
    this.redis.disconnect();
  }
}
