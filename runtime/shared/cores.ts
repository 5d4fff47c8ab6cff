// Before version 22, Node counts all of a machine's cores even in a container that may use only a few.
import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';

/** Empty if there is no such file, as on any system but Linux. */
function read(file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch {
    return '';
  }
}

/** The cores' worth of time that this process's control groups allow, in either version. `root` is for tests. */
export function cpuQuota(root = ''): number {
  let least = Infinity;
  for (const [, controllers, path] of read(`${root}/proc/self/cgroup`).matchAll(/^\d+:([^:]*):(.*)$/gm)) {
    const isUnified = controllers === '';
    if (!isUnified && !controllers.split(',').includes('cpu')) continue;
    // Any group above may set the limit, and a container may see its own group as the top.
    for (const parts = path.replace(/\/$/, '').split('/'); parts.length > 0; parts.pop()) {
      const folder = `${root}/sys/fs/cgroup/${controllers}${parts.join('/')}`;
      const [quota, period] = isUnified
        ? read(`${folder}/cpu.max`).split(' ')
        : [read(`${folder}/cpu.cfs_quota_us`), read(`${folder}/cpu.cfs_period_us`)];
      const cores = Number(quota) / Number(period);
      if (cores > 0) least = Math.min(least, cores);
    }
  }
  return least;
}

let counted: number | undefined;

/** A part of a core counts for nothing, since threads that overdraw a quota are all stopped together. */
export function usableCores(): number {
  return (counted ??= Math.max(1, Math.min(availableParallelism(), Math.floor(cpuQuota()))));
}
