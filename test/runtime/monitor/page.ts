import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import ava, { type ExecutionContext } from 'ava';
import { chromium, type Browser, type Page } from 'playwright-core';
import type * as Document from '../../../runtime/plugins/monitor/document.js';
import type { TracedCall } from '../../../runtime/plugins/monitor/run.js';
import { readTrace } from '../../../runtime/plugins/monitor/trace/read.js';
import { runNode } from '../../../scripts/harness/run.js';
import { build, CLI, workspace } from './programs.js';
import { needing } from './tools.js';

const { path: executablePath, test } = needing('chromium', 'chromium-browser');
const FLAGS =
  '--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync';
const SPECIMEN = fileURLToPath(new URL('version-1.trace', import.meta.url));
const MARKUP = '</script><img src=x onerror=alert(1)>';

let launched: Promise<Browser> | undefined;
ava.after.always(async () => (await launched)?.close());

/** The test fails if the page reports an error, or asks for anything but its own two addresses. */
async function open(t: ExecutionContext, url: string): Promise<Page> {
  const browser = await (launched ??= chromium.launch({ executablePath, args: FLAGS.split(' ') }));
  const page = await browser.newPage({ viewport: { width: 1400, height: 900 } });
  page.setDefaultTimeout(120_000);
  const own = new Set([url, url.replace('/?', '/events?')]);
  page.on('pageerror', (error) => t.fail(error.stack));
  page.on('request', (request) => own.has(request.url()) || t.fail(`The page asked for ${request.url()}`));
  t.teardown(() => page.close());
  await page.goto(url);
  return page;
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
  const built = new URL('../../../dist/runtime/plugins/monitor/document.js', import.meta.url);
  const { pageDocument } = (await import(built.href)) as typeof Document;
  const output = join(workspace, 'large.html');
  writeFileSync(output, pageDocument({ header, calls, stretches: [], samples: [], wallMs: 50_001 }));

  const page = await open(t, pathToFileURL(output).href);
  t.is(await page.locator('.vertex.site', { hasText: '50,000 calls' }).count(), 2);
  await page.locator('.vertex.site').first().click();
  t.is(await page.locator('#graph .caption').textContent(), 'calls 1–36 of 100,000');
  const { width } = (await page.locator('canvas').boundingBox())!;
  await page.locator('canvas').click({ position: { x: width - 30, y: 65 } });
  t.regex((await page.locator('#call h2').textContent())!, /^save #9\d{4}$/);
  t.is(await page.locator('.vertex.selected').count(), 1);
  t.true((await page.locator('*').count()) < 1000);
});
