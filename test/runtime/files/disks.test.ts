// What depends on the file system: room, times, stamps and inherited modes.
import { spawn, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import test from 'ava';
import { commit } from '../../../runtime/effects/files/retire.js';
import { really, snapshot, Workspace } from './support.js';

const pause = (ms: number): unknown => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

test.serial('a call whose files do not fit does not hold, so that the task meets the error itself', (t) => {
  const space = new Workspace(t);
  const { record } = space.ahead(() => fs.writeFileSync('data', 'x'));
  const huge = [{ file: 'unread', size: 2 ** 52 }];
  const changes = record!.changes.map((change) => ({ ...change, content: huge }));
  t.false(space.retire({ abandoned: undefined, printed: [], record: { ...record!, changes } }));
  t.false(fs.existsSync('data'));
});

test.serial('when a write is refused at retirement, the changes before it are taken back', (t) => {
  const space = new Workspace(t, {
    old: 'old',
    log: 'one',
    gone: 'gone',
    from: 'from',
    to: 'to',
    last: 'read',
  });
  really(() => (fs.mkdirSync('empty', 0o700), fs.symlinkSync('old', 'link')));
  const before = snapshot(space.cwd);
  const { record } = space.ahead(() => {
    fs.writeFileSync('old', 'overwritten');
    fs.appendFileSync('log', ' two');
    fs.chmodSync('log', 0o600);
    for (const name of ['gone', 'link']) fs.unlinkSync(name);
    fs.rmdirSync('empty');
    fs.renameSync('from', 'to');
    fs.mkdirSync('a/b', { recursive: true });
    fs.writeFileSync('a/b/new', 'new');
    fs.symlinkSync('a', 'way');
    fs.writeFileSync('last', `${fs.readFileSync('last', 'utf8')} and written`);
  });
  const { changes } = record!;
  const failing = { ...changes.at(-1)!, content: [Buffer.from('half'), { file: 'missing', size: 1 }] };
  t.like(
    t.throws(() => commit({ ...record!, changes: changes.with(-1, failing) })),
    { isUndone: true },
  );
  t.deepEqual(snapshot(space.cwd), before);
});

test.serial('a step that is refused after the last write is left to the task too', (t) => {
  const space = new Workspace(t);
  for (const name of ['small', 'read']) space.write(name, name);
  for (const name of ['large', 'replaced']) space.write(name, name.repeat(50_000));
  really(() => fs.mkdirSync('folder'));
  const { record } = space.ahead(() => {
    fs.writeFileSync('new', 'new');
    fs.writeFileSync('read', `${fs.readFileSync('read', 'utf8')} and written`);
    fs.renameSync('new', 'replaced');
    for (const name of ['small', 'large']) fs.unlinkSync(name);
    fs.rmdirSync('folder');
  });
  space.write('folder/late', '');
  const before = snapshot(space.cwd);
  t.like(
    t.throws(() => commit(record!)),
    { code: 'ENOTEMPTY', isUndone: true },
  );
  t.deepEqual(snapshot(space.cwd), before);
});

(process.platform === 'linux' ? test.serial : test.serial.skip)(
  'a running program that cannot be overwritten is left to the task',
  (t) => {
    const space = new Workspace(t);
    really(() => spawnSync('cp', ['/bin/sh', 'busy']));
    const { record } = space.ahead(() => fs.writeFileSync('busy', ''));
    const child = really(() => spawn('./busy', { argv0: 'sh' }));
    t.teardown(() => void child.kill());
    t.like(
      t.throws(() => commit(record!)),
      { code: 'ETXTBSY', isUndone: true },
    );
  },
);

test.serial('files between which a task took its time get different times, in their order', (t) => {
  const space = new Workspace(t);
  const run = space.ahead(() => {
    for (const name of ['z', 'a']) {
      pause(15);
      fs.writeFileSync(name, '');
    }
    pause(15);
  });
  space.write('before', '');
  t.true(space.retire(run));
  space.write('after', '');
  const [before, z, a, after] = ['before', 'z', 'a', 'after'].map((name) => fs.statSync(name).mtimeMs);
  t.true(before < z && z < a && a < after, String([before, z, a, after]));
});

const hasAcls = really(() => spawnSync('setfacl', ['--version']).status === 0);

(hasAcls ? test.serial : test.serial.skip)('the mode of a new file follows a default ACL', (t) => {
  const space = new Workspace(t);
  really(() => spawnSync('setfacl', ['-d', '-m', 'g::rwx,o::-', '.']));
  const run = space.ahead(() => {
    fs.writeFileSync('new', '');
    return fs.statSync('new').mode & 0o777;
  });
  t.true(space.retire(run));
  t.deepEqual([run.value, fs.statSync('new').mode & 0o777], [0o660, 0o660]);
});

test.serial('a new directory inherits the setgid bit', (t) => {
  const space = new Workspace(t);
  really(() => fs.chmodSync('.', 0o2755));
  const run = space.ahead(() => (fs.mkdirSync('new'), fs.statSync('new').mode));
  t.true(space.retire(run));
  t.is(run.value, fs.statSync('new').mode);
});

const sqlite = process.getBuiltinModule('node:sqlite' as string) as
  { DatabaseSync: new (file: string) => { exec(sql: string): void; close(): void } } | undefined;

(sqlite && process.platform === 'linux' ? test.serial : test.serial.skip)(
  'a file that this process writes through memory is compared by its contents (needs Node 22)',
  async (t) => {
    const space = new Workspace(t);
    const database = new sqlite!.DatabaseSync('data');
    database.exec('PRAGMA journal_mode = WAL; CREATE TABLE t (n)');
    await setTimeout(100);
    const run = space.ahead(() => fs.readFileSync('data-shm'));
    database.exec('INSERT INTO t VALUES (1)');
    t.false(space.retire(run));
    database.close();
  },
);
