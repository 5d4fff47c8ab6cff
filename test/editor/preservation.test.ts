// What an edit or a save must leave as it was.
import { execFileSync } from 'node:child_process';
import { chownSync, existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { parse } from 'yaml';
import { jobFromCommand } from '../../bin/editor/model/gel/command.js';
import {
  editStudy,
  readStudy,
  separateBlock,
  setValue,
  sharersOf,
} from '../../bin/editor/model/gricol/study.js';
import { setCommand, showCommand } from '../../bin/editor/model/gricol/typing.js';
import { getIn } from '../../bin/editor/model/yaml/data.js';
import { writeAtomically } from '../../bin/editor/server/folder.js';
import { saveDefaults, saveHost, setCluster } from '../../bin/editor/server/hosts/configuration.js';
import { constantOf } from '../../compiler/frontends/gel/model.js';
import { browserTest, makeFolder, openEditor, startEditor } from './harness.js';

const CONFIG = 'superscalar.config.json';

test('a save keeps the owners, and gives way to a change that came while it was written', (t) => {
  const folder = makeFolder({ 'a.gel': 'old' });
  const file = join(folder, 'a.gel');
  const isRoot = process.getuid!() === 0;
  const owners = isRoot
    ? { uid: 1234, gid: 1235 }
    : { uid: process.getuid!(), gid: process.getgroups!().at(-1)! };
  chownSync(file, owners.uid, owners.gid);
  t.true(writeAtomically(file, 'new'));
  t.like(statSync(file), owners);
  t.false(writeAtomically(file, 'late', () => false));
  t.is(readFileSync(file, 'utf8'), 'new');
  t.deepEqual(readdirSync(folder), ['a.gel']);
});

test('a place that the workflow names is not opened for writing, nor further than it is needed', async (t) => {
  const outer = makeFolder({
    'secret.txt': 'secret',
    'runs/a/1/stdout.txt': 'said',
    'work/s.gricol.yaml': '',
  });
  const { request } = await startEditor(t, 's.gricol.yaml', join(outer, 'work'));
  const { folder } = await request('study.sample', { output: '..', block: 'a' });
  t.is((await request('files.read', { path: `${folder}/stdout.txt` })).text, 'said');
  await t.throwsAsync(request('files.read', { path: '../secret.txt' }), { message: /outside/ });
  await request('components.list', { named: ['../x.component.yaml'] });
  for (const path of ['../new.txt', '../runs/a/1/new.txt', '../x.component.yaml']) {
    await t.throwsAsync(request('files.write', { path, data: '' }), { message: /outside/ });
    t.false(existsSync(join(outer, 'work', path)));
  }
});

test("a new address keeps the broker's login, and hosts of the wrong shape are not written over", (t) => {
  const after = (config, change): unknown => {
    const folder = makeFolder({ [CONFIG]: JSON.stringify(config) });
    change(folder);
    return JSON.parse(readFileSync(join(folder, CONFIG), 'utf8'));
  };
  t.deepEqual(
    after({ cluster: 'redis://me:a$&b@head:1' }, (folder) => setCluster(folder, 'redis://head:2')),
    { cluster: 'redis://me:a$&b@head:2' },
  );
  const add = (folder): void => saveHost(folder, undefined, 'b', {});
  t.throws(() => after({ deploy: { hosts: 'node[1-4]' } }, add), { message: /must be an object/ });
  t.throws(() => after({ deploy: { hosts: [['a']] } }, add), { message: /holds only names/ });
  t.throws(
    () => after({ deploy: { hosts: { a: 8 } } }, (folder) => saveHost(folder, 'a', 'a', { slots: 2 })),
    {
      message: '"a" must be an object.',
    },
  );
  t.deepEqual(
    after({ deploy: { defaults: null, hosts: ['a'] } }, (folder) => saveDefaults(folder, { slots: 2 })),
    { deploy: { defaults: { slots: 2 }, hosts: ['a'] } },
  );
});

test('whatever an alias shares is told, and can be separated', (t) => {
  const first = `blocks:
  a: &a
    parameters: &p
      x: &x { from: 1, to: 3 } # in metres
    compute: { command: [a] }
`;
  const sharers = (text): string[] => {
    const { blocks } = readStudy(text)!;
    return sharersOf(blocks, blocks.get('b')!);
  };
  for (const b of ['*a', '{ <<: *a }', '{ parameters: *p }', '{ parameters: { x: *x } }']) {
    const text = `${first}  b: ${b}\n`;
    t.deepEqual(sharers(text), ['a'], b);
    const separated = editStudy(text, (data) => separateBlock(data, 'b'));
    t.deepEqual(sharers(separated), [], b);
    const edited = editStudy(separated, (data) =>
      setValue(data, ['blocks', 'b', 'parameters', 'x', 'to'], 9),
    );
    t.true(edited.startsWith(first), edited);
    t.deepEqual(parse(edited).blocks.b.parameters.x, { from: 1, to: 9 });
  }
});

test('a change of an anchored value changes only its own line, and the aliases follow', (t) => {
  const study = `blocks:
  a:
    parameters: &p
      dose: &dose 1 # mg
      sizes: &sizes [&least 1, 2]
      metal: iron
    where: &test !!str dose > 0
  b:
    after: &first a
    parameters: { amount: *dose, n: *sizes, m: *least }
    where: *test
  c:
    after: *first
    parameters:
      <<: *p
      extra: 3
`;
  const edited = (path, value, text = study): string =>
    editStudy(text, (data) => setValue(data, ['blocks', ...path.split('.')], value));
  for (const [path, value, before, after] of [
    ['a.parameters.dose', 5, '&dose 1', '&dose 5'],
    ['a.parameters.dose', [5, 6], '&dose 1', '&dose [5, 6]'],
    ['a.parameters.dose', { from: 1, to: 2 }, '&dose 1', '&dose { from: 1, to: 2 }'],
    ['a.parameters.sizes', [1, 2, 3], '1, 2]', '1, 2, 3]'],
    ['a.parameters.sizes', [0, 2], '&least 1', '&least 0'],
    ['a.parameters.metal', 'zinc', 'iron', 'zinc'],
    ['a.parameters.metal', undefined, '      metal: iron\n', ''],
    ['a.parameters.heat', 7, 'iron\n', 'iron\n      heat: 7\n'],
    ['a.where', 'dose > 1', '!!str dose > 0', 'dose > 1'],
    ['b.parameters.amount', 5, '*dose', '5'],
    ['c.parameters.dose', 5, 'extra: 3\n', 'extra: 3\n      dose: 5\n'],
  ])
    t.is(edited(path, value), study.replace(before, after), path);

  const blocksOf = (text) => parse(text, { merge: true }).blocks;
  t.is(blocksOf(edited('b.after', 'z')).c.after, 'a');
  const { blocks } = readStudy(study)!;
  t.deepEqual(sharersOf(blocks, blocks.get('a')!), ['b', 'c']);
  const separated = editStudy(study, (data) => separateBlock(data, 'a'));
  t.deepEqual(blocksOf(edited('a.parameters.metal', 'zinc', separated)).c, blocksOf(study).c);
});

test('an edit of a command leaves its other words and its streams as they are', (t) => {
  const study = (word): string =>
    `blocks:\n  a:\n    compute: { command: [${word}, '1', 1, "'$\${HOME}'"], stdin: made/in.txt, stdout: 007 }\n`;
  const module = ['blocks', 'a', 'compute'];
  const files = new Map([['made/in.txt', 'file'] as const]);
  const edited = editStudy(study('cat'), (data) =>
    setCommand(data, 'a', module, showCommand(getIn(data, module)).replace('cat', 'sort'), files),
  );
  t.is(edited, study('sort'));
});

test('a job that needs a shell does what its line does in a terminal', (t) => {
  const outputs = {
    'case a in a) echo yes;; esac': 'yes\n',
    'cat <<END\na   b # c\nEND': 'a   b # c\n',
    'echo {1..3}': '1 2 3\n',
    'cat <(echo in)': 'in\n',
    'echo hidden &> /dev/null': '',
  };
  for (const [line, output] of Object.entries(outputs)) {
    const { exec, args } = jobFromCommand(line, []).attributes;
    const [shell, ...words] = [...exec!, ...args!].map((each) => constantOf(each)!);
    t.is(String(execFileSync(shell, words)), output, line);
  }
});

browserTest('a value of several lines keeps them in a form, and pasted cells stay text', async (t) => {
  const editor = await openEditor(t, 's.gricol.yaml', {
    's.gricol.yaml':
      'blocks:\n  a:\n    description: |-\n      One\n      Two\n    compute: { command: [echo] }\n',
  });
  const { page, inspector } = editor;
  await editor.node('a').click();
  const description = inspector.getByLabel('Description');
  await description.press('Control+End');
  await description.press('!');
  await description.blur();

  await inspector.getByRole('button', { name: 'Paste cells…' }).click();
  await page.getByLabel('Paste cells here').fill('n\tword\n1\t${HOME}\n');
  await page.getByRole('button', { name: 'Every combination of the columns' }).click();
  await page.getByRole('button', { name: 'Use these values' }).click();
  await page.locator('.dialog').waitFor({ state: 'detached' });
  const text = await editor.saved();
  t.is(parse(text).blocks.a.description, 'One\nTwo!');
  t.deepEqual((await editor.request('study.sweep', { text, block: 'a' }))?.rows, [['1', '${HOME}']]);
});
