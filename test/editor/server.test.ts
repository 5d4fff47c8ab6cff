import {
  chmodSync,
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { request as httpRequest } from 'node:http';
import { join } from 'node:path';
import test from 'ava';
import fc from 'fast-check';
import { applyChanges, changedCharacters, joinMerged, mergeEdits } from '../../bin/editor/model/changes.js';
import { ConfinedFolder } from '../../bin/editor/server/folder.js';
import { runNode } from '../../scripts/harness/run.js';
import { CLI } from '../runtime/monitor/programs.js';
import { makeFolder, startEditor } from './harness.js';

const FLOW = 'a := { exec = "true" }\na\n';

test('a request needs the token, and must come from the page itself', async (t) => {
  const { url, file } = await startEditor(t, 'flow.gel', { 'flow.gel': FLOW });
  const { origin, search, port } = new URL(url);
  const status = (
    path: string,
    headers: Record<string, string>,
    method = 'POST',
  ): Promise<number | undefined> =>
    new Promise((resolve) =>
      httpRequest(origin + path, { method, headers }, (answer) => resolve(answer.destroy().statusCode)).end(
        method === 'POST' ? JSON.stringify({ base: FLOW, text: 'changed' }) : undefined,
      ),
    );
  t.regex(url, /^http:\/\/127\.0\.0\.1:\d+\/\?token=[\da-f]{32}$/);
  for (const path of ['/', '/events', `/events?token=${'0'.repeat(32)}`])
    t.is(await status(path, {}, 'GET'), 403);
  t.is(await status('/document.sync', { origin }), 403);
  const others: Record<string, string>[] = [
    {},
    { origin: 'null' },
    { origin: `http://127.0.0.1:${Number(port) + 1}` },
    { origin: `http://other.invalid:${port}`, host: `other.invalid:${port}` },
  ];
  for (const headers of others) t.is(await status(`/document.sync${search}`, headers), 403);
  t.is(await status(`/document.sync${search}`, {}, 'GET'), 400);
  t.is(readFileSync(file, 'utf8'), FLOW);
  // As through a tunnel that begins at another port.
  t.is(
    await status(`/document.sync${search}`, { origin: 'http://localhost:8000', host: 'localhost:8000' }),
    200,
  );
  t.is(readFileSync(file, 'utf8'), 'changed');
});

test('files are reached only inside the folder, wherever links lead', async (t) => {
  const outer = makeFolder({
    'secret.txt': 'secret',
    'work-2/near.txt': 'near',
    'work/data/a.txt': 'a\r\n',
    'work/run.sh': '#!/bin/sh\n',
  });
  const work = join(outer, 'work');
  const links = {
    'out.txt': '../secret.txt',
    up: '..',
    'nowhere.txt': '../new.txt',
    'in.txt': 'data/a.txt',
    self: '.',
  };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(work, name));
  const { request } = await startEditor(t, 'flow.gel', work);
  for (const path of [
    '../secret.txt',
    join(outer, 'secret.txt'),
    'out.txt',
    'up/secret.txt',
    '../work-2/near.txt',
  ])
    await t.throwsAsync(request('files.read', { path }), { message: /lies outside the workflow's folder/ });
  await t.throwsAsync(request('files.read', { path: 'data' }), { message: /data is not a file/ });
  t.deepEqual(await request('files.read', { path: 'in.txt' }), { text: 'a\n', bytes: 3, isWhole: true });
  const listed = (await request('files.list', {})).map(({ path, kind }) => `${kind} ${path}`);
  t.deepEqual(listed, ['folder data', 'file in.txt', 'program run.sh', 'folder self', 'file data/a.txt']);

  const folder = new ConfinedFolder(work);
  for (const name of ['nowhere.txt', 'up/more/new.txt'])
    t.throws(() => folder.write(name, ''), { message: /lies outside/ });
  t.deepEqual(readdirSync(outer).sort(), ['secret.txt', 'work', 'work-2']);
  folder.admit('../work-2');
  t.is(folder.read('up/work-2/near.txt', 2).contents.toString(), 'ne');
});

test('a save replaces the file at once, keeps its form, and never writes over what it has not seen', async (t) => {
  const stored = '\uFEFF# one\r\n# two\n# three\r\na';
  const folder = makeFolder({ 'real.gel': stored });
  const real = join(folder, 'real.gel');
  chmodSync(real, 0o664);
  symlinkSync('real.gel', join(folder, 'flow.gel'));
  const { request, file } = await startEditor(t, 'flow.gel', folder);
  const { text: base } = await request('document.open', {});
  t.is(base, '# one\n# two\n# three\na');
  const before = statSync(real);
  await request('document.sync', { base, text: base });
  t.is(statSync(real).mtimeMs, before.mtimeMs);

  const text = '# one\n# new\n# two\na';
  t.deepEqual(await request('document.sync', { base, text }), { text, exists: true });
  t.is(readFileSync(real, 'utf8'), '\uFEFF# one\r\n# new\r\n# two\na');
  t.true(lstatSync(file).isSymbolicLink());
  t.not(statSync(real).ino, before.ino);
  t.is(statSync(real).mode, before.mode);
  t.deepEqual(readdirSync(folder).sort(), ['flow.gel', 'real.gel']);

  writeFileSync(real, 'theirs');
  t.is((await request('document.sync', { base: text, text: 'mine' })).text, 'theirs');
  await t.throwsAsync(request('document.sync', { base: 'theirs', text: '#'.repeat(1 << 21) }), {
    message: /larger than 1 MB/,
  });
  t.is(readFileSync(real, 'utf8'), 'theirs');
  rmSync(real);
  t.deepEqual(await request('document.sync', { base: 'theirs', text: 'theirs' }), {
    text: 'theirs',
    exists: false,
  });
  t.false(existsSync(real));
});

test('the command says what is wrong with a file that it cannot edit', async (t) => {
  const cwd = makeFolder({ 'latin.gel': Buffer.from('# caf\xe9', 'latin1'), 'folder.gel/x': '' });
  const messages = {
    'notes.txt': /is not a workflow.*\.gricol\.yaml/s,
    'latin.gel': /not UTF-8/,
    'folder.gel': /is not a file/,
  };
  for (const [name, message] of Object.entries(messages)) {
    const { status, stderr } = await runNode([CLI, 'edit', name], { cwd });
    t.is(status, 1);
    t.regex(stderr, message);
    t.notRegex(stderr, /\n +at /);
  }
});

function merged(base: string, mine: string, theirs: string): string {
  return joinMerged(mergeEdits(base, mine, theirs), (conflict) => `<${conflict.mine}|${conflict.theirs}>`);
}

test('edits of different lines are merged, and those of one line conflict', (t) => {
  t.is(merged('a\nb\nc', 'A\nb\nc', 'a\nB\nc\nd'), 'A\nB\nc\nd');
  t.is(merged('a\nb\n', 'a\nB\n', 'a\nB\n'), 'a\nB\n');
  t.is(merged('a\nb\nc\n', 'a\nc\n', 'A\nb!\nc\n'), '<a\n|A\nb!\n>c\n');
  t.is(merged('a\n', 'a\nx\n', 'a\ny\n'), 'a\n<x\n|y\n>');
});

test('a merge loses no line that either side has written', (t) => {
  const edits = fc.array(fc.constantFrom('keep', 'keep', 'keep', 'drop', 'change', 'add'), {
    minLength: 6,
    maxLength: 6,
  });
  const edited = (side: string, choices: readonly string[]): string =>
    choices
      .flatMap((choice, i) => ({ keep: [`${i}`], change: [side + i], add: [`${i}`, side + i] })[choice] ?? [])
      .join('\n');
  fc.assert(
    fc.property(edits, edits, (ours, others) => {
      const [base, mine, theirs] = ['0\n1\n2\n3\n4\n5', edited('m', ours), edited('t', others)];
      const written = (text: string): string[] => (text.match(/[mt]\d/g) ?? ([] as string[])).sort();
      t.deepEqual(written(merged(base, mine, theirs)), written(`${mine} ${theirs}`));
      t.is(merged(base, mine, base), mine);
      t.is(merged(base, base, theirs), theirs);
      t.is(applyChanges(mine, changedCharacters(mine, theirs)), theirs);
    }),
    { seed: 1, numRuns: 300 },
  );
});
