import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import ava, { type ExecutionContext } from 'ava';
import type { Page } from 'playwright-core';
import type * as Document from '../../../runtime/plugins/monitor/document.js';
import type { TracedCall, TracedRun } from '../../../runtime/plugins/monitor/run.js';
import { readTrace } from '../../../runtime/plugins/monitor/trace/read.js';
import { Cluster, Service } from '../../../scripts/harness/cluster.js';
import { runNode } from '../../../scripts/harness/run.js';
import { openPage, test } from './browser.js';
import { build, CLI, traced, workspace } from './programs.js';
import { needing } from './tools.js';

const SPECIMEN = fileURLToPath(new URL('version-1.trace', import.meta.url));
const MARKUP = '</script><img src=x onerror=alert(1)>';

function open(t: ExecutionContext, url: string): Promise<Page> {
  const own = new Set(['/?', '/events?', '/keeper.js?'].map((path) => url.replace('/?', path)));
  return openPage(t, url, (address) => own.has(address));
}

async function openRun(t: ExecutionContext, run: TracedRun): Promise<Page> {
  const built = new URL('../../../dist/runtime/plugins/monitor/document.js', import.meta.url);
  const { pageDocument } = (await import(built.href)) as typeof Document;
  const output = join(workspace, `${t.title.replaceAll(/\W/g, '-')}.html`);
  writeFileSync(output, pageDocument(run));
  return open(t, pathToFileURL(output).href);
}

async function openLive(
  t: ExecutionContext,
  { cwd, main }: ReturnType<typeof build>,
  more: Record<string, string> = {},
) {
  const env = { SUPERSCALAR_MONITOR: '1', SUPERSCALAR_WORKERS: '2', SUPERSCALAR_INLINE: 'never', ...more };
  const program = new Service([process.execPath, main], { cwd, env });
  t.teardown(() => void program.stop());
  return { program, page: await open(t, (await program.says(/(http:\S+)\n/))[1]) };
}

async function openWorkflow(
  t: ExecutionContext,
  name: string,
  text: string,
  ...args: string[]
): Promise<Page> {
  const cwd = join(workspace, name.replaceAll('.', '-'));
  mkdirSync(cwd);
  writeFileSync(join(cwd, name), text);
  const { status, stderr } = await runNode([CLI, 'run', '--workers=2', '--trace=trace.json', name, ...args], {
    cwd,
    timeoutMs: 240_000,
  });
  t.is(status, 1, stderr);
  return openRun(t, readTrace(join(cwd, 'trace.json')));
}

function figure(page: Page, name: string) {
  return page.locator('.figures div', { has: page.getByText(name, { exact: true }) }).locator('dd');
}

/** Of the rows in sight, counting from 1. */
function column(page: Page, number: number): Promise<string[]> {
  return page.locator(`#rows [role=gridcell]:nth-child(${number})`).allTextContents();
}

function fact(page: Page, name: string) {
  return page.locator(`#call .body > .facts > dt:text-is("${name}") + dd`);
}

test('the live page follows a run whose main thread is blocked, and outlasts it', async (t) => {
  const { cwd, main } = build(
    'live',
    `import { execFileSync } from 'node:child_process';
    /** @task @out path */ function first(path: string) { console.log(path); fs.writeFileSync(path, ''); }
    /** @task @unordered @in path */ function gate(path: string) {
      execFileSync(process.execPath, ['-e', 'net.connect(process.env.GATE, "127.0.0.1").resume()']);
      return path;
    }
    /** @task */ function last(text: string) { return text.length; }
    first('<b>bold');
    last(gate('<b>bold')); // ${MARKUP}`,
  );
  const gate = createServer().listen(0, '127.0.0.1');
  await once(gate, 'listening');
  const caller = once(gate, 'connection');
  const GATE = String((gate.address() as AddressInfo).port);
  const env = { ...process.env, SUPERSCALAR_MONITOR: '1', SUPERSCALAR_WORKERS: '2', GATE };
  const child = spawn(process.execPath, [main], { cwd, env });
  const exited = once(child, 'close');
  t.teardown(() => void gate.close());
  t.teardown(() => void child.kill());
  const [url] = /http:\S+/.exec(String((await once(child.stderr, 'data'))[0]))!;
  t.regex(url, /^http:\/\/127\.0\.0\.1:\d+\/\?token=[\da-f]{32}$/);
  const { origin } = new URL(url);
  for (const address of [origin, `${origin}/events`, `${origin}/?token=${'0'.repeat(32)}`])
    t.is((await fetch(address)).status, 403);

  const page = await open(t, url);
  await page.locator('.vertex.returned', { hasText: 'first' }).click();
  await page.locator('.vertex.running', { hasText: 'gate' }).waitFor();
  await page.locator('.vertex.waiting', { hasText: 'last' }).waitFor();
  t.is(await page.getByRole('status').textContent(), 'running');
  t.deepEqual(await page.locator('.edge text').allTextContents(), ['<b>bold', 'text']);
  t.is(await page.locator('#call pre').textContent(), '<b>bold\n');
  t.true((await page.locator('#call .source').textContent())!.includes(MARKUP));
  t.is(await page.locator('#call b, #graph b, img').count(), 0);

  (await caller)[0].end();
  t.deepEqual(await exited, [0, null]);
  await page.getByRole('status').getByText('finished').waitFor();
  t.is(await page.locator('.vertex.returned.critical').count(), 3);
  await page.getByRole('button', { name: 'By worker' }).click();
  t.is(await page.locator('.vertex.c0, .vertex.c1').count(), 3);

  await page.reload();
  await page.getByRole('status').getByText('finished').waitFor();
  t.deepEqual(await column(page, 2), ['first', 'gate', 'last']);
});

