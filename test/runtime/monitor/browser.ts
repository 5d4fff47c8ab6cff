import ava, { type ExecutionContext } from 'ava';
import { chromium, type Browser, type Page } from 'playwright-core';
import { needing } from './tools.js';

const { path: executablePath, test } = needing('chromium', 'chromium-browser');
const FLAGS =
  '--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync';

export { test };

let launched: Promise<Browser> | undefined;
ava.after.always(async () => (await launched)?.close());

/** The test fails if the page reports an error, or asks for anything but its own addresses. */
export async function openPage(
  t: ExecutionContext,
  url: string,
  isOwn: (address: string) => boolean,
): Promise<Page> {
  const browser = await (launched ??= chromium.launch({ executablePath, args: FLAGS.split(' ') }));
  const page = await browser.newPage({ viewport: { width: 1400, height: 900 } });
  page.setDefaultTimeout(120_000);
  page.on('pageerror', (error) => t.fail(error.stack));
  page.on('request', (request) => isOwn(request.url()) || t.fail(`The page asked for ${request.url()}`));
  t.teardown(() => page.close());
  await page.goto(url);
  return page;
}
