import fs from 'node:fs';
import type { ExecutionContext } from 'ava';
import { namesMatchedBy } from '../../runtime/workflows/gel/wildcards.js';
import { needing } from '../runtime/monitor/tools.js';
import { contents, prepare, run } from './gel-lab.js';

const { test } = needing('strace');

const FLOW = `work(f) := { dir = "tools"; exec = "work.sh"; args = $f; stdout = $f % ".txt" . ".out" }
  total := { exec = "sh"; args = "-c", "echo total >> \\"$HERE/runs\\"; cat *.out"; stdout = "total" }
  pforeach f of "*.txt" do work($f) endpforeach; total`;
const FILES = {
  'tools/work.sh':
    '#!/bin/sh\necho $1 >> "$HERE/runs"; . "${0%/*}/lib.sh"; read word < $1; echo $V$MODE $word\n',
  'tools/lib.sh': 'V=old\n',
  'in/x.txt': 'x\n',
  'in/y.txt': 'y\n',
};

function withCheckpoint(t: ExecutionContext, flow: string, files: Record<string, string>) {
  const space = prepare(t, flow, files);
  for (const [name, text] of Object.entries(files))
    if (text.startsWith('#!')) fs.chmodSync(space.path(name), 0o755);
  space.env.SUPERSCALAR_CHECKPOINT = 'saved';
  /** Makes the changes, runs the workflow, and gives the jobs that ran. */
  async function after(changes: Record<string, string>, ...args: string[]) {
    space.write({ runs: '', ...changes });
    const outcome = await run(space, 2, ...args);
    t.is(outcome.status, 0, outcome.stderr);
    return { ...outcome, ran: space.read('runs').split('\n').filter(Boolean).sort().join(' ') };
  }
  return { space, after };
}

test('a job runs again if what it has read has changed, and only then', async (t) => {
  const { space, after } = withCheckpoint(t, FLOW, FILES);
  t.is((await after({})).ran, 'total x.txt y.txt');
  Object.assign(space.env, { SLURM_JOB_ID: '2', KITTY_PID: '7', PATH: `/nowhere:${process.env.PATH}` });
  t.is((await after({ 'tools/README': '', 'in/README': '', 'in/a': 'unread', 'in/x.txt': 'x\n' })).ran, '');
  t.is((await after({ 'in/w.txt': 'w\n' })).ran, 'total w.txt');
  // Its result is the same, so the total is current.
  t.is((await after({ 'in/x.txt': 'x\nunread\n' })).ran, 'x.txt');
  t.is((await after({}, '--force', 'work("y.txt")')).ran, 'y.txt');
  space.env.MODE = '!';
  t.is((await after({})).ran, 'total w.txt x.txt y.txt');

  const dry = await after({ 'tools/lib.sh': 'V=new\n', 'in/z.txt': 'z\n' }, '--dry-run');
  t.is(dry.ran, '');
  t.deepEqual(dry.stdout.split('\n').slice(2), [
    'work("y.txt") would run, because tools/lib.sh has changed.',
    'work("z.txt") would run, because no earlier run of it has succeeded.',
    'total may run, if what it reads changes after work("w.txt").',
    '4 jobs would run, 1 may run, 0 are current.',
    '',
  ]);

  space.write({ 'out2/y.out': 'edited', 'out2/notes': 'mine' });
  for (const name of ['x', 'y']) fs.rmSync(space.path(`in/${name}.txt`));
  const { stderr } = await after({});
  t.deepEqual(
    Object.keys(contents(space, 'out2')),
    'README a notes total w.out w.txt y.out z.out z.txt'.split(' '),
  );
  t.is(space.read('out2/total'), 'new! w\nnew! z\n');
  t.regex(stderr, /not made x.out, x.txt, y.txt. .* moved to saved\/gel\/superseded.\n.*y.out.* edited/);
  t.is(space.read('saved/gel/superseded/x.out'), 'old! x\n');
});

