import { spawnSync } from 'node:child_process';
import fs, { readFileSync } from 'node:fs';
import fsp from 'node:fs/promises';
import { createRequire } from 'node:module';
import { pipeline } from 'node:stream/promises';
import { setTimeout } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { runInThisContext } from 'node:vm';
import test from 'ava';
import { nativeEffect } from '../../../runtime/effects/io/native.js';
import { permitOutsideEffects } from '../../../runtime/effects/io/turn.js';
import { findCallStatements } from '../../../runtime/effects/packages/statements.js';
import { isHarmless } from '../../../runtime/effects/files/calls/classification.js';
import { baseName } from '../../../runtime/effects/files/hook.js';
import { usesFiles } from '../../../runtime/effects/files/operands.js';
import { takeAbandonment } from '../../../runtime/effects/io/abandon.js';
import { input, output, really, snapshot, Workspace } from './support.js';

const BIG = 'x'.repeat(50_000);

test.serial('every export of node:fs and node:fs/promises is classified', (t) => {
  t.deepEqual(
    [...Object.keys(fs), ...Object.keys(fsp)]
      .map(baseName)
      .filter((name) => !isHarmless(name) && !usesFiles(name)),
    [],
  );
});

test.serial('a call that touches no file has no record, and small files need no staging', (t) => {
  const space = new Workspace(t);
  t.is(space.ahead(() => 1).record, undefined);
  t.true(space.retire(space.ahead(() => fs.writeFileSync('a', 'small'))));
  t.false(fs.existsSync(space.root));
});

test.serial('between calls, reads pass and writes give up', (t) => {
  const space = new Workspace(t, { a: 'text' });
  t.is(readFileSync('a', 'utf8'), 'text');
  t.throws(() => fs.writeFileSync('a', 'other'), { any: true });
  t.regex(takeAbandonment() ?? '', /writeFileSync/);
  t.is(space.read('a'), 'text');
});

test.serial('modules load unrecorded, unless their file is overlaid', async (t) => {
  const space = new Workspace(t, { 'a.json': '1', 'b.json': '2' });
  const require = createRequire(`${space.cwd}/`);
  t.like(
    space.ahead(() => require('./a.json') as number),
    { value: 1, record: undefined },
  );
  const run = await space.aheadAsync(async () => {
    await fsp.writeFile('b.json', '3');
    return require('./b.json') as number;
  });
  t.regex(run.abandoned ?? '', /loads .*b\.json/);
});

test.serial('a rewrite of the same size is noticed, and one with the same contents does not matter', (t) => {
  for (const text of ['small', BIG]) {
    const space = new Workspace(t, { a: `${text}1` });
    const run = space.ahead(() => readFileSync('a'));
    space.write('a', `${text}2`);
    t.false(space.retire(run));
  }
  const space = new Workspace(t, { a: 'same' });
  const run = space.ahead(() => readFileSync('a'));
  space.write('a', 'same');
  t.true(space.retire(run));
});

test.serial('a large file that has settled is checked without a copy', async (t) => {
  const space = new Workspace(t, { a: BIG });
  let run = space.ahead(() => readFileSync('a').length);
  while (run.record?.stagedBytes !== undefined) {
    await setTimeout(30);
    run = space.ahead(() => readFileSync('a').length);
  }
  t.true(space.retire(run));
  space.write('a', BIG.toUpperCase());
  t.false(space.retire(run));
});

test.serial('blind writes hold whatever was there before', (t) => {
  const space = new Workspace(t, { gone: '' });
  const run = space.ahead(() => {
    fs.writeFileSync('whole', 'new');
    fs.appendFileSync('log', 'task;');
    fs.rmSync('old', { force: true });
    return [readFileSync('whole', 'utf8'), fs.statSync('whole').size];
  });
  for (const path of ['whole', 'log', 'old']) space.write(path, 'main;');
  t.true(space.retire(run));
  t.deepEqual(
    [run.value, space.read('whole'), space.read('log'), fs.existsSync('old')],
    [['new', 3], 'new', 'main;task;', false],
  );
});

