import { hostname, tmpdir } from 'node:os';
import { usableCores } from '../runtime/shared/cores.js';
import { Daemon } from '../runtime/plugins/cluster/host/daemon.js';
import { ClusterProblem } from '../runtime/plugins/cluster/problem.js';
import { clusterSettings } from '../runtime/plugins/cluster/settings.js';
import { type Options, readOptions, setFlags } from '../runtime/options.js';

export interface WorkerFlags extends Partial<Options> {
  readonly slots?: number;
  readonly name?: string;
  readonly tags?: string[];
  readonly cacheDir?: string;
  readonly cacheLimit?: number;
  readonly shared?: string[];
  readonly listen?: string;
  readonly advertise?: string;
  readonly encrypt?: boolean;
  readonly idleExit?: number;
}

const DEFAULT_CACHE_BYTES = 10e9;

function log(line: string): void {
  // Names and messages from other machines must not steer the terminal.
  process.stderr.write(`${new Date().toISOString()} ${line.replace(/\p{Cc}/gu, ' ')}\n`);
}

async function start(flags: WorkerFlags): Promise<Daemon> {
  setFlags(flags);
  const broker = clusterSettings(readOptions());
  if (broker === undefined)
    throw new ClusterProblem(
      'A worker needs a broker. Pass --cluster redis://HOST:6379, or set SUPERSCALAR_CLUSTER.',
    );
  return Daemon.start({
    broker,
    name: flags.name ?? hostname(),
    slots: flags.slots ?? usableCores(),
    tags: flags.tags ?? [],
    cacheDir: flags.cacheDir ?? tmpdir(),
    cacheLimit: flags.cacheLimit ?? DEFAULT_CACHE_BYTES,
    shared: flags.shared ?? [],
    listen: flags.listen,
    advertise: flags.advertise?.split(',').map((address) => address.trim()),
    encrypts: flags.encrypt ?? broker.url.startsWith('rediss:'),
    idleExitMs: 1000 * (flags.idleExit ?? Infinity),
    log,
  });
}

export async function worker(flags: WorkerFlags): Promise<never> {
  const daemon = await start(flags).catch((error: unknown) => {
    if (!(error instanceof ClusterProblem)) throw error;
    process.stderr.write(`superscalar: ${error.message}\n`);
    process.exit(2);
  });
  // A log that nobody reads any more is no reason to stop.
  process.stderr.on('error', () => {});
  let signals = 0;
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP'] as const)
    process.on(signal, () => (signals++ === 0 ? daemon.drain() : daemon.stop()));
  await daemon.stopped;
  return process.exit(0);
}
