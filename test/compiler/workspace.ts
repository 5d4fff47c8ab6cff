import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import type { ExecutionContext } from 'ava';
import { cachePath } from '../../runtime/cache-folder.js';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const CLI = path.join(ROOT, 'dist/bin/superscalar.js');
export const ES_PACKAGE = { 'package.json': '{ "type": "module" }' };

export interface Outcome {
  readonly status: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

/** A user's project in a temporary folder, with a space and an accent in its path. */
export class Workspace {
  readonly root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'my café-')));
  readonly env: NodeJS.ProcessEnv = {
    ...process.env,
    NODE_OPTIONS: '',
    // The usual one, whatever a test makes of TMPDIR, so that each project need not compile the compiler again.
    SUPERSCALAR_CACHE_DIR: cachePath(),
  };

  constructor(t: ExecutionContext, files: Record<string, string>) {
    t.teardown(() => fs.rmSync(this.root, { recursive: true, force: true }));
    this.write(files);
  }

  path(name: string): string {
    return path.join(this.root, name);
  }

  write(files: Record<string, string>): void {
    for (const [name, content] of Object.entries(files)) {
      fs.mkdirSync(path.dirname(this.path(name)), { recursive: true });
      fs.writeFileSync(this.path(name), content);
    }
  }

  read(name: string): string {
    return fs.readFileSync(this.path(name), 'utf8');
  }

  has(name: string): boolean {
    return fs.existsSync(this.path(name));
  }

  /** The files under a folder, with forward slashes. */
  list(folder: string): string[] {
    const names = fs.readdirSync(this.path(folder), { recursive: true, encoding: 'utf8' });
    const files = names.filter((name) => fs.statSync(this.path(path.join(folder, name))).isFile());
    return files.map((name) => name.replaceAll(path.sep, '/')).sort();
  }

  /** Installs this package, or one of its dependencies, by a link. */
  link(...names: string[]): void {
    for (const name of names) {
      const place = this.path(`node_modules/${name}`);
      fs.mkdirSync(path.dirname(place), { recursive: true });
      fs.symlinkSync(
        name === 'superscalar' ? ROOT : path.join(ROOT, 'node_modules', name),
        place,
        'junction',
      );
    }
  }

  async node(args: readonly string[], input = ''): Promise<Outcome> {
    const child = spawn(process.execPath, args, { cwd: this.root, env: this.env });
    child.stdin.end(input);
    const [stdout, stderr] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, 'close'),
    ]);
    return { status: child.exitCode, stdout, stderr };
  }

  cli(...args: string[]): Promise<Outcome> {
    return this.node([CLI, ...args]);
  }

  /** The sequential reference. */
  tsx(...args: string[]): Promise<Outcome> {
    return this.node(['--import', import.meta.resolve('tsx'), ...args]);
  }
}
