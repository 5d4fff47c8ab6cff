import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import ava from 'ava';

// The options of an overlay cannot name this folder, so every sandbox fails.
const folder = (process.env.TMPDIR = fs.mkdtempSync(join(tmpdir(), 'superscalar-test,')));
const { shell } = await import('./program-cases.js');
const { really, Workspace } = await import('./support.js');

const test = process.platform === 'linux' ? ava : ava.skip;
ava.after.always(() => really(() => fs.rmSync(folder, { recursive: true, force: true })));

test('a first program whose sandbox fails is not started, and then runs once where it may act', (t) => {
  const space = new Workspace(t);
  const task = (): string => shell(`echo started >> '${space.cwd}/log'`);
  t.regex(space.ahead(task).abandoned!, /cannot be watched/);
  t.false(fs.existsSync('log'));
  t.is(space.ahead(task, { mayActOutside: true }).abandoned, undefined);
  t.is(space.read('log'), 'started\n');
});
