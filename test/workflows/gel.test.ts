import fs from 'node:fs';
import test from 'ava';
import { compile } from '../../scripts/harness/compiler.js';
import { ROOT, Workspace } from '../compiler/workspace.js';
import { contents, prepare, run, runBoth, SH } from './gel-lab.js';

test('statements, expressions and variables', async (t) => {
  const flow = String.raw`
    n = 1; stem = "x.tar.gz" % ".gz" % ".zip" . "-" . $n
    class(ss) := { exec = "printf"; args = "[%s]\n", $ss }
    class($stem); class("$HERE; * 'q' \"${'`id`'}\""); class("");
    for i = -1 to $n do sh("echo " . $i . " >> log") endfor;
    if sh("echo yes; touch ignored") then class("then") else class("else") endif;
    if sh("echo only stderr >&2") then class("then") else class("else") endif;
    while sh("[ -f c3 ] || echo") do sh("touch c$(ls c* 2>/dev/null | wc -l | tr -d ' ')") endwhile;
    pforeach f of "**/*(1).txt" do class($f) endpforeach;
    pforeach f of "*.none" do class($f) endpforeach`;
  const files = { 'in/b (1).txt': '', 'in/d/é(1).txt': '', 'in/b 1.txt': '' };
  const space = prepare(t, '', files);
  space.write({ 'flow.gel': `\uFEFF${SH}${flow}`.replaceAll('\n', '\r\n') });
  const { status, stdout, stderr, files: results } = await runBoth(t, space, 'n=2');
  t.is(stderr, 'only stderr\nflow.gel:11: warning: No file matches "*.none".\n');
  t.is(stdout, '[x.tar-2]\n[$HERE; * \'q\' "`id`"]\n[]\n[then]\n[else]\n[b (1).txt]\n[d/é(1).txt]\n');
  t.is(status, 0);
  t.deepEqual(results, { ...contents(space, 'in'), log: '-1\n0\n1\n2\n', c0: '', c1: '', c2: '', c3: '' });
  t.deepEqual(fs.readdirSync(space.path('tmp')), []);
});

test('branches start from one input, which never changes, and their changes merge', async (t) => {
  const big = 'x'.repeat(300_000);
  const space = prepare(
    t,
    `sh("printf y | dd of=big conv=notrunc 2>/dev/null; echo new > linked; seq 500 > same; mkdir d; touch d/1") ||
     sh("head -c 1 big > saw; rm gone; seq 500 > same; mkdir d; touch d/2; echo b > a") ||
     (sh("echo c > a; seq 900 > scratch"); sh("echo a > a; rm scratch; ln -s \\"$PWD/saw\\" link; chmod +x tool"));
     sh("./tool; cat link; ln same twin"); sh("echo more >> twin; wc -l < same | tr -d ' '")`,
    { 'in/big': big, 'in/gone': '', 'in/tool': '#!/bin/sh\necho ran\n', outside: 'old\n' },
  );
  fs.symlinkSync('../outside', space.path('in/linked'));
  const before = contents(space, 'in');
  const { stdout, stderr, files } = await runBoth(t, space);
  t.deepEqual([stdout, stderr], ['ran\nx500\n', '']);
  t.deepEqual(Object.keys(files), 'a big d/1 d/2 link linked same saw tool twin'.split(' '));
  t.like(files, { a: 'b\n', big: `y${big.slice(1)}`, linked: 'new\n', link: 'x' });
  t.deepEqual(contents(space, 'in'), before);
});

test('a file is as new as the job that last changed it, wherever the next job runs', async (t) => {
  const space = prepare(
    t,
    `sh("echo 1 > z"); sh("echo 2 > b; touch z; mkdir -m 700 d; mkdir e");
     pfor i = 1 to 3 do sh("ls -t a b z; ls -ld d e | cut -c 1-10 | uniq | grep -c d") endpfor`,
  );
  t.is((await runBoth(t, space)).stdout, 'b\nz\na\n1\n'.repeat(3));
});

