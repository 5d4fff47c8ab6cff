import fs from 'node:fs';
import test from 'ava';
import { compile } from '../../scripts/harness/compiler.js';
import { contents, prepare, run, runBoth } from './gel-lab.js';

test('streams are redirected without a shell, and a job gets its variables', async (t) => {
  const space = prepare(
    t,
    `sort := { exec = "sort"; stdin = "list"; stdout = "list" }
     both := { exec = "sh"; args = "-c", "echo $WHO $OMP_NUM_THREADS; echo err >&2"; env = "WHO=a b"; cores = 2;
               stdout = "logs/$(x); y"; stderr = "logs/$(x); y" }
     quiet := { exec = "sh"; args = "-c", "echo out; echo err >&2"; stdout = "/dev/null"; stderr = "/dev/null" }
     sort || both || quiet`,
    { 'in/list': 'b\na\n' },
  );
  t.deepEqual(await runBoth(t, space), {
    status: 0,
    stdout: '',
    stderr: '',
    files: { a: 'a\n', list: 'a\nb\n', 'logs/$(x); y': 'a b 2\nerr\n' },
  });
});

test('with --keep-going, what does not follow a failure runs, and each failed folder is kept', async (t) => {
  const space = prepare(
    t,
    `try(i) := { exec = "sh"; args = "-c", "seq 500 > part$0; [ $0 != 2 ]", $i }
     lost := { exec = "cat"; stdin = "nothing" }
     pfor i = 1 to 3 do try($i); sh("touch done" . $i) endpfor ||
     (while lost do sh("touch never") endwhile; sh("touch never"));
     pforeach f of "*" do sh("touch never") endpforeach; sh("touch never")`,
  );
  const { status, stderr, files } = await runBoth(t, space, '--keep-going');
  t.deepEqual([status, Object.keys(files)], [1, ['a', 'done1', 'done3', 'part1', 'part3']]);
  t.regex(stderr, /^flow.gel:4: error: Job try\(2\) failed .*\n.*\n {2}folder: out.failed\/1-try-2\n/);
  t.regex(
    stderr,
    /Job lost could not be started \(there is no "nothing"\)[^]*2 jobs failed, and \d after them/,
  );
  t.deepEqual(space.list('out4.failed/1-try-2'), ['a', 'part2']);
});

test('a job is tried again in a fresh directory, and a timeout stops all its processes', async (t) => {
  const space = prepare(
    t,
    `flaky := { exec = "sh"; args = "-c", "echo >> log; echo >> \\"$HERE/runs\\"; [ $(wc -l < \\"$HERE/runs\\") = 3 ]"; retries = 2 }
     slow := { exec = "sh"; args = "-c", "sleep 600 & echo $! > pid; wait"; timeout = "2s" }
     flaky; slow`,
  );
  const { status, stderr } = await run(space, 2);
  t.is(status, 1);
  t.regex(
    stderr,
    /^(superscalar: Job flaky failed with exit status 1, and is tried again.\n){2}.* Job slow was stopped after 2 s/,
  );
  const { log, pid } = contents(space, 'out2.failed/1-slow');
  t.is(log, '\n');
  const state = `/proc/${parseInt(pid)}/status`;
  t.false(fs.existsSync(state) && /^State:\s+S/m.test(fs.readFileSync(state, 'utf8')));
});

test('loops go over values and rows as they are written, and each branch may have a folder', async (t) => {
  const space = prepare(
    t,
    `tool(x, y) := { exec = "echo"; args = $x, $y; stdout = "tool.log" }

     foreach v in "3.10", 007, "" do sh("echo [" . $v . "] >> log") endforeach;
     pforeach s in table "samples.csv" do
       into "by/" . $s.sample do tool(y = $s.Dose_mg, x = $s.well); sh("rm a; ln -s log link") endinto
     endpforeach`,
    { 'in/samples.csv': '\uFEFFSample;Well;Dose (mg)\r\nA;1E2;0.50\r\nB;10E1;\r\n' },
  );
  const { stderr, files } = await runBoth(t, space);
  t.is(stderr, '');
  const log = '[3.10]\n[007]\n[]\n';
  t.like(files, {
    a: 'a\n',
    log,
    'by/A/tool.log': '1E2 0.50\n',
    'by/B/tool.log': '10E1 \n',
    'by/B/link': log,
  });
  space.write({ 'in/samples.csv': 'sample,wells,dose_mg\nA,1,2\n' });
  t.regex(
    (await run(space, 0)).stderr,
    /^flow.gel:6: error: samples.csv has no column well.\n.*Did you mean wells/,
  );
});