test('a report is one file, works by keyboard, and follows the colour scheme', async (t) => {
  const output = join(workspace, 'report.html');
  t.like(await runNode([CLI, 'report', SPECIMEN, '--output', output], { cwd: workspace }), {
    status: 0,
    stderr: '',
  });
  const page = await open(t, pathToFileURL(output).href);
  const heading = page.locator('#call h2');
  t.regex((await page.locator('#findings li').first().textContent())!, /program\.ts:\d+.*Cause.*Fix/);
  t.regex((await page.locator('#host').textContent())!, /worker 1\d+% busy/);

  const tabTo = async (selector: string) => {
    for (let tabs = 0; tabs < 40 && (await page.locator(`${selector}:focus`).count()) === 0; tabs++)
      await page.keyboard.press('Tab');
  };
  await tabTo('.vertex');
  await page.keyboard.press('Enter');
  t.is(await heading.textContent(), 'save #1');
  t.true((await page.locator('#call').textContent())!.includes(MARKUP));
  await page.keyboard.press('Escape');
  t.is(await heading.count(), 0);
  await tabTo('canvas');
  await page.keyboard.press('ArrowRight');
  t.is(await heading.textContent(), 'save #1');
  await tabTo('.link');
  await page.keyboard.press('Enter');
  t.is(await heading.textContent(), 'check #2');
  t.is(await page.locator('img').count(), 0);

  const background = () => page.evaluate('getComputedStyle(document.body).backgroundColor');
  const light = await background();
  await page.emulateMedia({ colorScheme: 'dark' });
  t.not(await background(), light);
});

