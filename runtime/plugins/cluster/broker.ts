import { readFileSync } from 'node:fs';
import { BlockList, isIP } from 'node:net';
import { checkServerIdentity, type ConnectionOptions } from 'node:tls';
import { Redis, type RedisOptions } from 'ioredis';
import { ClusterProblem, messageOf } from './problem.js';
import { describeBroker, type BrokerSettings } from './settings.js';

/** Every key that we use starts with this and a colon, which is all that an ACL must allow. */
export const PREFIX = 'superscalar';

type BrokerOptions = RedisOptions & { tls: ConnectionOptions | undefined };

/** BullMQ works through scripts, which an ACL may forbid. They write, and to keys that a Redis Cluster keeps apart. */
const PROBE = "redis.call('set', KEYS[1], '') return redis.call('del', KEYS[1], KEYS[2])";
const PROBED_KEYS = [`${PREFIX}:probe:1`, `${PREFIX}:probe:2`];

/** What a server says when it cannot serve. Each text completes "The broker ...". */
const REFUSALS: readonly (readonly [RegExp, string])[] = [
  [
    /\b(CROSSSLOT|CLUSTERDOWN|MOVED)\b|in cluster mode/,
    'is a Redis Cluster, which cannot serve as one. Use a single server, with cluster-enabled off',
  ],
  [/\b(READONLY|MASTERDOWN)\b/, 'is a read-only replica. Use the address of its primary'],
  [/\bOOM\b/, 'is out of memory. Raise its maxmemory, or remove what else it holds'],
  [/\bMISCONF\b/, 'takes no writes, since it cannot save to its disk. See its log, or turn saving off'],
  [
    /\bNOREPLICAS\b/,
    'takes no writes, since it has too few replicas. Start them, or lower min-replicas-to-write',
  ],
  [/unknown command/, 'cannot run scripts. If it is a Sentinel, use the address of its primary'],
];

/** Completes "The broker ...", for an error that is the server's own answer. */
export function refusalIn(error: unknown): string | undefined {
  if (!(error instanceof Error) || error.name !== 'ReplyError') return undefined;
  const { message } = error;
  return REFUSALS.find(([pattern]) => pattern.test(message))?.[1] ?? `answers with an error (${message})`;
}

const CONNECT_MS = 3000;
const RECONNECT_MS = 250;
/** A cut cable closes no socket. It must be longer than BullMQ's longest wait for a job. */
const SILENCE_MS = 8000;

const loopback = new BlockList();
loopback.addSubnet('127.0.0.0', 8);
loopback.addAddress('::1', 'ipv6');

export function isLoopback(address: string): boolean {
  return isIP(address) !== 0 && loopback.check(address, isIP(address) === 6 ? 'ipv6' : 'ipv4');
}

function readPem(file: string | undefined): Buffer | undefined {
  try {
    return file === undefined ? undefined : readFileSync(file);
  } catch (error) {
    throw new ClusterProblem(`Cannot read the broker's TLS file: ${messageOf(error)}.`);
  }
}

function optionsOf({ url, via, password, ca, cert, key }: BrokerSettings): BrokerOptions {
  const parts = new URL(url);
  const way = via === undefined ? parts : URL.parse(`redis://${via}`);
  if (!way) throw new ClusterProblem('SUPERSCALAR_CLUSTER_VIA must be an address, such as 127.0.0.1:6379.');
  const [name, host] = [parts, way].map(({ hostname }) => hostname.replace(/^\[|\]$/g, ''));
  const isSecure = parts.protocol === 'rediss:';
  if (!isSecure && (ca ?? cert) !== undefined)
    throw new ClusterProblem(
      `${describeBroker(url)} would not use the certificates. Write rediss:// for TLS.`,
    );
  const { unescape } = process.getBuiltinModule('node:querystring');
  return {
    host,
    port: Number(way.port || parts.port || 6379),
    db: Number(parts.pathname.slice(1)),
    username: unescape(parts.username) || undefined,
    password: unescape(parts.password) || password,
    tls: isSecure
      ? {
          ca: readPem(ca),
          cert: readPem(cert),
          key: readPem(key),
          servername: isIP(name) ? undefined : name,
          checkServerIdentity: (_, shown) => checkServerIdentity(name, shown),
        }
      : undefined,
    lazyConnect: true,
    connectTimeout: CONNECT_MS,
    socketTimeout: SILENCE_MS,
    maxRetriesPerRequest: null,
    retryStrategy: () => RECONNECT_MS,
  };
}

