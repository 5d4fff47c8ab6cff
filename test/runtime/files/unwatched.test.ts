import { execFileSync, execSync } from 'node:child_process';
import fs from 'node:fs';
import test from 'ava';

process.env.SUPERSCALAR_SANDBOX = 'off';
const { FILES, shell, testCommonCases } = await import('./program-cases.js');
const { input, output, snapshot, Workspace } = await import('./support.js');

const COPIED = { mayActOutside: true, declared: [output('out.txt')] };

testCommonCases(test.serial, COPIED);

test.serial('a program that cannot be watched is not started ahead of its turn', (t) => {
  const space = new Workspace(t, FILES);
  for (const declared of [[], [input('in.txt'), output('out.txt')]])
    t.regex(
      space.ahead(() => shell(`touch ${space.cwd}/out.txt`), { declared }).abandoned!,
      /cannot be watched/,
    );
  t.false(fs.existsSync('out.txt'));
});

test.serial('with nothing to keep from the disk, a permitted program runs on it, once', (t) => {
  const space = new Workspace(t, FILES);
  const run = space.ahead(() => shell('echo started >> log; sh run.sh'), { mayActOutside: true });
  t.like(run, { abandoned: undefined, value: 'hello\n' });
  t.is(space.read('log'), 'started\n');
});

test.serial('a mirror shows a folder of many files', (t) => {
  const space = new Workspace(t, { 'tool.sh': '[ -f tool.conf ] && cat tool.conf\n', 'tool.conf': 'set' });
  for (let i = 0; i < 300; i++) space.write(`data-${i}`, '');
  t.like(
    space.ahead(() => shell('sh tool.sh'), COPIED),
    { abandoned: undefined, value: 'set' },
  );
});

test.serial('a program whose run could differ from the real one gives up and changes nothing', (t) => {
  const space = new Workspace(t, { ...FILES });
  space.write('absolute.sh', `echo x > ${space.cwd}/out.txt`);
  const before = snapshot(space.cwd);
  const tasks = [
    () => execSync('cat', { stdio: 'inherit' }),
    () => shell('cat missing'),
    () => execFileSync('./missing'),
    () => shell('pwd > here'),
    () => shell('printenv'),
    () => shell('ln in.txt twin'),
    () => shell('sleep 60 > /dev/null 2>&1 &'),
    () => shell('sh absolute.sh'),
  ];
  for (const task of tasks) t.truthy(space.ahead(task, COPIED).abandoned, String(task));
  t.deepEqual(snapshot(space.cwd), before);
});
