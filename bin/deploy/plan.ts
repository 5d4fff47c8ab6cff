// What each worker of a host is started with.
import fs from 'node:fs';
import {
  type HostAddress,
  formatAddress,
  parseAddress,
} from '../../runtime/plugins/cluster/host/addresses.js';
import type { BrokerSettings } from '../../runtime/plugins/cluster/settings.js';
import { digestOf } from './digest.js';
import type { HostConfig } from './config.js';
import type { AgentFacts, Forward, WorkerPlan } from './host/protocol.js';

export interface PlanInputs {
  readonly host: HostConfig;
  readonly facts: AgentFacts;
  readonly broker: BrokerSettings;
  /** Where the host reaches the broker, if not at the address in its URL. */
  readonly via: string | undefined;
  readonly digest: string;
}

export function workerNames({ name, fields: { workers = 1 } }: HostConfig): string[] {
  return workers === 1 ? [name] : Array.from({ length: workers }, (_, i) => `${name}-${i + 1}`);
}

/** Undefined for as many as Slurm grants cores. */
export function slotsOf(
  { starter, fields: { slots, workers = 1 } }: HostConfig,
  { cores }: AgentFacts,
): number | undefined {
  if (slots !== undefined || starter.kind === 'slurm') return slots;
  return starter.kind === 'template' ? 1 : Math.max(1, Math.floor(cores / workers));
}

type FlagValue = string | number | boolean | undefined;

/** With `=`, a value that starts with a dash stays a value. */
function flagsOf(values: Readonly<Record<string, FlagValue | readonly string[]>>): string[] {
  return Object.entries(values).flatMap(([name, given]) =>
    [given].flat().flatMap((value) => (value ? `--${name}${value === true ? '' : `=${value}`}` : [])),
  );
}

/** Behind a tunnel, a worker's data server is on the loopback unless the user has opened it to its peers. */
export function listeningAddress({ fields }: HostConfig): HostAddress {
  return parseAddress(fields.listen ?? '127.0.0.1', '"listen"');
}

const isWildcard = (host: string): boolean => host === '0.0.0.0' || host === '::';

export function forwardTo({ host, port }: HostAddress, local: number): Forward {
  return { local, remote: formatAddress({ host: isWildcard(host) ? 'localhost' : host, port }) };
}

export function planOf(
  { host, facts, broker, via, digest }: PlanInputs,
  name: string,
  tunnelled?: { readonly listening: HostAddress; readonly forward: Forward },
): WorkerPlan {
  const { fields, starter, way } = host;
  const slots = slotsOf(host, facts);
  const pems = Object.entries({ ca: broker.ca, cert: broker.cert, key: broker.key }).filter(
    ([, file]) => file,
  );
  const files = Object.fromEntries(
    pems.map(([kind, file]) => [`${kind}.pem`, fs.readFileSync(file!, 'utf8')]),
  );
  const env = {
    SUPERSCALAR_CLUSTER: broker.url,
    SUPERSCALAR_CLUSTER_PASSWORD: broker.password,
    SUPERSCALAR_CLUSTER_VIA: via,
  };
  const settings = {
    name,
    slots,
    tags: fields.tags?.join(','),
    'cache-dir': fields.cacheDir && facts.cacheDir,
    'cache-limit': fields.cacheLimit,
    shared: fields.shared,
    listen: fields.listen,
    advertise: fields.advertise?.join(','),
    encrypt: fields.encrypt,
    'idle-exit': fields.idleExit,
    'allow-unauthenticated': broker.allowUnauthenticated,
    ...Object.fromEntries(pems.map(([kind]) => [`cluster-${kind}`, `${kind}.pem`])),
  };
  const submission = starter.kind === 'template' ? starter.submit : starter;
  const fingerprint = digestOf(
    JSON.stringify([digest, settings, env, files, submission, way.node, way.setup]),
  );
  if (tunnelled) {
    const { listening, forward } = tunnelled;
    const direct = fields.advertise ?? [
      isWildcard(listening.host) ? facts.machine : formatAddress(listening),
    ];
    settings.listen = formatAddress(listening);
    settings.advertise = [`127.0.0.1:${forward.local}`, ...direct].join(',');
  }
  const { node, setup } = way;
  const [flags, forward] = [flagsOf(settings), tunnelled?.forward];
  return { name, slots, starter, digest, fingerprint, forward, flags, env, files, node, setup };
}
