import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import type { ExecutionContext } from 'ava';
import { digestOf } from '../../bin/deploy/digest.js';
import type { Status } from '../../bin/deploy/reports.js';
import { CLI, type Outcome, ROOT, Workspace } from '../compiler/workspace.js';

export const PASSWORD = "s3cret-'$pass";
/** Were a shell to read it as code, it would fail, or make the file `pwned`. */
export const HOSTILE = `it's "$(echo >pwned)" \`echo >pwned\`; %j!`;

export const PROGRAM = path.join(ROOT, 'test/deploy/program.ts');

/** A project that deploys. With an entrance, its commands run in that machine. */
export class Project extends Workspace {
  /** All that its commands have printed. */
  said = '';

  constructor(
    readonly t: ExecutionContext,
    readonly cluster: string,
    readonly entrance: readonly string[] = [],
  ) {
    super(t, {});
    Object.assign(this.env, {
      SUPERSCALAR_CLUSTER: undefined,
      SUPERSCALAR_CLUSTER_PASSWORD: PASSWORD,
      // So that the program is compiled once for all tests.
      SUPERSCALAR_CACHE_DIR: path.join(ROOT, 'out/deploy-cache'),
    });
  }

  configure(deploy: object, more: object = {}): void {
    this.write({ 'superscalar.config.json': JSON.stringify({ cluster: this.cluster, deploy, ...more }) });
  }

  override async node(args: readonly string[]): Promise<Outcome> {
    const [program, ...rest] = [...this.entrance, 'env', '-C', this.root, process.execPath, ...args];
    const child = spawn(program, rest, { env: this.env, stdio: ['ignore', 'pipe', 'pipe'] });
    const [stdout, stderr] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, 'close'),
    ]);
    this.said += stdout + stderr;
    return { status: child.exitCode, stdout, stderr };
  }

  deploy(...args: string[]): Promise<Outcome> {
    return this.node([CLI, 'deploy', ...args]);
  }

  /** Gives what it printed. */
  async succeed(...args: string[]): Promise<string> {
    const { status, stdout, stderr } = await this.deploy(...args);
    this.t.deepEqual({ status, stderr }, { status: 0, stderr: '' }, stdout);
    return stdout;
  }

  async status(): Promise<Status> {
    return JSON.parse((await this.deploy('status', '--json')).stdout) as Status;
  }

  /** Asserts that the program does on the workers of these names what it does sequentially. */
  async compare(workers: RegExp): Promise<void> {
    const take = ({ status, stdout }: Outcome) => {
      const files = fs.readdirSync(this.root).filter((name) => name.startsWith('part-'));
      const contents = files.map((name) => digestOf(this.read(name)));
      for (const name of files) fs.rmSync(this.path(name));
      return { status, stdout, contents };
    };
    const expected = take(await this.tsx(PROGRAM));
    const outcome = await this.cli('run', '--report', PROGRAM);
    this.t.is(expected.contents.length, 4);
    this.t.deepEqual(take(outcome), expected, outcome.stderr);
    const counts = [...outcome.stderr.matchAll(/^superscalar: (\S+) ran (\d+) call/gm)];
    const remote = counts
      .filter(([, name]) => workers.test(name))
      .reduce((sum, [, , count]) => sum + Number(count), 0);
    // A call that is issued again counts twice.
    this.t.true(remote >= 8, outcome.stderr);
  }
}

/** The files under a folder, but for packages, that hold the password, and those that others can read. */
export function exposure(folder: string): { holding: string[]; readable: string[] } {
  const files = fs
    .readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .map((name) => `${folder}/${name}`);
  const nameOf = (file: string): string => file.split('/').at(-1)!;
  const holdsSecret = (file: string): boolean =>
    fs.statSync(file).isFile() && /s3cret|PRIVATE KEY/.test(fs.readFileSync(file, 'utf8'));
  return {
    holding: [...new Set(files.filter(holdsSecret).map(nameOf))].sort(),
    readable: files.filter((file) => fs.statSync(file).mode & 0o077).map(nameOf),
  };
}
