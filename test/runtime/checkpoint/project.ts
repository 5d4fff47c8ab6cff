import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { buildProgram } from '../../../scripts/harness/compiler.js';
import { runNode } from '../../../scripts/harness/run.js';
import { createWorkspace, projectRoot } from '../../../scripts/harness/workspace.js';

export const workspace = createWorkspace();
export const CLI = join(projectRoot, 'dist/bin/superscalar.js');

/** A built program with a checkpoint. */
export class Project {
  readonly root: string;
  readonly checkpoint: string;
  #last = new Map<string, string>();

  constructor(name: string, files: Record<string, string>) {
    this.root = join(workspace, name);
    this.checkpoint = join(this.root, 'checkpoint');
    fs.mkdirSync(this.root);
    this.write(files);
  }

  write(files: Record<string, string>): void {
    for (const [name, text] of Object.entries(files)) {
      fs.mkdirSync(dirname(join(this.root, name)), { recursive: true });
      fs.writeFileSync(join(this.root, name), text, { mode: 0o755 });
    }
    if ('main.ts' in files) buildProgram(join(this.root, 'main.ts'), join(this.root, 'built'));
  }

  read(name: string): string {
    return fs.readFileSync(join(this.root, name), 'utf8');
  }

  /** `fresh` has the first word of each line that is not as it was in the last run. */
  async run(env: Record<string, string> = {}, ...args: string[]) {
    const run = await runNode(['built/main.js', ...args], {
      cwd: this.root,
      env: { SUPERSCALAR_CHECKPOINT: 'checkpoint', SUPERSCALAR_WORKERS: '0', ...env },
      timeoutMs: 120_000,
    });
    const lines = new Map(
      run.stdout
        .split('\n')
        .filter(Boolean)
        .map((line) => [line.split(' ')[0], line]),
    );
    const fresh = [...lines].filter(([name, line]) => this.#last.get(name) !== line).map(([name]) => name);
    this.#last = lines;
    return { ...run, fresh };
  }
}
