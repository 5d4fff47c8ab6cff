// Starts the editor on a folder of its own, and reaches it as its page does, or through Chromium.
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { ExecutionContext } from 'ava';
import type { Locator, Page } from 'playwright-core';
import type { EditorRoutes, RouteInput, RouteOutput } from '../../bin/editor/model/protocol.js';
import { Service } from '../../scripts/harness/cluster.js';
import { openPage } from '../runtime/monitor/browser.js';
import { CLI, workspace } from '../runtime/monitor/programs.js';

/** It is serial, and skips without Chromium. */
export { test as browserTest } from '../runtime/monitor/browser.js';

/** A file that starts with #! can be run. */
export function makeFolder(files: Record<string, string | Buffer> = {}): string {
  const folder = mkdtempSync(join(workspace, 'editor-'));
  for (const [name, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), contents, { mode: String(contents).startsWith('#!') ? 0o755 : 0o644 });
  }
  return folder;
}

/** `files` are those of a new folder, or the path of a folder. */
export async function startEditor(
  t: ExecutionContext,
  name: string,
  files: Record<string, string | Buffer> | string = {},
  env: NodeJS.ProcessEnv = {},
) {
  const folder = typeof files === 'string' ? files : makeFolder(files);
  const service = new Service([process.execPath, CLI, 'edit', name], {
    cwd: folder,
    env: { XDG_STATE_HOME: join(workspace, 'state'), ...env },
  });
  t.teardown(() => void service.stop());
  const [, url] = await service.says(/(http:\S+)\n/);
  const { origin, search } = new URL(url);
  /** Rejects with the message and the fix of a refusal. */
  async function request<Name extends keyof EditorRoutes>(route: Name, input: RouteInput<Name>) {
    const options = { method: 'POST', headers: { origin }, body: JSON.stringify(input) };
    const response = await fetch(`${origin}/${route}${search}`, options);
    const answer = (await response.json()) as { output: RouteOutput<Name>; message: string; fix: string };
    if (!response.ok) throw new Error(`${answer.message} ${answer.fix}`);
    return answer.output;
  }
  return { folder, file: join(folder, name), url, service, request };
}

export async function openEditor(
  t: ExecutionContext,
  ...args: [name: string, files?: Parameters<typeof startEditor>[2], env?: NodeJS.ProcessEnv]
) {
  const editor = await startEditor(t, ...args);
  const page = await openPage(
    t,
    editor.url,
    (address) => new URL(address).origin === new URL(editor.url).origin,
  );
  await page.locator('#canvas').waitFor();
  return {
    ...editor,
    page,
    /** The file's text, once the page has saved all that it has. */
    saved: async (): Promise<string> => {
      await page.locator('#save-state[data-state=saved]').waitFor();
      return readFileSync(editor.file, 'utf8');
    },
    /** A card, or the head of a container. */
    node: (title: string): Locator =>
      page.locator('#canvas').getByRole('option', { name: title, exact: true }).locator('.node-head'),
    palette: (title: string): Locator =>
      page.locator('#palette').getByRole('button', { name: title, exact: true }),
    slot: (label: string): Locator =>
      page.locator('#canvas').getByRole('button', { name: label, exact: true }),
    inspector: page.locator('#inspector'),
  };
}

export async function drag(page: Page, from: Locator, to: Locator): Promise<void> {
  await from.hover();
  await page.mouse.down();
  const { x, y, width, height } = (await to.boundingBox())!;
  await page.mouse.move(x + width / 2, y + height / 2, { steps: 3 });
  await page.mouse.up();
}

/** Picks from the menu of a text field. */
export async function choose(page: Page, label: string, value: string): Promise<void> {
  await page.getByRole('button', { name: `Choose ${label}`, exact: true }).click();
  await page.getByRole('menuitem', { name: value, exact: true }).click();
}
