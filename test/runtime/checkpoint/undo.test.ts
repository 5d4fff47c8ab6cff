import fs from 'node:fs';
import { join } from 'node:path';
import test, { type ExecutionContext } from 'ava';
import { CHANGES, type UndoChange } from '../../../runtime/plugins/checkpoint/undo/changes.js';
import { logFile } from '../../../runtime/plugins/checkpoint/undo/format.js';
import { UndoLog } from '../../../runtime/plugins/checkpoint/undo/log.js';
import { CutShort } from '../../../runtime/plugins/checkpoint/undo/roll-back.js';
import { listFiles } from '../../../scripts/harness/observe.js';
import { Random } from '../../fuzz/random.js';
import { flipByte, newFolder } from './support.js';

function setUp(t: ExecutionContext, limit = 1e6) {
  const root = newFolder(t);
  const [work, folder] = [join(root, 'work'), join(root, 'checkpoint/undo')];
  const at = (name: string) => join(work, name);
  fs.mkdirSync(at('d/e'), { recursive: true });
  for (const name of ['a', 'b', 'd/a', 'd/e/b']) fs.writeFileSync(at(name), `old ${name}`);
  fs.symlinkSync('a', at('l'));
  const warnings: string[] = [];
  const warn = (message: string) => void warnings.push(message);
  const log = new UndoLog(folder, limit, warn);

  /** Calls a function of `node:fs` as a watched program does. Gives the paths whose change it has not ended. */
  const begin = (name: string, ...args: unknown[]) => {
    let changes: UndoChange[] = [];
    try {
      changes = CHANGES[name](args);
      for (const [path, effect] of changes) log.begin(path, effect);
      Reflect.apply(Reflect.get(fs, `${name}Sync`) as Function, fs, args);
    } catch {
      // A random call often fails, which must do no harm either.
    }
    return changes.map(([path]) => path);
  };
  const call = (name: string, ...args: unknown[]) => begin(name, ...args).forEach((path) => log.end(path));
  const read = (name: string) => fs.readFileSync(at(name), 'utf8');
  return {
    work,
    folder,
    at,
    read,
    begin,
    call,
    warnings,
    resume: () => new CutShort(folder, warn).rollBack(),
  };
}

test('any run of changes is undone, also one that is killed inside a change', (t) => {
  for (let seed = 1; seed <= 60; seed++) {
    const random = new Random(seed);
    const { work, at, begin, call, warnings, resume } = setUp(t);
    const before = listFiles(work);
    const path = () => at(random.pick(['a', 'b', 'c', 'l', 'd', 'd/a', 'd/e', 'd/e/b', 'n', 'n/m']));
    const calls: (() => [string, ...unknown[]])[] = [
      () => ['writeFile', path(), 'new'],
      () => ['appendFile', path(), ' more'],
      () => ['truncate', path(), 2],
      () => ['rename', path(), path()],
      () => ['copyFile', path(), path()],
      () => ['unlink', path()],
      () => ['rm', path(), { recursive: true }],
      () => ['mkdir', path(), { recursive: true }],
      () => ['symlink', 'b', path()],
      () => ['link', path(), path()],
      () => ['chmod', path(), 0o750],
    ];
    const made = random.repeat(1, 12, () => random.pick(calls)());
    made.forEach((args, index) => (index < made.length - 1 || seed % 2 === 0 ? call : begin)(...args));
    resume();
    t.is(listFiles(work), before, JSON.stringify([seed, made, warnings]));
  }
});

test('an edit since the crash stays, with a warning, and the older version is kept', (t) => {
  const { at, read, call, warnings, resume } = setUp(t);
  call('appendFile', at('a'), ' run');
  call('writeFile', at('b'), 'run');
  call('mkdir', at('n'));
  call('appendFile', at('d/a'), ' run');
  fs.appendFileSync(at('a'), ' user');
  fs.writeFileSync(at('b'), 'user');
  fs.writeFileSync(at('n/notes'), 'user');
  resume();
  t.deepEqual(['a', 'b', 'n/notes', 'd/a'].map(read), ['old a run user', 'user', 'user', 'old d/a']);
  t.is(fs.readFileSync(/under (.*)\.$/.exec(warnings[0])![1] + at('d/a'), 'utf8'), 'old d/a run');
  t.true(warnings[1].includes(`not undone: ${at('a')}, ${at('b')}.`));
  t.is(fs.readFileSync(/under (.*)\.$/.exec(warnings[1])![1] + at('b'), 'utf8'), 'old b');
});

test('what another program added during the run is kept in a copy', (t) => {
  const { at, read, call, warnings, resume } = setUp(t);
  call('appendFile', at('a'), ' run');
  fs.appendFileSync(at('a'), ' other');
  call('appendFile', at('a'), ' run');
  resume();
  t.is(read('a'), 'old a');
  t.is(fs.readFileSync(/under (.*)\.$/.exec(warnings[0])![1] + at('a'), 'utf8'), 'old a run other run');
});

for (const [fault, limit, spoil, reason] of [
  ['a copy past the limit', 3, () => {}, /could not be kept/],
  ['a damaged copy', 1e6, (folder: string) => flipByte(join(folder, '0'), 0), /damaged/],
  ['a damaged log', 1e6, (folder: string) => flipByte(logFile(folder), 40), /damaged/],
] as const) {
  test(`after ${fault} nothing is undone, so a moved file is not lost`, (t) => {
    const { folder, at, read, call, warnings, resume } = setUp(t, limit);
    call('writeFile', at('c'), 'new');
    call('rename', at('a'), at('c'));
    spoil(folder);
    resume();
    t.is(read('c'), 'old a');
    t.regex(warnings.at(-1)!, reason);
  });
}

test('changes through two hard links to one file are undone', (t) => {
  const { work, at, call, resume } = setUp(t);
  fs.linkSync(at('a'), at('twin'));
  const before = listFiles(work);
  call('appendFile', at('a'), ' one');
  call('appendFile', at('twin'), ' two');
  call('writeFile', at('twin'), 'three');
  call('link', at('b'), at('new'));
  call('writeFile', at('new'), 'four');
  resume();
  t.is(listFiles(work), before);
});

test('a file that was replaced by one of its size and time comes back', (t) => {
  const { at, read, call, resume } = setUp(t);
  for (const name of ['a', 'b']) fs.utimesSync(at(name), 1000, 1000);
  call('rename', at('b'), at('a'));
  resume();
  t.deepEqual(['a', 'b'].map(read), ['old a', 'old b']);
});

test('nothing is undone through a link that stands where a folder was', (t) => {
  const { work, at, call, warnings, resume } = setUp(t);
  const before = listFiles(work);
  call('rm', at('d'), { recursive: true });
  call('symlink', '.', at('d'));
  resume();
  t.deepEqual([listFiles(work), warnings], [before, []]);
});
