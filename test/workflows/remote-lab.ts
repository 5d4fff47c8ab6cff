// Importing this starts a cluster for the tests of a file.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import ava, { type ExecutionContext } from 'ava';
import { Cluster, Service } from '../../scripts/harness/cluster.js';
import { readEvents } from '../../scripts/harness/events.js';
import { ES_PACKAGE, ROOT } from '../compiler/workspace.js';
import { needing } from '../runtime/monitor/tools.js';
import { Lab } from './studies.js';

export const { test, path: redis } = needing('redis-server');
let cluster: Cluster;
let hidden: string;

/** Worker `b` has a tag, and a tool that nobody else has. No worker sees the workspaces. */
ava.before(async () => {
  if (!redis) return;
  cluster = await Cluster.start();
  hidden = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'superscalar-master-')));
  fs.writeFileSync(`${cluster.folder}/rare`, '#!/bin/sh\necho "rare $1"\nexit ${2:-0}\n', { mode: 0o755 });
  const env = { PATH: `${process.env.PATH}:${cluster.folder}` };
  await Promise.all([
    cluster.addWorker('a', { hidden }),
    cluster.addWorker('b', { hidden, env, flags: ['--tags', 'rare'] }),
  ]);
  process.env.TMPDIR = hidden;
});

ava.after.always(async () => {
  if (!redis) return;
  await cluster.stop();
  fs.rmSync(hidden, { recursive: true, force: true });
});

/** The first two have one slot each. */
export async function addWideWorker(slots: number): Promise<void> {
  await cluster.addWorker('wide', { hidden, flags: ['--slots', String(slots)] });
}

export class RemoteLab extends Lab {
  constructor(t: ExecutionContext, files: Record<string, string>) {
    super(t, files);
    this.env.SUPERSCALAR_QUIET = '1';
    for (const [name, text] of Object.entries(files))
      if (text.startsWith('#!')) fs.chmodSync(this.path(name), 0o755);
  }

  static ofSample(t: ExecutionContext, name: string): RemoteLab {
    const lab = new RemoteLab(t, ES_PACKAGE);
    fs.cpSync(`${ROOT}/samples/workflows/${name}`, lab.root, {
      recursive: true,
      filter: (file) => !file.endsWith('/out'),
    });
    return lab;
  }

  async remotely(workers: number, ...args: string[]) {
    this.env.SUPERSCALAR_CLUSTER = cluster.url;
    const outcome = await this.run(workers, ...args);
    delete this.env.SUPERSCALAR_CLUSTER;
    return outcome;
  }

  /** Why calls of the last run ran on the master. With no local worker, all others were remote. */
  get reasons(): string[] {
    const calls = readEvents(this.path('events')).filter(({ where }) => where === 'main');
    return calls.map(({ task, reason }) => `${task}: ${reason}`);
  }

  contents(folder: string) {
    const describe = (name: string) => [name, fs.statSync(this.path(name)).mode, this.read(name)];
    return this.has(folder) && this.list(folder).map((name) => describe(`${folder}/${name}`));
  }

  /** Runs it here and in the cluster, which must come to the same. */
  async compare(t: ExecutionContext, output: string, ...args: string[]) {
    const ends = [];
    for (const run of ['run', 'remotely'] as const) {
      fs.rmSync(this.path(output), { recursive: true, force: true });
      const outcome = await this[run](0, '--output', output, ...args);
      ends.push({ ...outcome, results: output === 'out' ? this.contents(output) : this.snapshot() });
    }
    t.deepEqual(ends[1], ends[0]);
    return ends[0];
  }

  /** Starts a remote run, and kills it once `isDue` holds. */
  async kill(isDue: () => boolean, ...args: string[]): Promise<void> {
    const env = { ...this.env, SUPERSCALAR_WORKERS: '0', SUPERSCALAR_CLUSTER: cluster.url };
    const run = new Service([process.execPath, this.main, ...args], { env, cwd: this.root });
    while (!isDue() && run.child.exitCode === null) await sleep(10);
    await run.stop();
  }
}
