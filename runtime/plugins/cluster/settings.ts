import path from 'node:path';
import type { Options } from '../../options.js';

/** How to reach the broker. */
export interface BrokerSettings {
  /** It may hold a password, so only `describeBroker` of it may be shown. */
  readonly url: string;
  readonly password?: string | undefined;
  /** As `host:port`: where to connect instead, such as the end of a tunnel. TLS still expects the URL's host. */
  readonly via?: string | undefined;
  /** Files in PEM: who vouches for the broker, and who we are. */
  readonly ca?: string | undefined;
  readonly cert?: string | undefined;
  readonly key?: string | undefined;
  readonly allowUnauthenticated?: boolean | undefined;
}

export interface ClusterSettings extends BrokerSettings {
  /** How long a call waits for a worker that fits it, and the run for a broker that has gone. */
  readonly waitMs: number;
  /** Variables of the environment that never travel. A `*` stands for any characters. */
  readonly withheld: readonly string[];
  /** Whether to say at exit what each host has done. */
  readonly report: boolean;
}

declare module '../../shared/board.js' {
  interface Setup {
    readonly cluster?: ClusterSettings;
  }
}

const DEFAULT_WAIT_S = 30;

export function clusterSettings(options: Options): ClusterSettings | undefined {
  const file = (name: string | undefined): string | undefined => name && path.resolve(name);
  if (options.cluster === undefined) return undefined;
  return {
    url: options.cluster,
    password: process.env.SUPERSCALAR_CLUSTER_PASSWORD || undefined,
    via: process.env.SUPERSCALAR_CLUSTER_VIA || undefined,
    ca: file(options.clusterCa),
    cert: file(options.clusterCert),
    key: file(options.clusterKey),
    allowUnauthenticated: options.allowUnauthenticated,
    waitMs: 1000 * (options.clusterWait ?? DEFAULT_WAIT_S),
    report: options.report,
    withheld: options.withhold ?? [],
  };
}

/** The URL without its user and password. */
export function describeBroker(url: string): string {
  return url.replace(/^(\w+:\/\/)?.*@/s, '$1');
}