test('a large input is hashed once, and again after an edit that keeps its size and time', async (t) => {
  const flow = 'sh("echo ran >> \\"$HERE/runs\\"; head -c 3 big > start")';
  const big = (start: string) => ({ 'in/big': start.padEnd(100_000) });
  const { space, after } = withCheckpoint(t, flow, big('old'));
  const hashes = () => space.list('saved').filter((name) => name.endsWith('hashes.json'));
  fs.utimesSync(space.path('in/big'), 1, 1);
  // A file has no stamp while it is new.
  while (!space.has('saved') || hashes().length === 0) await after({});
  t.is((await after({})).ran, '');
  space.write(big('new'));
  fs.utimesSync(space.path('in/big'), 1, 1);
  t.is((await after({})).ran, 'ran');
  t.is(space.read('out2/start'), 'new');
});

test('equal calls keep their own results, and a replay prints what the job printed', async (t) => {
  const flow = `pfor i = 1 to 2 do into $i do sh("echo draw >> \\"$HERE/runs\\"; mktemp -u > draw; seq 99") endinto endpfor;
    sh("mv 1 one; mkdir -p e/f") || while sh("[ -f c2 ] || echo") do sh("[ -f c1 ] && : > c2; : > c1") endwhile`;
  const { space, after } = withCheckpoint(t, flow, {});
  const first = await after({});
  const files = contents(space, 'out2');
  t.deepEqual(Object.keys(files), ['2/draw', 'a', 'c1', 'c2', 'one/draw']);
  t.not(files['one/draw'], files['2/draw']);
  fs.rmSync(space.path('out2'), { recursive: true });
  t.deepEqual([await after({}), contents(space, 'out2')], [{ ...first, ran: '' }, files]);
  t.is((await after({}, '--dry-run')).stdout, '0 jobs would run, 8 are current.\n');
  t.regex((await after({}, '--dry-run', '--force')).stdout, /flow.gel:3: What runs here is known only after/);
});

test('of a cmdir, only the files that a job has read count', async (t) => {
  const flow = `use(f) := { exec = "sh"; args = "-c", "echo $0 >> \\"$HERE/runs\\"; cat db/$0", $f; cmdir = "data" }
    use("p") || use("q")`;
  const { after } = withCheckpoint(t, flow, { 'data/db/p': 'p', 'data/db/q': 'q' });
  await after({});
  t.like(await after({ 'data/db/q': 'Q' }), { ran: 'q', stdout: 'pQ' });
});

test('where jobs cannot be watched, more counts', async (t) => {
  const { space, after } = withCheckpoint(t, FLOW, FILES);
  space.env.SUPERSCALAR_SANDBOX = 'off';
  // The log of runs would be taken for an input.
  space.write({
    'flow.gel': FLOW.replace('echo total >> \\"$HERE/runs\\"; ', ''),
    'tools/work.sh': FILES['tools/work.sh'].replace(/echo .*?; /, ''),
  });
  await after({});
  space.env.SLURM_JOB_ID = '3';
  t.is((await after({}, '--dry-run')).stdout, '0 jobs would run, 3 are current.\n');
  t.regex(
    (await after({ 'in/a': 'unread' }, '--dry-run')).stdout,
    /^work.* something in its directory has changed/,
  );
  await after({ 'in/a': 'a\n', 'tools/lib.sh': 'V=new\n' });
  t.is(space.read('out2/total'), 'new x\nnew y\n');
});

test('the wildcards of a script are trusted only if it spells them all', (t) => {
  const matched = (script: string) => namesMatchedBy({ program: '/bin/sh', args: ['-c', script] });
  t.is(matched(`awk '{ n += $1 }' d?/*.n "$0"-*.x a[bc] | sort >total`), String.raw`d.*|.*\.n|.*\-.*\.x|a.*`);
  for (const script of [
    'cat $0',
    'cat $(cat list)',
    'echo "$(ls *)"',
    'eval "cat *"',
    '"eval" x',
    '. ./lib.sh',
  ])
    t.is(matched(script), undefined, script);
});
