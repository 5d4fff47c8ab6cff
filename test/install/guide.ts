import { execSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import type { ExecutionContext } from 'ava';
import { ROOT, Workspace } from '../compiler/workspace.js';

const guide = fs.readFileSync(path.join(ROOT, 'docs/guide.md'), 'utf8');

function blocks(language: string): string[] {
  return [...guide.matchAll(/^```(\w+)\r?\n([^]*?)^```/gm)]
    .filter((block) => block[1] === language)
    .map((block) => block[2]);
}

/** Runs each command of the guide in a new project, with `archive` in place of the clone. */
export function followGuide(t: ExecutionContext, archive: string): void {
  const [source] = blocks('ts');
  const name = /^\/\/ (\S+)/.exec(source)![1];
  const space = new Workspace(t, { 'package.json': '{}', [name]: source });
  const printed = blocks('text')[0];

  for (const command of blocks('sh').flatMap((block) => block.trim().split(/\r?\n/))) {
    // How much is gained depends on the machine, so any measured speed-up will do.
    const adapted = command
      .replace('/path/to/superscalar', `--no-audit --no-fund "${archive}"`)
      .replace(' suggest ', ' suggest --min-speed-up 0 ')
      .replace(/ bench (.*) \d+$/, ' bench --repeats 1 $1 8');
    const output = execSync(`${adapted} 2>&1`, { cwd: space.root, env: space.env, encoding: 'utf8' });
    if (command.includes(' suggest ')) {
      t.regex(output, /make it a task[^]*^Speed-up: \d[^]*^The outputs agree/m);
      t.true(space.read(name).includes(blocks('diff')[0].replace(/^[ +]/gm, '')), output);
    } else if (command.includes(' bench ')) t.regex(output, /speed-up[^]*The outputs agree/);
    else if (command.includes(' check ')) t.regex(output, /loop over loop@\d+/);
    else if (!/ (install|build) /.test(command)) t.is(output, printed, command);
  }
}