test('branches overlap, also those that wait for tests and patterns', async (t) => {
  // Each job waits until all four have arrived.
  const meet = `touch "$HERE/met/$1"
    for i in $(seq 3000); do [ $(ls "$HERE/met" | wc -l) -ge 5 ] && exec touch "$1.done"; sleep 0.02; done; exit 1`;
  const space = prepare(
    t,
    `meet(who) := { exec = "sh"; args = "meet.sh", $who }
     (sh("touch x.1"); pforeach f of "x.*" do meet($f) endpforeach) ||
     (if sh("echo") then meet("if") endif) ||
     pfor i = 1 to 2 do while sh("[ -f " . $i . ".done ] || echo") do meet($i) endwhile endpfor`,
    { 'in/meet.sh': meet, 'met/start': '' },
  );
  t.deepEqual(await run(space, 4), { status: 0, stdout: '', stderr: '' });
  t.deepEqual(space.list('out4'), ['1.done', '2.done', 'a', 'if.done', 'meet.sh', 'x.1', 'x.1.done']);
});

test('a large file is copied once for each thread, and one that is replaced is deleted', async (t) => {
  const space = prepare(
    t,
    `look := { exec = "sh"; args = "-c", "stat -c '%i %w' big; seq 999 > pad"; ipdir = "data" }
     pfor i = 1 to 6 do sh("true"); look; sh("rm pad") endpfor;
     for i = 1 to 5 do sh("seq 99" . $i . " > state") endfor;
     sh("ls \\"$TMPDIR\\"/superscalar-gel-* | grep -vc stages >&2")`,
    { 'data/big': 'x'.repeat(300_000) },
  );
  const { stdout, stderr } = await run(space, 0);
  const copies = stdout.trim().split('\n');
  t.deepEqual([copies.length, new Set(copies).size, stderr], [6, 1, '1\n']);
});

test('ipdir adds files, and cmdir lends them', async (t) => {
  const space = prepare(
    t,
    `data = "data"; script = "cat a db/x"
     use := { exec = "sh"; args = "-c", $script; ipdir = "more"; cmdir = $data }
     edit := { exec = "sh"; args = "-c", "echo edited >> a"; ipdir = "more" }
     use || edit || use`,
    { 'more/a': 'from ipdir\n', 'data/db/x': 'shared\n', 'in/own/db/x': 'input\n' },
  );
  t.deepEqual(await runBoth(t, space), {
    status: 0,
    stdout: 'from ipdir\nshared\n'.repeat(2),
    stderr: '',
    files: { a: 'from ipdir\nedited\n', 'own/db/x': 'input\n' },
  });
  const write = 'script=echo >> db/x';
  t.regex((await run(space, 0, write)).stderr, /cmdir "data" changed while the workflow ran/);
  t.regex((await run(space, 0, write, 'data=in/own')).stderr, /:5: error: Job use changed "db\/x"/);
  t.is(space.read('in/own/db/x'), 'input\n');
});

test('different changes to one name are an error that names both jobs', async (t) => {
  const space = prepare(t, 'x = "echo 1 > a"; y = "echo 2 > a"\nsh($x) || (sh($y); sh("true"))', {
    'in/d/x': '',
  });
  const { status, stderr, files } = await runBoth(t, space);
  t.deepEqual([status, files], [1, false]);
  t.regex(
    stderr,
    /^flow.gel:3: error: .* "a" .*sh\("echo 1 > a"\) wrote it, and sh\("echo 2 > a"\) wrote it/,
  );
  t.regex((await run(space, 0, 'y=rm a')).stderr, /sh\("rm a"\) removed it/);
  t.regex((await run(space, 0, 'x=rm -r d', 'y=touch d/y')).stderr, /"d\/y".* removed it, and .* wrote it/);
});

