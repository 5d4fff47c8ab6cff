import { existsSync, mkdirSync, mkdtempSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ExecutionContext } from 'ava';
import { Cluster, Service } from '../../scripts/harness/cluster.js';
import { buildProgram } from '../../scripts/harness/compiler.js';
import { countPlaces, readEvents } from '../../scripts/harness/events.js';
import { createWorkspace } from '../../scripts/harness/workspace.js';

export const workspace = createWorkspace('test/cluster/programs');
const PATIENCE_MS = 90_000;
let built: string | undefined;

export async function startCluster(t: ExecutionContext, ...args: Parameters<typeof Cluster.start>) {
  const cluster = await Cluster.start(...args);
  t.teardown(() => cluster.stop());
  return cluster;
}

export function newFolder(): string {
  mkdirSync(join(workspace, 'runs'), { recursive: true });
  return mkdtempSync(join(workspace, 'runs', 'run-'));
}

/** One scene of programs/main.ts. Without a cluster it runs in place, as the reference. */
export class Scene extends Service {
  readonly #events: string;

  constructor(
    cluster: Cluster | undefined,
    args: readonly (string | number)[],
    { env = {}, cwd = newFolder(), under = [] as readonly string[] } = {},
  ) {
    built ??= buildProgram(join(workspace, 'test/cluster/programs/main.ts'), join(workspace, 'built')).main;
    const events = join(newFolder(), 'events.jsonl');
    const settings = {
      SUPERSCALAR_CLUSTER: cluster?.url,
      SUPERSCALAR_WORKERS: '0',
      SUPERSCALAR_INLINE: 'never',
    };
    super([...under, process.execPath, built, ...args.map(String)], {
      cwd,
      env: { ...settings, SUPERSCALAR_EVENTS: events, ...env },
    });
    this.#events = events;
  }

  /** How many calls ran on a `worker`, and how many on `main` for each reason. */
  get places(): Record<string, number> {
    return Object.fromEntries(countPlaces(readEvents(this.#events)));
  }

  /** Asserts that it ends well, with this output. */
  async gives(t: ExecutionContext, stdout: string): Promise<void> {
    t.is(await this.ended, 0, `${this.stderr}\n${existsSync(this.#events) && JSON.stringify(this.places)}`);
    t.is(this.stdout, stdout);
  }
}

export async function inPlace(...args: (string | number)[]): Promise<string> {
  const scene = new Scene(undefined, args);
  await scene.ended;
  return scene.stdout;
}

export async function until(holds: () => boolean | Promise<boolean>): Promise<void> {
  for (const end = Date.now() + PATIENCE_MS; !(await holds()); await sleep(50))
    if (Date.now() > end) throw new Error(`This never held: ${String(holds)}`);
}

/** The folders of runs on a worker's disk, and the objects that are too large to be the code. */
export function leftoversOf(cluster: Cluster, worker: string): string[] {
  const folder = join(cluster.folder, worker, readdirSync(join(cluster.folder, worker))[0]);
  const isData = (name: string) =>
    (statSync(join(folder, 'objects', name), { throwIfNoEntry: false })?.size ?? 0) > 100_000;
  return [
    ...readdirSync(folder).filter((name) => name !== 'objects'),
    ...readdirSync(join(folder, 'objects')).filter(isData),
  ];
}