test('a long job does not hold up the rounds of a while beside it', async (t) => {
  // The long job ends only once the loop has made its fortieth round.
  const space = prepare(
    t,
    `sh("for i in $(seq 3000); do [ -f \\"$HERE/last\\" ] && exec touch long; sleep 0.02; done; exit 1") ||
     (while sh("[ -f n ] && [ $(wc -l < n) = 40 ] || echo") do
        pfor i = 1 to 2 do sh("true") endpfor; sh("echo >> n; [ $(wc -l < n) != 40 ] || touch \\"$HERE/last\\"")
      endwhile; sh("wc -l < n")) ||
     while sh("true") do sh("touch never") endwhile`,
  );
  t.deepEqual(await run(space, 2), { status: 0, stdout: '40\n', stderr: '' });
  t.deepEqual(space.list('out2'), ['a', 'long', 'n']);
});

test('jobs that need one licence do not overlap', async (t) => {
  const space = prepare(
    t,
    `solve := { exec = "sh"; args = "-c", "mkdir \\"$HERE/lock\\" && sleep 0.1 && rmdir \\"$HERE/lock\\""; licences = "solver" }
     pfor i = 1 to 4 do solve endpfor`,
  );
  t.deepEqual(await run(space, 4), { status: 0, stdout: '', stderr: '' });
});

const COMPONENTS = {
  'lib/head.component.yaml': `description: The first lines.
parameters: { from: { type: file }, to: { type: output }, lines: { type: integer, default: 1, min: 1 } }
command: [head, -n, '\${lines}', '\${from}']
stdout: \${to}`,
  'lib/twice.component.yaml':
    'description: Two of them.\nparameters: { file: { type: file } }\nworkflow: flows/twice.gel',
  'lib/flows/twice.gel': `import "../head.component.yaml"; file = ""
    own := { exec = "./own.sh" }
    pfor n = 1 to 2 do head($file, "top" . $n, lines = $n) endpfor; own`,
  'lib/flows/own.sh': '#!/bin/sh\necho own\n',
  'in/list': '1\n2\n3\n',
};

test('a component wraps a program or a workflow, and its values are checked', async (t) => {
  const flow =
    'import "lib/head.component.yaml" as first; import "lib/twice.component.yaml"; n = 3; f = "list"\nfirst(to = "all", from = "list", lines = $n) || twice($f)';
  const space = prepare(t, flow, COMPONENTS);
  fs.chmodSync(space.path('lib/flows/own.sh'), 0o755);
  t.like(await runBoth(t, space), {
    stdout: 'own\n',
    stderr: '',
    files: { all: '1\n2\n3\n', top1: '1\n', top2: '1\n2\n' },
  });
  t.regex(
    (await run(space, 0, 'n=0')).stderr,
    /^flow.gel:3: .*lines of head cannot be "0".\n.*whole number from 1/,
  );
  t.regex((await run(space, 0, 'f=lost')).stderr, /Job twice.head\(from = "lost", .*there is no "lost"/);

  const mistake = (files: Record<string, string>) => {
    space.write({ ...COMPONENTS, ...files });
    return compile({ entry: space.path('flow.gel'), outDir: space.path('again') }).diagnostics[0].message;
  };
  t.regex(
    mistake({ 'lib/flows/twice.gel': 'file = ""\n\nhaed' }),
    /lib\/flows\/twice.gel:3: There is no job haed/,
  );
  t.regex(
    mistake({ 'lib/flows/twice.gel': 'import "../twice.component.yaml" file = "" twice(1)' }),
    /imports itself/,
  );
  t.regex(mistake({ 'flow.gel': flow.replace('$n', '"x"') }), /lines of first cannot be "x"/);
});