test('a failing job is reported, runs once, and stops the rest', async (t) => {
  const space = prepare(
    t,
    `fail(n) := { exec = "sh"; args = "-c", "echo >> \\"$HERE/runs\\"; seq 30 >&2; exit $0", $n }
     sh("echo first") ||
     if fail(3) then sh("echo no") endif || sh("sleep 600")`,
  );
  const tail = Array.from({ length: 20 }, (_, i) => `    ${i + 11}\n`).join('');
  t.deepEqual(await runBoth(t, space), {
    status: 1,
    stdout: 'first\n',
    stderr: `flow.gel:4: error: Job fail(3) failed with exit status 3.
  command: sh -c 'echo >> "$HERE/runs"; seq 30 >&2; exit $0' 3
  folder: out.failed/1-fail-3
  end of its stderr:\n${tail}`,
    files: false,
  });
  t.is(space.read('runs'), '\n\n');
});

test('mistakes that show only in a run name their cause', async (t) => {
  const space = prepare(
    t,
    `program = "true"; n = 1\nj := { exec = $program }
     while sh("[ -f stop ] && echo; true") do sh("touch stop; echo round") endwhile; pfor i = 1 to $n do j endpfor`,
    { 'plain.sh': '', 'crlf.sh': '#!/bin/sh\r\n' },
  );
  fs.chmodSync(space.path('crlf.sh'), 0o755);
  t.is((await run(space, 0, '--invert-while')).stdout, 'round\n');
  const cases: [string, number, RegExp][] = [
    ['program=no-such-program', 1, /^flow.gel:4: error: Job j cannot run.* not on the PATH/],
    ['program=./plain.sh', 1, /chmod \+x/],
    ['program=./crlf.sh', 1, /CRLF/],
    ['n=many', 1, /^flow.gel:4: error: .*"many" is not a whole number/],
    ['n=999999999', 1, /limit is 100000/],
    ['porgram=x', 2, /Did you mean program/],
    ['--workers=2', 2, /before the name of the file/],
    ['--output=in', 2, /never changed/],
    ['--output=plain.sh/x', 2, /is not a folder/],
  ];
  for (const [argument, code, said] of cases) {
    const { status, stderr } = await run(space, 0, argument);
    t.is(status, code, argument);
    t.regex(stderr, said);
    t.notRegex(stderr, /^\s+at /m);
  }
});

