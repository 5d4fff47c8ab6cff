import fs from 'node:fs';
import ava, { type ExecutionContext } from 'ava';
import { launchWatched, recordFiles, recordReads, whyStale } from '../../runtime/workflows/reads/index.js';
import { Workspace } from '../compiler/workspace.js';
import { needing } from '../runtime/monitor/tools.js';

const { test } = needing('strace');

/** Runs a command in the folder `job`, and gives a function that asks why it is stale. */
function record(t: ExecutionContext, files: Record<string, string>, words: string[], isWatched = true) {
  const space = new Workspace(t, { 'job/given': 'given\n', ...files });
  for (const [name, text] of Object.entries(files))
    if (text.startsWith('#!')) fs.chmodSync(space.path(name), 0o755);
  const command = words.map((word) => word.replaceAll('HOME', space.root));
  const env = { PATH: `${space.path('first')}:${space.path('path')}:/usr/bin:/bin` };
  const job = { home: space.root, ours: [space.path('job'), space.path('out')], command, env };
  const [program, ...args] = command;
  const streams = [undefined, space.path('job/stdout'), space.path('job/stderr')] as const;
  const { status, uses } = launchWatched(
    { program, exec: program, args },
    { folder: space.path('job'), marker: '', env, streams },
  );
  t.is(status, 0, space.read('job/stderr'));
  const reads = recordReads(job, isWatched ? uses : undefined);
  const after = (changes: Record<string, string>) => (space.write(changes), whyStale(reads, job));
  return { space, uses: uses!, reads, job, after };
}

const TOOLS = {
  'tools/tool.sh':
    '#!/bin/sh\n. "$(dirname "$0")/../lib/lib.sh"; helper; cat "$1" given; [ ! -f "$1.more" ]\n',
  'lib/lib.sh': 'V=1\n',
  'path/helper': '#!/bin/sh\necho 1\n',
  'data/table': 'rows\n',
};

for (const isWatched of [true, false]) {
  test(`scripts, tools and data count, and nothing else, ${isWatched ? 'watched' : 'or not'}`, (t) => {
    const { after, uses } = record(t, TOOLS, ['HOME/tools/tool.sh', 'HOME/data/table'], isWatched);
    t.deepEqual(uses.inside.map(({ path }) => path).filter(Boolean), ['given']);
    t.is(after({ ...TOOLS, README: '', 'data/other': '' }), undefined);
    t.is(after({ 'lib/lib.sh': 'V=2\n' }), 'lib/lib.sh has changed');
    t.regex(after({ ...TOOLS, 'path/helper': '#!/bin/sh\necho 2\n' })!, /path.* has changed/);
    t.is(after({ ...TOOLS, 'data/table': 'ROWS\n' }), 'data/table has changed');
    t.is(after({ ...TOOLS, 'tools/unread': '' }), isWatched ? undefined : 'something in tools has changed');
    if (isWatched) t.is(after({ 'data/table.more': '' }), 'data/table.more is new');
  });
}

test('what a script without #! reads counts', (t) => {
  const space = new Workspace(t, { 'tool.sh': 'read word < "$1"', data: 'a\n' });
  fs.chmodSync(space.path('tool.sh'), 0o755);
  const { after } = record(t, {}, [space.path('tool.sh'), space.path('data')]);
  t.is(after({}), undefined);
  space.write({ data: 'b\n' });
  t.regex(after({})!, /has changed/);
});

test('a link counts if the job has followed it by itself', (t) => {
  const data = new Workspace(t, { 'v1/table': 'old\n', 'v2/table': 'new\n' });
  fs.symlinkSync('v1', data.path('current'));
  const { after } = record(t, {}, ['/bin/sh', '-c', 'cat "$(readlink -f "$0")/table"', data.path('current')]);
  t.is(after({}), undefined);
  fs.rmSync(data.path('current'));
  fs.symlinkSync('v2', data.path('current'));
  t.regex(after({})!, /^the link .*current has changed$/);
});