test('100,000 calls are collapsed by call site, and open on a click', async (t) => {
  const { header } = readTrace(SPECIMEN);
  const calls = Array.from({ length: 100_000 }, (_, id): TracedCall => {
    const start = id >> 1;
    return {
      id,
      task: id % 2,
      state: 'returned',
      ran: { worker: id % 2, start, end: start + 0.9 },
      visit: { order: id, reached: id / 2, retired: (id + 1) / 2, args: '' },
      needs: id % 2 === 1 ? [{ call: id - 1, kind: 'result', name: 'n' }] : [],
    };
  });
  const page = await openRun(t, { header, calls, stretches: [], samples: [], wallMs: 50_001 });
  t.is(await page.locator('.vertex.site', { hasText: '50,000 calls' }).count(), 2);
  await page.locator('.vertex.site').first().click();
  t.is(await page.locator('#graph .caption').textContent(), 'calls 1–36 of 100,000');
  const { width } = (await page.locator('canvas').boundingBox())!;
  await page.locator('canvas').click({ position: { x: width - 30, y: 65 } });
  t.regex((await page.locator('#call h2').textContent())!, /^save #9\d{4}$/);
  t.is(await page.locator('.vertex.selected').count(), 1);
  t.true((await page.locator('*').count()) < 1200);
});

test('among 5,000 calls, the list finds the slowest, a failure and the critical path', async (t) => {
  const { header } = readTrace(SPECIMEN);
  const tasks = Array.from({ length: 20 }, (_, index) => ({
    ...header.outline.tasks[0],
    name: `task${index}`,
  }));
  const calls = Array.from({ length: 5000 }, (_, id): TracedCall => ({
    id,
    task: id % 20,
    state: id === 3210 ? 'threw' : 'returned',
    ran: { worker: id % 2, start: id, end: id + (id === 1234 ? 90 : 1) },
    visit: {
      order: id,
      reached: id,
      retired: id + 1,
      args: `n=${id}`,
      error: id === 3210 ? 'Error: no disk' : undefined,
    },
    needs: id === 4000 ? [{ call: 1234, kind: 'result', name: 'n' }] : [],
  }));
  const outline = { ...header.outline, tasks };
  const page = await openRun(t, {
    header: { ...header, outline },
    calls,
    stretches: [],
    samples: [],
    wallMs: 5001,
  });

  await page.getByRole('button', { name: 'Duration' }).click();
  t.is((await column(page, 3))[0], 'n=1234');
  await page.getByRole('button', { name: 'failed: 1' }).click();
  t.deepEqual(await column(page, 8), ['Error: no disk']);
  t.is(await page.locator('#call h2').textContent(), 'task10 #3211');
  await page.getByRole('button', { name: 'Critical path', exact: true }).click();
  t.deepEqual(await column(page, 3), ['n=1234', 'n=4000']);

  await page.locator('#list').getByRole('button', { name: 'All' }).click();
  await page.keyboard.press('/');
  await page.keyboard.type('N=12 task');
  t.deepEqual(await column(page, 3), ['n=12']);
  await page.locator('#search').fill('');
  await page.keyboard.press('ArrowDown');
  await page.keyboard.press('End');
  t.is(await page.locator('#rows [aria-selected=true] code').first().textContent(), 'n=4999');
  t.is(await page.locator('#call h2').textContent(), 'task19 #5000');

  for (const colorScheme of ['light', 'dark'] as const) {
    await page.emulateMedia({ colorScheme });
    const colours = await page.evaluate<string[]>(
      "[...document.querySelectorAll('#graph .legend i')].map((i) => getComputedStyle(i).backgroundColor)",
    );
    // With those of failures and of the critical path.
    t.is(new Set(colours).size, 22);
  }
});

test('a failure on the main thread shows its error, cause, line and last output', async (t) => {
  const program = build(
    'failed',
    `/** @task */ function read(name: string) {
      for (let line = 0; line < 3000; line++) console.log(line);
      throw new Error(name, { cause: new RangeError('too far') });
    }
    read('${MARKUP}');`,
  );
  const page = await openRun(t, (await traced(program, { SUPERSCALAR_WORKERS: '0' })).run);
  t.is(await figure(page, 'failed').textContent(), '1');
  t.is(await page.locator('.vertex.threw .detail').textContent(), 'failed');
  t.is(await page.locator('#call .error').textContent(), `Error: ${MARKUP}`);
  t.deepEqual(await page.locator('.failure p').allTextContents(), [
    'Caused by RangeError: too far',
    'Thrown at program.ts:3',
  ]);
  t.regex((await page.locator('.failure .here').textContent())!, /^3 *throw new Error\(name/);
  t.regex((await fact(page, 'Output').textContent())!, /\n2998\n2999\n$/);
  t.is(await page.locator('img').count(), 0);
});

test('a live graph stays as the reader left it, and after Ctrl-C nothing is running', async (t) => {
  const built = build(
    'growing',
    `/** @task */ function small(n: number) { return n; }
    /** @task */ function endless(name: string) { sleep(1e9); }
    small(0);
    small(1);
    // @barrier
    while (!fs.existsSync('go')) sleep(20);
    for (let n = 2; n < 50; n++) small(n);
    for (const name of ['left', 'right']) endless(name);`,
  );
  const { program, page } = await openLive(t, built);
  await page.locator('.vertex[data-action="select 1"]').focus();
  writeFileSync(join(built.cwd, 'go'), '');
  await page.locator('#graph .caption').getByText('calls 1–36 of 52').waitFor();
  t.is(await page.locator(':focus').getAttribute('data-action'), 'select 1');

  await page.getByRole('button', { name: 'Running' }).click();
  for (const name of ['"left"', '"right"']) await page.locator('#rows').getByText(name).waitFor();
  t.deepEqual(await column(page, 3), ['"left"', '"right"']);
  await figure(page, 'utilisation')
    .getByText(/^([1-9]\d)%$/)
    .waitFor();

  await program.stop('SIGINT');
  for (const _ of ['as it is', 'after a reload']) {
    await page.getByRole('status').getByText('interrupted').waitFor();
    const shares = (await page.locator('#host .heading span').allTextContents()).map((text) =>
      Number.parseInt(text),
    );
    const utilisation = Number.parseInt((await figure(page, 'utilisation').textContent())!);
    t.true(Math.abs(utilisation - (shares[0] + shares[1]) / 2) <= 1);
    await page.locator('#list').getByRole('button', { name: 'All' }).click();
    await page.locator('#search').fill('endless');
    t.deepEqual(await column(page, 4), ['interrupted', 'interrupted']);
    await page.reload();
  }
});

test('a study is shown as its blocks and runs', async (t) => {
  const page = await openWorkflow(
    t,
    'tiny.gricol.yaml',
    `blocks:
  first:
    parameters: { a: [1, 2, 3], b: 0, c: 0, d: 0, e: 0, f: x y }
    compute:
      command: [sh, -c, 'echo "{\\"v\\": \${a}}"; test \${a} != 3 || { echo diverged >&2; exit 4; }']
      results: [v]
  large: { after: first, if: v > 1 }
  second:
    after: large
    compute: { command: [echo, '\${a}'] }
  last:
    after: { barrier: second }
    compute: { command: [echo] }
`,
    '--keep-going',
  );
  t.is(await figure(page, 'runs done').textContent(), '4 of 5');
  t.deepEqual(await page.locator('.vertex .name').allTextContents(), ['first', 'large', 'second', 'last']);
  t.is(await page.locator('.vertex .count').first().textContent(), '2 of 3 done · 1 failed');
  t.is(await page.locator('.edge').count(), 3);
  t.regex((await page.locator('#call .error').textContent())!, /status 4.*diverged/s);
  t.deepEqual(await fact(page, 'Parameters').locator('dd').allTextContents(), [
    '3',
    '0',
    '0',
    '0',
    '0',
    '"x y"',
  ]);
  t.is(await fact(page, 'Output').textContent(), '{"v": 3}\n');
  t.is(await fact(page, 'Source').textContent(), 'tiny.gricol.yaml:2');
  await page.locator('#rows').getByText('second').click();
  t.regex((await fact(page, 'Needs').textContent())!, /^first\(a=2, /);
  t.notRegex((await page.locator('#page').textContent())!, /\.mts|run_first|slot/);
});

test('a GEL workflow is shown as its jobs', async (t) => {
  const page = await openWorkflow(
    t,
    'tiny.gel',
    `make(n) := { exec = "touch"; args = $n }
check := { exec = "false" }
pfor i = 1 to 3 do make($i) endpfor;
check;
make(4)
`,
    '--output=out',
  );
  t.is(await figure(page, 'runs done').textContent(), '3 of 5');
  t.deepEqual((await column(page, 3)).slice(0, 3), ['n=1', 'n=2', 'n=3']);
  t.is(await fact(page, 'Source').textContent(), 'tiny.gel:4');
  t.deepEqual((await fact(page, 'Needs').locator('button').allTextContents()).sort(), [
    'make(n=1)',
    'make(n=2)',
    'make(n=3)',
  ]);
  t.notRegex((await page.locator('#page').textContent())!, /\.mts|mergeBranches/);
});

(needing('redis-server').path ? test : ava.serial.skip)(
  'remote workers appear under the names of their hosts',
  async (t) => {
    const cluster = await Cluster.start();
    t.teardown(() => cluster.stop());
    await Promise.all(['north', 'south'].map((name) => cluster.addWorker(name)));
    const built = build(
      'remote',
      `/** @task @requires host.name === 'north' */ function fail(n: number) { throw new Error('far away'); }
    /** @task @requires host.name === 'south' */ function endless(n: number) { sleep(1e9); }
    try { fail(1); } catch {}
    endless(2);`,
    );
    const { page } = await openLive(t, built, { SUPERSCALAR_CLUSTER: cluster.url, SUPERSCALAR_WORKERS: '0' });
    await page.locator('#rows [role=row]', { hasText: /endless2runningsouth 1/ }).waitFor();
    await page.getByRole('button', { name: 'failed: 1' }).click();
    t.regex((await fact(page, 'Ran').textContent())!, / on north 1, a remote worker$/);
    t.deepEqual(await page.locator('.failure p').allTextContents(), ['Thrown at program.ts:1']);
    t.deepEqual(
      (await page.locator('#host .heading').allTextContents()).map((text) => text.slice(0, 7)).sort(),
      ['north 1', 'south 1'],
    );
  },
);