test('run, build, check and graph take a workflow', async (t) => {
  const space = prepare(t, 'j := { exec = "cat"; args = "b"; ipdir = "more" }\nj || j', { 'more/b': 'b\n' });
  space.link('superscalar');
  const ran = { status: 0, stdout: 'b\nb\n', stderr: '' };
  t.deepEqual(await space.cli('run', 'flow.gel', '--output', 'out'), ran);
  const { findings } = compile({ entry: space.path('flow.gel'), outDir: space.path('deep/ts'), emit: 'ts' });
  t.like(
    findings.findLast(({ kind }) => kind === 'call'),
    { file: space.path('flow.gel'), line: 2, parallel: true },
  );
  t.regex(space.read('deep/ts/flow.gel.mts'), /from 'superscalar\/gel'[^]*@task .*\nfunction j\(/);
  t.deepEqual(await space.tsx('deep/ts/flow.gel.mts', '--output', 'plain'), ran);
  t.regex((await space.cli('graph', 'flow.gel')).stdout, /^<svg [^]*>j<\/text>/);

  space.write({ 'flow.gel': `${SH}sh(1);\n  shh(2)` });
  const stderr = `flow.gel:3:3: error: There is no job shh. [unknown-job]
  3 |   shh(2)
    |   ^^^^^^
  fix: Did you mean sh?\n`;
  t.deepEqual(await space.cli('run', 'flow.gel'), { status: 1, stdout: '', stderr });
});

test('a job has its name, its arguments and all variables, and a signal is told from a status', async (t) => {
  const space = prepare(
    t,
    `show := { exec = "printenv"; args = "odd-name" }
     sh("echo \\"$0\\" 'it is' > b"); show; sh("cat b; kill $$")`,
  );
  space.env['odd-name'] = 'kept';
  const ended = await run(space, 0);
  t.like(ended, { status: 1, stdout: 'kept\nsh it is\n' });
  t.regex(ended.stderr, /was killed by SIGTERM/);
  t.regex((await run(prepare(t, 'sh("exit 143")'), 0)).stderr, /failed with exit status 143/);
});

test('a checkpoint replays the jobs whose inputs, program and kept files are the same', async (t) => {
  const space = prepare(
    t,
    `make(i) := { dir = "."; exec = "make.sh"; args = $i }
     pfor i = 1 to 2 do make($i) endpfor; sh("[ -f \\"$HERE/ready\\" ] && cat part* | wc -l > total")`,
    { 'make.sh': '#!/bin/sh\nprintf $1 >> "$HERE/runs"; seq ${1}000 > part$1' },
  );
  fs.chmodSync(space.path('make.sh'), 0o755);
  space.env.SUPERSCALAR_CHECKPOINT = 'saved';
  const kept = () => space.list('saved/gel').filter((name) => /\/\w{64}$/.test(name));
  const again = async () => {
    space.write({ runs: '' });
    const { status } = await run(space, 1);
    return [status, space.read('runs')];
  };
  t.deepEqual(await again(), [1, '12']);
  space.write({ ready: '' });
  t.deepEqual(await again(), [0, '']);
  space.write({
    [`saved/gel/${kept().find((name) => space.read(`saved/gel/${name}`).endsWith('2000\n'))}`]: 'damaged',
  });
  t.deepEqual(await again(), [0, '2']);
  t.is(space.read('out1/total').trim(), '3000');
  space.write({ 'make.sh': space.read('make.sh').replace('000', '00') });
  t.deepEqual(await again(), [0, '12']);
  t.deepEqual([space.read('out1/total').trim(), kept().length], ['300', 2]);
});

const samples = {
  sequences: { args: ['parts=2'], jobs: 7, last: 'query4\tsouth1\t555\t139' },
  swarm: { args: ['particles=2', 'rounds=2'], jobs: 10, last: 'round 2: length' },
};

for (const [name, { args, jobs, last }] of Object.entries(samples)) {
  test(`the sample ${name} gives one result on any workers, and after a kill`, async (t) => {
    const space = new Workspace(t, {});
    fs.cpSync(`${ROOT}/samples/workflows/${name}`, space.root, { recursive: true });
    fs.renameSync(space.path('input'), space.path('in'));
    const { files, ...whole } = await runBoth(t, space, ...args);
    t.like(whole, { status: 0, stderr: '' });
    t.true(whole.stdout.trimEnd().split('\n').at(-1)!.startsWith(last), whole.stdout);

    // The programs find this in place of node. It counts them, and the first that gathers results kills the run.
    const node = `#!/bin/sh
      echo >> "$HERE/runs"
      case "$1" in */merge.mjs | */move.mjs)
        [ -f "$HERE/killed" ] || { touch "$HERE/killed"; kill -9 $(cat "$HERE/pid"); exit 1; }
      esac
      exec "$REAL_NODE" "$@"`;
    space.write({
      'path/node': node,
      'pid.cjs':
        "if (require('worker_threads').isMainThread) require('fs').writeFileSync('pid', `${process.pid}`)",
    });
    fs.chmodSync(space.path('path/node'), 0o755);
    Object.assign(space.env, {
      HERE: space.root,
      REAL_NODE: process.execPath,
      PATH: `${space.path('path')}:${process.env.PATH}`,
      SUPERSCALAR_CHECKPOINT: 'saved',
      SUPERSCALAR_WORKERS: '1',
    });
    const command = ['built/flow.gel.mjs', '--input', 'in', '--output', 'resumed', ...args];
    t.is((await space.node(['-r', './pid.cjs', ...command])).status, null);
    t.false(space.has('resumed'));
    space.write({ runs: '' });
    t.deepEqual(await space.node(['-r', './pid.cjs', ...command]), whole);
    t.deepEqual(contents(space, 'resumed'), files);
    t.true(space.read('runs').length < jobs, 'finished jobs ran again');
  });
}
