import fs from 'node:fs';
import path from 'node:path';
import test from 'ava';
import { CLI, ROOT, Workspace } from '../compiler/workspace.js';

const guide = fs.readFileSync(path.join(ROOT, 'docs/guide.md'), 'utf8');

function blocks(language: string): string[] {
  return [...guide.matchAll(/^```(\w+)\r?\n([^]*?)^```/gm)]
    .filter((block) => block[1] === language)
    .map((block) => block[2]);
}

test('the commands of the guide work, and print what it says', async (t) => {
  const space = new Workspace(t, { 'package.json': '{}', 'primes.ts': blocks('ts')[0] });
  const [install, ...commands] = blocks('sh').flatMap((block) => block.trim().split(/\r?\n/));
  t.is(install, 'npm install /path/to/superscalar');
  space.link('superscalar');

  for (const command of commands) {
    const words = command.split(' ');
    const { status, stdout, stderr } = await space.node(
      words[0] === 'npx' ? [CLI, ...words.slice(2)] : words.slice(1),
    );
    t.deepEqual({ status, stderr }, { status: 0, stderr: '' }, command);
    if (words.includes('check')) t.regex(stdout, /loop over loop@\d+: parallel/);
    else if (!words.includes('build')) t.is(stdout.trim(), blocks('text')[0].trim());
  }
});
