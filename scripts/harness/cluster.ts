import { type ChildProcess, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { projectRoot } from './workspace.js';

export const CLI = join(projectRoot, 'dist/bin/superscalar.js');

const children = new Set<ChildProcess>();

function killChildren(): void {
  for (const child of children) child.kill('SIGKILL');
}
process.on('exit', killChildren);
for (const signal of ['SIGINT', 'SIGTERM'] as const)
  process.once(signal, () => (killChildren(), process.kill(process.pid, signal)));

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** A process that is killed when this one ends, and whose output can be waited for. */
export class Service {
  readonly child: ChildProcess;
  /** Gives its exit code or its signal. */
  readonly ended: Promise<number | string>;
  output = '';
  stdout = '';
  stderr = '';

  constructor(
    [command, ...args]: readonly string[],
    options: { env?: NodeJS.ProcessEnv; cwd?: string } = {},
  ) {
    const inherited = Object.entries(process.env).filter(
      ([name]) => !/^(SUPERSCALAR_|NODE_OPTIONS)/.test(name),
    );
    const env = { ...Object.fromEntries(inherited), ...options.env };
    const child = (this.child = spawn(command, args, {
      cwd: options.cwd,
      env,
      stdio: ['ignore', 'pipe', 'pipe'],
    }));
    children.add(child);
    for (const name of ['stdout', 'stderr'] as const) {
      child[name].setEncoding('utf8').on('data', (text: string) => {
        this[name] += text;
        this.output += text;
        child.emit('output');
      });
    }
    this.ended = once(child, 'close').then(
      () => (children.delete(child), child.exitCode ?? child.signalCode!),
    );
  }

  /** Waits until its output matches. */
  async says(pattern: RegExp): Promise<RegExpExecArray> {
    const isOver = this.ended.then(() => true);
    for (;;) {
      const match = pattern.exec(this.output);
      if (match) return match;
      if ((await Promise.race([isOver, once(this.child, 'output')])) === true && !pattern.test(this.output))
        throw new Error(`It ended without saying ${pattern}:\n${this.output}`);
    }
  }

  stop(signal: NodeJS.Signals = 'SIGKILL'): Promise<number | string> {
    this.child.kill(signal);
    return this.ended;
  }
}

export interface WorkerOptions {
  readonly flags?: readonly string[];
  readonly env?: NodeJS.ProcessEnv;
  /** A folder that it sees empty, where the system allows that. */
  readonly hidden?: string;
  /** A command to run it under, such as `ip netns exec NAME`. */
  readonly under?: readonly string[];
}

let mayMount: boolean | undefined;

export function canHideFolders(): boolean {
  return (mayMount ??=
    spawnSync('unshare', ['--mount', 'mount', '-t', 'tmpfs', 'none', tmpdir()]).status === 0);
}

/** A throw-away Redis on loopback, and workers for it. */
export class Cluster {
  readonly folder = mkdtempSync(join(tmpdir(), 'superscalar-cluster-'));
  readonly workers: Service[] = [];
  url: string;
  redis!: Service;
  readonly #command: readonly string[];

  /** `settings` come after the defaults of `redis-server`, and can use the port. */
  static async start(
    settings: (port: number) => readonly string[] = () => [],
    under: readonly string[] = [],
  ): Promise<Cluster> {
    const port = await freePort();
    const cluster = new Cluster(port, settings(port), under);
    await cluster.startBroker();
    return cluster;
  }

  private constructor(
    readonly port: number,
    settings: readonly string[],
    under: readonly string[],
  ) {
    this.url = `redis://127.0.0.1:${port}`;
    this.#command = [
      ...under,
      'redis-server',
      '--bind',
      '127.0.0.1',
      '--port',
      `${port}`,
      '--save',
      '',
      '--dir',
      this.folder,
      ...settings,
    ];
  }

  /** Also after it has been stopped. It remembers nothing. */
  async startBroker(): Promise<void> {
    this.redis = new Service(this.#command);
    await this.redis.says(/Ready to accept/);
  }

  async addWorker(
    name: string,
    { flags = [], env, hidden, under = [] }: WorkerOptions = {},
  ): Promise<Service> {
    const hiding =
      hidden && canHideFolders()
        ? ['unshare', '--mount', 'sh', '-c', 'mount -t tmpfs none "$0" && exec "$@"', hidden]
        : [];
    const own = ['--name', name, '--slots', '1', '--cache-dir', join(this.folder, name)];
    const worker = new Service([...under, ...hiding, process.execPath, CLI, 'worker', ...own, ...flags], {
      env: { SUPERSCALAR_CLUSTER: this.url, ...env },
      cwd: this.folder,
    });
    this.workers.push(worker);
    await worker.says(/is ready/);
    return worker;
  }

  async stop(): Promise<void> {
    await Promise.all([...this.workers, this.redis].map((service) => service.stop()));
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
