import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { usableCores } from '../../shared/cores.js';
import { ownMemoryGb } from '../../shared/resources.js';
import { pathToFileURL } from 'node:url';
import type { HostFacts } from './roster.js';

const require = createRequire(import.meta.url);
const PACKAGE_FILE = pathToFileURL(require.resolve('superscalar/package.json'));
/** Between them, these hold all that a master and a worker must agree on. */
const AGREED = ['master/thread.js', 'host/session-process.js', 'host/job.js'];

export function clusterFile(name: string): URL {
  return new URL(`dist/runtime/plugins/cluster/${name}`, PACKAGE_FILE);
}

/** Tells one build of our package from another. */
export function ownVersion(): string {
  const sum = createHash('sha256');
  for (const name of AGREED) sum.update(readFileSync(clusterFile(name)));
  return `${(require('superscalar/package.json') as { version: string }).version}+${sum.digest('hex').slice(0, 8)}`;
}

export function ownTimeZone(): string {
  return Intl.DateTimeFormat().resolvedOptions().timeZone;
}

export function ownLibc(): string {
  if (process.platform !== 'linux') return process.platform;
  return readFileSync('/proc/self/maps', 'utf8').includes('ld-musl') ? 'musl' : 'glibc';
}

export function ownFacts(name: string, slots: number, tags: readonly string[]): HostFacts {
  const { platform, arch, versions } = process;
  const memoryGb = ownMemoryGb();
  return { name, cores: usableCores(), slots, memoryGb, platform, arch, node: versions.node, tags };
}