test('a file that comes into a folder after the job has listed it counts', (t) => {
  const { uses, job, space } = record(t, { 'db/a': '' }, ['/bin/sh', '-c', 'ls "$0"', 'HOME/db']);
  do space.write({ [`db/${Math.random()}`]: '' });
  while (fs.statSync(space.path('db')).ctimeMs <= uses.startedMs + 1);
  t.is(whyStale(recordReads(job, uses), job), 'db changed while it ran');
});

test('a tool that comes to stand earlier on the PATH counts', (t) => {
  const { after, space } = record(t, {}, ['/bin/sh', '-c', 'cat given']);
  space.write({ 'first/cat': '#!/bin/sh\n' });
  t.is(after({}), 'first/cat is new');
});

test('logs and temporary files are no input, and what a link leads to is', (t) => {
  const script =
    'echo >> "$0/log"; f=$(mktemp); echo > $f; cat $f; rm $f; ln -s "$0/db" db; cat db/*; rm given db';
  const { after } = record(t, { 'db/a': 'a' }, ['/bin/sh', '-c', script, 'HOME']);
  t.is(after({ log: 'more' }), undefined);
  t.is(after({ 'db/b': '' }), 'the list of files in db has changed');
});

(needing('python3').path ? test : ava.skip)(
  'for Python, modules count, and the other files beside them do not',
  (t) => {
    const files = { 'main.py': 'import json, model\n', 'model.py': 'K = 1\n' };
    const { after } = record(t, files, ['/usr/bin/python3', 'HOME/main.py']);
    t.is(after({ README: '', 'results/a': '' }), undefined);
    t.is(after({ 'model.py': 'K = 2\n' }), 'model.py has changed');
    t.is(after({ ...files, 'json.py': '' }), 'the list of files in . has changed');
  },
);

test('a variable counts if something that the job has read names it', async (t) => {
  const { space, reads, job } = record(t, { 'tool.sh': '#!/bin/sh\necho $MY_MODE; sort given' }, [
    'HOME/tool.sh',
  ]);
  const module = import.meta.resolve('../../dist/runtime/workflows/reads/index.js');
  const ask = `const { whyStale } = await import('${module}'); console.log(whyStale(...${JSON.stringify([reads, job])}))`;
  const cases = { KITTY_PID: false, SLURM_JOB_ID: false, MY_MODE: true, LC_COLLATE: true };
  for (const [name, counts] of Object.entries(cases)) {
    Object.assign(space.env, { NODE_OPTIONS: process.env.NODE_OPTIONS, [name]: 'C' });
    const { stdout } = await space.node(['--input-type=module', '-e', ask]);
    t.is(stdout, counts ? `the variable ${name} has changed\n` : 'undefined\n');
    space.env[name] = process.env[name];
  }
});

test('a process that a job leaves running is no part of the next job', (t) => {
  const space = new Workspace(t, { data: '' });
  const wait = (name: string) => `until [ -e "$0/${name}" ]; do sleep 0.05; done`;
  const late = `${wait('go')}; cat "$0/data"; echo > "$0/done"`;
  t.is(record(t, {}, ['/bin/sh', '-c', `(${late}) > /dev/null 2>&1 &`, space.root]).uses, undefined!);
  const { uses } = record(t, {}, ['/bin/sh', '-c', `echo > "$0/go"; ${wait('done')}`, space.root]);
  t.false(uses.outside.some(({ path }) => path === space.path('data')));
});

ava('the files of a function count wherever the workflow is moved', (t) => {
  const [here, there] = [0, 1].map(() => new Workspace(t, { 'model.ts': '1' }));
  const reads = recordFiles({ home: here.root, ours: [] }, [here.path('model.ts')]);
  const job = { home: there.root, ours: [], command: [] };
  t.is(whyStale(reads, job), undefined);
  fs.rmSync(there.path('model.ts'));
  t.is(whyStale(reads, job), 'model.ts is gone');
});
