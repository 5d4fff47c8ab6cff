import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import test from 'ava';
import { cpuQuota } from '../../runtime/shared/cores.js';
import { createWorkspace } from '../../scripts/harness/workspace.js';

const workspace = createWorkspace();

function quotaWith(groups: string | undefined, files: Record<string, string> = {}): number {
  const root = mkdtempSync(join(workspace, 'root-'));
  const all = Object.entries(files).map(([name, text]) => [`sys/fs/cgroup/${name}`, text]);
  for (const [name, text] of groups === undefined ? all : [...all, ['proc/self/cgroup', groups]]) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), `${text}\n`);
  }
  return cpuQuota(root);
}

test('the tightest quota of the groups above a process counts', (t) => {
  t.is(quotaWith('0::/', { 'cpu.max': '250000 100000' }), 2.5);
  t.is(quotaWith('0::/pod/box', { 'pod/cpu.max': '200000 100000', 'pod/box/cpu.max': 'max 100000' }), 2);
  t.is(quotaWith('0::/pod/box', { 'pod/cpu.max': '800000 100000', 'pod/box/cpu.max': '25000 50000' }), 0.5);
});

test('with version 1, a container sees its group at the top', (t) => {
  const files = { 'cpu,cpuacct/cpu.cfs_quota_us': '300000', 'cpu,cpuacct/cpu.cfs_period_us': '100000' };
  t.is(quotaWith('5:cpuset:/docker/ab\n4:cpu,cpuacct:/docker/ab\n0::/', files), 3);
});

test('without a quota there is no limit', (t) => {
  t.is(quotaWith(undefined), Infinity);
  t.is(quotaWith('0::/', { 'cpu.max': 'max 100000' }), Infinity);
  t.is(quotaWith('1:cpu:/', { 'cpu/cpu.cfs_quota_us': '-1', 'cpu/cpu.cfs_period_us': '100000' }), Infinity);
});