/** Tries once. Gives the first error, which says more than the closing of the connection does. */
async function attempt(redis: Redis): Promise<unknown> {
  const errors: unknown[] = [];
  const refused = new Promise<void>((resolve) =>
    redis.on('error', (error) => {
      errors[0] ??= error;
      resolve();
    }),
  );
  await Promise.race([
    redis
      .connect()
      .then(() => redis.eval(PROBE, PROBED_KEYS.length, ...PROBED_KEYS))
      .catch((error: unknown) => (errors[0] ??= error)),
    refused,
  ]);
  return errors[0];
}

function explain(error: unknown, broker: string): ClusterProblem {
  const text = messageOf(error);
  if (/^(NOAUTH|WRONGPASS)|AUTH|invalid password/.test(text)) {
    const what = text.startsWith('NOAUTH') ? 'needs a password' : 'refused the user name or the password';
    return new ClusterProblem(
      `The broker ${broker} ${what}. Set SUPERSCALAR_CLUSTER_PASSWORD, and name any user in the URL.`,
    );
  }
  if (text.startsWith('NOPERM'))
    return new ClusterProblem(
      `The broker ${broker} allows this user too little (${text}). Its ACL needs: ~${PREFIX}:* +@all -@admin`,
    );
  const refusal = refusalIn(error);
  // One that is loading its data, or busy, will soon answer.
  if (refusal && !/^(LOADING|BUSY)/.test(text)) return new ClusterProblem(`The broker ${broker} ${refusal}.`);
  if (/certificate|self.signed|altnames/i.test(text))
    return new ClusterProblem(
      `TLS with the broker ${broker} failed (${text}). Check --cluster-ca, and --cluster-cert if it asks for one.`,
    );
  return new Unreachable(
    `Cannot reach the broker ${broker} (${text}). Check that it runs, and whether it uses TLS (rediss://).`,
  );
}

/** The broker may yet come up. */
export class Unreachable extends ClusterProblem {}

async function admitsStrangers({ host, port, tls }: BrokerOptions): Promise<boolean> {
  const stranger = new Redis({
    host,
    port,
    tls: tls && { ca: tls.ca, servername: tls.servername, checkServerIdentity: tls.checkServerIdentity },
    lazyConnect: true,
    connectTimeout: CONNECT_MS,
    socketTimeout: CONNECT_MS,
    retryStrategy: () => null,
  });
  const error = await attempt(stranger);
  stranger.disconnect();
  return error === undefined;
}

/** A connection that comes back by itself after it is lost. Throws a `ClusterProblem` if there is none at first. */
export async function connect(settings: BrokerSettings): Promise<Redis> {
  const options = optionsOf(settings);
  const broker = describeBroker(settings.url);
  const redis = new Redis(options);
  try {
    const error = await attempt(redis);
    if (error) throw explain(error, broker);
    const isExposed = !isLoopback(redis.stream.remoteAddress ?? '') && !settings.allowUnauthenticated;
    if (isExposed && (await admitsStrangers(options))) {
      throw new ClusterProblem(
        `The broker ${broker} asks for no password, and whoever can write to it can run code on the workers. ` +
          'Give it one (requirepass), or pass --allow-unauthenticated.',
      );
    }
    return redis;
  } catch (error) {
    redis.disconnect();
    throw error;
  }
}
