// Who is in the cluster. Each member renews a key that expires, so no two clocks need agree.
import type { Redis } from 'ioredis';
import { PREFIX } from './broker.js';

export const BEAT_MS = 500;
const LEASE_MS = 4000;

/** What `@requires` sees as `host`. */
export interface HostFacts {
  readonly name: string;
  readonly cores: number;
  readonly slots: number;
  readonly memoryGb: number;
  readonly platform: string;
  readonly arch: string;
  /** The version of Node, such as `20.20.2`. */
  readonly node: string;
  readonly tags: readonly string[];
}

/** How to reach a worker's cache. */
export interface Depot {
  /** As `host:port`, to be tried in order. */
  readonly addresses: readonly string[];
  readonly key: string;
  readonly encrypts: boolean;
}

export interface Advert extends HostFacts {
  /** New for each start of a worker. It names its queue. */
  readonly id: string;
  readonly pid: number;
  /** With it, a master seals what it sends. */
  readonly publicKey: string;
  /** Of our package, with a digest of its runtime. */
  readonly version: string;
  /** The C library and the like, on which native add-ons depend. */
  readonly libc: string;
  /** How many calls it is running, and for how many runs. */
  readonly busy: number;
  readonly runs: number;
  readonly isDraining: boolean;
  readonly cacheLimit: number;
  readonly cacheBytes: number;
  /** Folders, as a master names them, that it can read without a copy. */
  readonly shared: readonly string[];
  readonly depot: Depot;
}

export type MemberKind = 'workers' | 'runs';

const keyOf = (kind: MemberKind, id: string): string => `${PREFIX}:${kind}:${id}`;

export async function announce(
  redis: Redis,
  kind: MemberKind,
  member: { readonly id: string },
): Promise<void> {
  await Promise.all([
    redis.set(keyOf(kind, member.id), JSON.stringify(member), 'PX', LEASE_MS),
    redis.sadd(`${PREFIX}:${kind}`, member.id),
  ]);
}

export async function withdraw(redis: Redis, kind: MemberKind, id: string): Promise<void> {
  await Promise.all([redis.del(keyOf(kind, id)), redis.srem(`${PREFIX}:${kind}`, id)]);
}

/** The members whose leases hold, and the ids of those whose leases have run out. */
export async function callRoll<Member>(
  redis: Redis,
  kind: MemberKind,
): Promise<{ present: Member[]; lapsed: string[] }> {
  const ids = await redis.smembers(`${PREFIX}:${kind}`);
  const texts = ids.length > 0 ? await redis.mget(ids.map((id) => keyOf(kind, id))) : [];
  return {
    present: texts.flatMap((text) => (text === null ? [] : [JSON.parse(text) as Member])),
    lapsed: ids.filter((_, index) => texts[index] === null),
  };
}

export async function listWorkers(redis: Redis): Promise<Advert[]> {
  const { present } = await callRoll<Advert>(redis, 'workers');
  return present.sort((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true }));
}