test.serial('a recursive mkdir whose result is dropped holds whether or not the directory is there', (t) => {
  const space = new Workspace(t);
  const source = `(fs) => {
    fs.mkdirSync('site/assets', { recursive: true });
    fs.writeFileSync('site/assets/a', 'a');
  }`;
  // Compiled here, since the test's own loader would rewrite the text.
  space.write('../task.js', source);
  const task = runInThisContext(source, `${space.base}/task.js`) as (module: typeof fs) => void;
  const [first, second] = [space.ahead(() => task(fs)), space.ahead(() => task(fs))];
  t.true(space.retire(first));
  t.true(space.retire(second));
  t.is(space.read('site/assets/a'), 'a');
});

test('only a call that is a whole statement drops its result', (t) => {
  const dropsResult = (source: string): boolean =>
    findCallStatements(source).some(([start, end]) => source.slice(start, end).includes('mkdir'));
  const statements = [
    'a();\n  mkdir(join(a, ")"), {});',
    '{ await fs.promises.mkdir(`a/${b}`) }',
    'if (a) mkdir(a);',
    'a(); // why\nmkdir(a)\nb()',
  ];
  const expressions = [
    'x = mkdir(a);',
    ';mkdir(a) && b();',
    'use(mkdir(a));',
    ';mkdir(a).then(b);',
    'x = // so;\nmkdir(a);',
    '() => mkdir(a);',
    '`${mkdir(a)}`',
    ';return mkdir(a);',
    ';for (; mkdir(a); ) {}',
  ];
  t.deepEqual(
    statements.filter((source) => !dropsResult(source)),
    [],
  );
  t.deepEqual(expressions.filter(dropsResult), []);
});

test.serial('a task depends on the times that it reads, and on no others', (t) => {
  const space = new Workspace(t, { a: 'text' });
  const [size, time] = [
    space.ahead(() => fs.statSync('a').size),
    space.ahead(() => fs.statSync('a').mtimeMs),
  ];
  t.is(time.value, fs.statSync('a').mtimeMs);
  really(() => fs.utimesSync('a', 5, 5));
  t.deepEqual([space.retire(size), space.retire(time)], [true, false]);

  const inherited = space.ahead(() => fs.writeFileSync('a', 'newer')).record?.entries;
  t.truthy(space.ahead(() => fs.statSync('a').mtime, { inherited }).abandoned);
});

test.serial('a descriptor of the main program stays tied to its file', (t) => {
  const space = new Workspace(t, { kept: 'old', replaced: 'old' });
  const fds = [fs.openSync('kept', 'r'), fs.openSync('replaced', 'r')];
  const run = space.ahead(() => {
    fs.writeFileSync('kept', 'new');
    fs.writeFileSync('next', 'new');
    fs.renameSync('next', 'replaced');
  });
  t.true(space.retire(run));
  t.deepEqual(
    fds.map((fd) => readFileSync(fd, 'utf8')),
    ['new', 'old'],
  );
  for (const fd of fds) fs.closeSync(fd);
});

test.serial('what the view cannot reproduce gives up and changes nothing', (t) => {
  const space = new Workspace(t, { a: 'text', linked: '' });
  really(() => fs.linkSync('linked', 'twin'));
  const before = snapshot(space.cwd);
  const tasks = [
    () => fs.writeFileSync('twin', 'both'),
    () => fs.openSync('a', 'r'),
    () => fs.readSync(0, Buffer.alloc(1)),
    () => readFileSync('/proc/self/status'),
    () => fs.utimesSync('a', 1, 1),
    () => readFileSync('.'),
    () => fs.writeFileSync('a', 5 as never),
    () => fs.writeFileSync('n'.repeat(300), ''),
    () => void fsp.writeFile('a', 'not awaited'),
    () => [fs.writeFileSync('b', ''), fs.existsSync('B')],
  ];
  for (const task of tasks)
    t.false(space.retire({ ...space.ahead(task), abandoned: undefined }), String(task));
  t.deepEqual(snapshot(space.cwd), before);
});

