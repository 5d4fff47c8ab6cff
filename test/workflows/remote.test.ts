import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { ES_PACKAGE } from '../compiler/workspace.js';
import { RemoteLab, test } from './remote-lab.js';

const SH = 'sh(script) := { exec = "sh"; args = "-c", $script }\n';

function isRunning(word: string): boolean {
  return fs.readdirSync('/proc').some((id) => {
    try {
      return fs.readFileSync(`/proc/${id}/cmdline`, 'utf8') === `sleep\0${word}\0`;
    } catch {
      return false;
    }
  });
}

test('GEL jobs take their programs and data along, and pass files on', async (t) => {
  const lab = new RemoteLab(t, {
    'flow.gel': `${SH}tool(n) := { dir = "bin"; exec = "tool"; args = $n; cmdir = "db"; ipdir = "more" }
      sh("seq 9000 > big; seq 200 > mid; chmod 666 mid; mkdir d; ln -s ../mid d/link");
      pfor i = 1 to 3 do tool($i); sh("cat big out" . $i . " > all" . $i) endpfor;
      sh("cksum all* d/link; echo $GREETING")`,
    'bin/tool': '#!/bin/sh\n. "$(dirname "$0")/../lib/deep/f.sh"\nf > out$1\n',
    'lib/deep/f.sh': 'f() { cat big tables/t extra; }\n',
    'db/tables/t': 't'.repeat(20_000),
    'more/extra': 'e'.repeat(300),
  }).build('flow.gel');
  lab.env.GREETING = 'hello';
  const { stdout, results } = await lab.compare(t, 'out');
  t.regex(stdout, /108086 all3\n.* d\/link\nhello\n$/);
  t.deepEqual(lab.reasons, []);

  // A local worker shares the jobs, and the second run replays what remote ones have made.
  lab.env.SUPERSCALAR_CHECKPOINT = 'saved';
  lab.env.SUPERSCALAR_REPORT = '1';
  for (const report of [/ 8 jobs ran, and 0 were/, / 0 jobs ran, and 8 were/]) {
    fs.rmSync(lab.path('out'), { recursive: true });
    const outcome = await lab.remotely(1, '--output', 'out');
    t.regex(outcome.stderr, report);
    t.deepEqual([outcome.stdout, lab.contents('out')], [stdout, results]);
  }
});

test('a job that needs the master runs there, and fails as it does there', async (t) => {
  const lab = new RemoteLab(t, {
    'flow.gel': `${SH}own := { exec = "own" } write := { exec = "./write" } where := { exec = "./where" }
      own; sh("cat \\"$HERE/note\\""); write; where; sh("echo out; echo why >&2; exit 3")`,
    'path/own': '#!/bin/sh\necho own\n',
    write: '#!/bin/sh\necho written > "$(dirname "$0")/log"\n',
    where: '#!/bin/sh\necho "$0"\n',
    note: 'note\n',
  }).build('flow.gel');
  lab.env.PATH = `${lab.path('path')}:${process.env.PATH}`;
  const { status, stdout, stderr } = await lab.compare(t, 'out');
  t.deepEqual([status, stdout], [1, `own\nnote\n${lab.path('where')}\nout\n`]);
  t.regex(stderr, /exit status 3.\n.*\n.*\n.*\n {4}why\n$/);
  t.regex(
    lab.reasons.join('\n'),
    /^own: .*fails on a worker\nsh: .*\$HERE.*\nwrite: .*changes .*\nwhere: .*shows where.*\nsh: .*fails/,
  );
});

test('requires places jobs, and a failure kills the remote jobs after it', async (t) => {
  const seconds = `${process.pid}.5`;
  const lab = new RemoteLab(t, {
    'flow.gel': `rare(word, status) := { exec = "rare"; args = $word, $status; requires = "host.tags.includes('rare')" }
      nap := { exec = "sleep"; args = "${seconds}"; requires = "host.name == 'a'" }
      wait := { exec = "sh"; args = "-c", "until grep -qs '${process.pid}[.]5' /proc/[0-9]*/cmdline; do sleep 0.05; done"; requires = "host.name == 'b'" }
      (rare("one", 0); wait; rare("two", 4)) || nap`,
  }).build('flow.gel');
  const { stdout, stderr } = await lab.remotely(0, '--output', 'out');
  t.is(stdout, 'rare one\nrare two\n');
  t.regex(stderr, /Job rare\("two", 4\) failed with exit status 4/);
  while (isRunning(seconds)) await sleep(20);
});

test('a study selects, signals and fails remotely as it does here', async (t) => {
  const lab = new RemoteLab(t, {
    ...ES_PACKAGE,
    's.gricol.yaml': `
blocks:
  make:
    parameters: { n: [1, 2, 3, 4] }
    compute: { command: [./make, '\${n}', '\${study}/data'], inputs: [large], results: [size] }
  enough: { after: make, if: n == 3, signal: { stop: make } }
  fill:
    after: make
    select: { numbers: { from: make, file: numbers }, form: { from: make, file: form } }
    replace: { filled: { select: form } }
    compute: { command: [sh, -c, 'cat filled; cksum numbers; [ \${n} != 2 ]'] }
  sum:
    after: { barrier: fill, group: [] }
    select: { all: { from: make, files: numbers } }
    compute: { function: ./f.ts#sum, results: [count] }`,
    make: `#!/bin/sh\nseq \${1}000 > numbers; cat "$2/a/form" > form; mkdir d; touch d/e; echo "{\\"size\\": $(wc -c < large)}"\n`,
    'data/a/form': 'n is ${n}\n',
    large: 'x'.repeat(1 << 20),
    'f.ts': `import fs from 'node:fs';
      export function sum(_: unknown, folder: string) {
        fs.writeFileSync(folder + '/copy', fs.readFileSync('data/a/form'));
        return { count: fs.readdirSync(folder + '/all').length };
      }`,
  }).build();
  const { stdout } = await lab.compare(t, 's.results', '--keep-going');
  t.is(stdout, 'make: 3 ran\nfill: 2 ran, 1 failed\nsum: 1 ran\n');
  t.deepEqual(lab.summary('sum', 'count'), ['2']);
  t.regex(lab.reasons.join('\n'), /^run_fill: .*fails on a worker$/);
});

test('requires places the runs of a study, and a failed one comes home', async (t) => {
  const lab = new RemoteLab(t, {
    's.gricol.yaml': `
blocks:
  use:
    parameters: { status: [0, 5] }
    compute: { command: [rare, study, '\${status}'], requires: host.tags.includes('rare') }`,
  }).build();
  t.regex((await lab.remotely(0)).stderr, /use status=5 failed. It exited with status 5/);
  const runs = [...lab.runs('use'), ...lab.runs('use', 'failed')];
  t.deepEqual(
    runs.map((run) => lab.fileOf(run)),
    ['rare study\n', 'rare study\n'],
  );
});
