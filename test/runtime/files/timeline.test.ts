import fs from 'node:fs';
import test, { type ExecutionContext } from 'ava';
import { FileTimeline } from '../../../runtime/effects/files/timeline.js';
import { input, output, really, type Run, Workspace } from './support.js';

const UNKNOWN = Symbol('unknown');
const isUnknown = { any: true, is: UNKNOWN as never };

function open(t: ExecutionContext, files?: Record<string, string>) {
  const space = new Workspace(t, files);
  const timeline = new FileTimeline({
    folder: space.newFolder(),
    cwd: () => space.cwd,
    onUnknown() {
      throw UNKNOWN;
    },
  });
  t.teardown(() => timeline.close());
  const run = <Value>(call: number, task: () => Value): Run<Value> => {
    const outcome = space.ahead(task, { inherited: timeline.inheritedBy(call) });
    timeline.finished(call, outcome.record);
    return outcome;
  };
  return { space, timeline, run };
}

const read = (path: string) => (): string => fs.readFileSync(path, 'utf8');
const write = (path: string, text: string) => (): void => fs.writeFileSync(path, text);

test.serial('only a read after a write waits, under any spelling', (t) => {
  const { space, timeline } = open(t);
  fs.symlinkSync('a', 'link');
  t.deepEqual(timeline.issue(0, [output('a')]), []);
  t.deepEqual(timeline.issue(1, [input('link')]), [0]);
  t.deepEqual(timeline.issue(2, [output('./a')]), []);
  t.deepEqual(timeline.issue(3, [input(`${space.cwd}/a`), input('b')]), [2]);
  fs.writeFileSync('a', 'by the scout');
  t.deepEqual(timeline.issue(4, [input('a')]), []);
});

test.serial('writers of a directory run together, and its readers wait for all', (t) => {
  const { timeline } = open(t);
  t.deepEqual(timeline.issue(0, [output('site', 'dir')]), []);
  t.deepEqual(timeline.issue(1, [output('site', 'dir')]), []);
  t.deepEqual(timeline.issue(2, [output('site/a')]), []);
  t.deepEqual(timeline.issue(3, [input('site', 'dir')]), [0, 1, 2]);
  t.deepEqual(timeline.issue(4, [input('site/b')]), [0, 1]);
});

test.serial('a writer that writes nothing leaves the older version', (t) => {
  const { timeline, run } = open(t);
  for (const call of [0, 1]) timeline.issue(call, [output('a')]);
  t.deepEqual(timeline.issue(2, [input('a')]), [1]);
  run(1, () => {});
  t.deepEqual(timeline.blockers(2), [0]);
  run(0, write('a', 'older'));
  t.deepEqual(timeline.blockers(2), []);
  t.is(run(2, read('a')).value, 'older');
});

test.serial('a failed call blocks until it has retired, and a dropped one not at all', (t) => {
  const { timeline } = open(t);
  timeline.issue(0, [output('a')]);
  timeline.issue(1, [output('b')]);
  timeline.issue(2, [input('a'), input('b')]);
  timeline.failed(0);
  timeline.dropped(1);
  t.deepEqual(timeline.blockers(2), [0]);
  timeline.retired(0);
  t.deepEqual(timeline.blockers(2), []);
});

test.serial("each call sees the scout's writes up to its own place, however many follow", (t) => {
  const { timeline, run } = open(t);
  for (let call = 0; call < 100; call++) {
    fs.writeFileSync('run.cfg', String(call));
    fs.writeFileSync(`other-${call}`, '');
    timeline.issue(call, [input('run.cfg')]);
  }
  t.deepEqual([run(70, read('run.cfg')).value, run(3, read('run.cfg')).value], ['70', '3']);
  t.true(timeline.inheritedBy(99)!.length < 20);
  t.true(timeline.isStale(98, run(98, () => fs.existsSync('other-0')).record));
  t.true(run(98, () => fs.existsSync('other-0')).value);
});

test.serial('the scout reads finished versions, and stops at those that it cannot know', (t) => {
  const { timeline, run } = open(t, { a: 'real' });
  timeline.issue(0, [output('a')]);
  t.throws(read('a'), isUnknown);
  t.throws(() => fs.readdirSync('.'), isUnknown);
  run(0, write('a', 'task'));
  t.is(read('a')(), 'task');
  timeline.forget('a');
  t.throws(read('a'), isUnknown);
  t.throws(() => timeline.issue(1, [input('a')]), isUnknown);
  timeline.issue(1, [output('a')]);
  t.deepEqual(timeline.issue(2, [input('a')]), [1]);
});

test.serial('a call that read an undeclared file too early is stale', (t) => {
  const { timeline, run } = open(t, { rate: '1' });
  timeline.issue(0, [output('rate')]);
  timeline.issue(1, []);
  const early = run(1, read('rate'));
  t.false(timeline.isStale(1, early.record));
  run(0, write('rate', '2'));
  t.true(timeline.isStale(1, early.record));
  const again = run(1, read('rate'));
  t.deepEqual([again.value, timeline.isStale(1, again.record)], ['2', false]);
});

test.serial('appends add up once, in any order, while the real file catches up', (t) => {
  const { space, timeline, run } = open(t, { log: 'start;' });
  for (const call of [0, 1, 2]) timeline.issue(call, []);
  const [second, first] = [1, 0].map((call) => run(call, () => fs.appendFileSync('log', `${call};`)));
  t.true(space.retire(first));
  t.is(run(2, read('log')).value, 'start;0;1;');
  timeline.retired(0);
  t.true(space.retire(second));
  const last = run(2, read('log'));
  t.deepEqual([last.value, space.retire(last)], ['start;0;1;', true]);
});

test.serial('the scout repeats changes that the main program has made already', (t) => {
  const { space, timeline, run } = open(t, { log: 'start;', draft: 'text' });
  const statements = (): void => {
    fs.mkdirSync('out');
    fs.writeFileSync('out/lock', '', { flag: 'wx' });
    fs.renameSync('draft', 'out/final');
    fs.symlinkSync('out/final', 'link');
    fs.appendFileSync('log', 'main;');
  };
  really(statements);
  statements();
  timeline.issue(0, []);
  const outcome = run(0, () => [read('log')(), read('link')()]);
  t.deepEqual([outcome.value, space.retire(outcome)], [['start;main;', 'text'], true]);
});

test.serial('a staged version lives until its last reader has retired', (t) => {
  const { space, timeline, run } = open(t);
  const size = 20_000;
  for (let call = 0; call < 20; call += 2) {
    timeline.issue(call, [output('a')]);
    timeline.issue(call + 1, [input('a')]);
    const runs = [run(call, write('a', String(call % 10).repeat(size))), run(call + 1, read('a'))];
    runs.forEach((outcome, offset) => {
      t.is(timeline.stagedBytes, size);
      t.true(space.retire(outcome));
      timeline.retired(call + offset);
    });
  }
  t.is(timeline.stagedBytes, 0);
  timeline.close();
  t.deepEqual(fs.readdirSync(space.root), []);
});

test.serial('an append that retired before the scout heard of it is not counted twice', (t) => {
  const { space, timeline, run } = open(t, { log: 'old ' });
  timeline.issue(0, [output('log')]);
  timeline.issue(1, [input('log')]);
  const { record } = space.ahead(() => fs.appendFileSync('log', 'new'));
  really(() => fs.appendFileSync('log', 'new'));
  timeline.finished(0, record, true);
  t.is(run(1, read('log')).value, 'old new');
});