test.serial('descriptors 1 and 2 are the standard streams', (t) => {
  const run = new Workspace(t).ahead(() => {
    fs.writeFileSync(2, 'é');
    return [fs.writeSync(1, 'one'), fs.writeSync(1, Buffer.from('-two-'), 1, 3)];
  });
  t.deepEqual(
    [run.value, run.printed],
    [
      [3, 3],
      ['2:é', '1:one', '1:two'],
    ],
  );
});

/** As text, so that a process without the view can run it too. */
const ASYNCHRONOUS_TASK = `async (fs, fsp, { pipeline, promisify, pathToFileURL }) => {
  const seen = [];
  const failure = (error) => [error.message, Object.entries(error)];
  await fsp.mkdir('d/e', { recursive: true }).catch(failure);
  await fsp.writeFile(pathToFileURL('d/e/a'), 'one\\ntwo\\n');
  await promisify(fs.appendFile)(Buffer.from('d/b'), 'three');
  await pipeline(fs.createReadStream('d/e/a', { highWaterMark: 3, start: 1 }), fs.createWriteStream('c'));
  const log = fs.createWriteStream('d/b', { flags: 'a' });
  log.write('four');
  log.write('five');
  await new Promise((done) => log.end(done));
  const handle = await fsp.open('c', 'r+');
  seen.push(await handle.write('X', 1), (await handle.read(Buffer.alloc(3), 0, 3, 0)).buffer, (await handle.stat()).size);
  for await (const line of handle.readLines()) seen.push(line);
  await handle.close();
  seen.push(await promisify(fs.exists)('c'), await promisify(fs.readFile)('d/b', 'utf8'));
  seen.push(await fsp.readdir('.', { recursive: true }), await promisify(fs.readdir)('.', { recursive: true }));
  seen.push(await fsp.stat('none').catch(failure), await promisify(fs.rename)('none', 'b').catch(failure));
  return JSON.stringify(seen);
}`;

test.serial('promises, callbacks, streams and handles behave as the real ones do', async (t) => {
  const files = { 'd/e/old': '', 'f/g/h': '' };
  const space = new Workspace(t, files);
  const program = `import fs from 'node:fs'; import { pipeline } from 'node:stream/promises';
    import { promisify } from 'node:util'; import { pathToFileURL } from 'node:url';
    process.stdout.write(await (${ASYNCHRONOUS_TASK})(fs, fs.promises, { pipeline, promisify, pathToFileURL }));`;
  const { stdout } = really(() =>
    spawnSync(process.execPath, ['--input-type=module', '-e', program], { encoding: 'utf8' }),
  );
  const expected = [stdout, snapshot(space.cwd)];

  space.reset(files);
  const task = runInThisContext(ASYNCHRONOUS_TASK) as (...args: unknown[]) => Promise<string>;
  const run = await space.aheadAsync(() => task(fs, fsp, { pipeline, promisify, pathToFileURL }));
  t.like(run, { abandoned: undefined, error: undefined });
  t.true(space.retire(run));
  t.deepEqual([run.value, snapshot(space.cwd)], expected);
});

test.serial('native code runs ahead only if the inputs of its call are on the disk', (t) => {
  const space = new Workspace(t, { a: 'text' });
  const inherited = space.ahead(() => fs.writeFileSync('a', 'newer')).record?.entries;
  const native = (): void => {
    permitOutsideEffects(true);
    try {
      nativeEffect('uses a native add-on');
    } finally {
      permitOutsideEffects(false);
    }
  };
  t.truthy(space.ahead(native, { declared: [output('b')] }).abandoned);
  t.truthy(space.ahead(native, { declared: [input('a')], inherited }).abandoned);
  t.truthy(space.ahead(() => (fs.writeFileSync('b', ''), native())).abandoned);
  const run = space.ahead(native, { declared: [input('a')] });
  t.true(space.retire(run));
  space.write('a', 'next');
  t.false(space.retire(run));
});
