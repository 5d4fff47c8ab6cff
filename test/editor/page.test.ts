import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { projectRoot } from '../../scripts/harness/workspace.js';
import { browserTest as test, choose, drag, makeFolder, openEditor } from './harness.js';

const JOBS = 'a := { exec = "a" }\nb := { exec = "b" }\nc := { exec = "c" }\n';

test('a workflow is built from an empty file with the mouse alone, run, and its results read', async (t) => {
  const { page, file, palette, slot, node, saved } = await openEditor(t, 'flow.gel', {
    'input/north.txt': 'one two three\n',
    'input/south.txt': 'four five\n',
    'count.component.yaml':
      'description: Counts words.\nparameters: { text: { type: file } }\ncommand: [wc, -w]\nstdin: ${text}\nstdout: words\n',
    'total.sh': "#!/bin/sh\nawk '{ n += $1 } END { print n }' results/*/words > total\n",
    'bin/largest.sh': '#!/bin/sh\nsort -n results/*/words | tail -n 1 > largest\n',
  });
  t.false(existsSync(file));
  await drag(page, palette('For each file'), slot('Add the first step'));
  await drag(page, palette('Into a folder'), slot('Add a step to For each file'));
  await slot('Add a step to Into a folder').click();
  await page.getByRole('menuitem', { name: 'count' }).click();
  await page.locator('#inspector').getByText('Job count takes 1 argument').waitFor();
  await choose(page, 'text', '${file}');
  await drag(page, palette('total.sh'), slot('Add after For each file'));
  await drag(page, palette('largest.sh'), slot('Add before For each file'));
  await drag(page, node('largest'), slot('Add in parallel with total'));
  t.is(
    await saved(),
    `import "count.component.yaml"

total := { exec = "./total.sh" }
largest := { exec = "bin/largest.sh" }

pforeach file of "*.txt" do
  into "results/" . $file do
    count(text = $file)
  endinto
endpforeach;
total || largest
`,
  );

  await page.locator('#run').click();
  await page.locator('.run-panel').getByText('Finished', { exact: true }).waitFor();
  await page.getByRole('tab', { name: 'Results' }).click();
  for (const [name, contents] of Object.entries({ total: '5', largest: '3' })) {
    await page.getByRole('listbox', { name: 'Files' }).getByRole('option', { name }).click();
    await page.getByRole('document').getByText(contents, { exact: true }).waitFor();
  }
});

test('every sample opens without a mistake, and is saved unchanged to the byte', async (t) => {
  const folder = makeFolder();
  cpSync(join(projectRoot, 'samples/workflows'), folder, { recursive: true });
  const samples = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) =>
    /\.(gel|gricol\.yaml)$/.test(name),
  );
  t.true(samples.length >= 5);
  for (const [i, sample] of samples.entries()) {
    const path = join(folder, sample);
    // One is as Notepad would have saved it.
    if (i === 0) writeFileSync(path, `\uFEFF${readFileSync(path, 'utf8').replaceAll('\n', '\r\n')}`);
    const bytes = readFileSync(path);
    const { page, saved, request } = await openEditor(t, basename(path), dirname(path));
    t.deepEqual(await request('document.check', await request('document.open', {})), []);
    await page.locator('#canvas .node-card').first().waitFor();
    await page.locator('#canvas').press('ArrowDown');
    await page.keyboard.press('Control+d');
    t.not(await saved(), bytes.toString());
    await page.keyboard.press('Control+z');
    await saved();
    t.deepEqual(readFileSync(path), bytes, sample);
    await page.close();
  }
});

test('the text and the canvas follow each other, and a mistake shows on its node and its line', async (t) => {
  const markup = '<img src=x onerror=alert(1)>';
  const { page, node, inspector, saved } = await openEditor(t, 'flow.gel', { 'flow.gel': `${JOBS}a` });
  const text = page.getByRole('textbox', { name: 'Text of the file' });
  await text.press('Control+End');
  await page.keyboard.insertText(' ||');
  await page.getByText('The canvas waits until the text can be read.').waitFor();
  await page.keyboard.insertText(` bb("${markup}")`);
  await page.locator('.node[data-problem=error]', { hasText: markup }).waitFor();
  await page.locator('.cm-lintRange-error', { hasText: 'onerror' }).waitFor();
  t.is((await page.locator('.cm-lintRange-error').allTextContents()).join(''), `bb("${markup}")`);
  t.is(await page.locator('#page img:not(.cm-widgetBuffer)').count(), 0);

  await node('bb').click();
  await inspector.getByText('There is no job bb.').waitFor();
  await page.keyboard.press('Delete');
  await node('a').click();
  await inspector.getByLabel('Name', { exact: true }).fill('first');
  await inspector.getByLabel('Argument 1', { exact: true }).fill('two words');
  await page.keyboard.press('Enter');
  t.is(
    await saved(),
    JOBS.replace('a := { exec = "a" }', 'first := { exec = "a"; args = "two words" }') + 'first',
  );
  await page.getByRole('button', { name: 'Undo' }).click({ clickCount: 2 });
  t.is(await saved(), `${JOBS}a`);
  await page.getByRole('button', { name: 'Redo' }).click();
  await node('first').waitFor();
});

test('changes in another editor are followed, and neither side loses work', async (t) => {
  const { page, file, node, saved } = await openEditor(t, 'flow.gel', { 'flow.gel': `${JOBS}a;\nb\n` });
  await node('b').click();
  writeFileSync(file, `${JOBS}c;\na;\nb\n`);
  await node('c').waitFor();
  t.is(await page.locator('.node[aria-selected=true]').getAttribute('aria-label'), 'b');

  /** The page's save is held back until the other editor has saved. */
  async function bothEdit(edit: () => Promise<void>, theirs: (text: string) => string): Promise<void> {
    const before = await saved();
    let release!: () => void;
    const released = new Promise<void>((resolve) => (release = resolve));
    await page.route('**/document.sync*', (route) => released.then(() => route.continue()));
    await edit();
    writeFileSync(file, theirs(before));
    release();
    await page.unrouteAll({ behavior: 'wait' });
  }
  await bothEdit(
    () => page.keyboard.press('Control+d'),
    (text) => `# theirs\n${text}`,
  );
  t.is(await saved(), `# theirs\n${JOBS}c;\na;\nb;\nb\n`);

  await node('c').click();
  await bothEdit(
    () => page.keyboard.press('Delete'),
    (text) => text.replace('\nc;', '\nc || c;'),
  );
  await page.getByRole('alert').getByText('c || c;').waitFor();
  t.regex(readFileSync(file, 'utf8'), /\nc \|\| c;/);
  await page.getByRole('button', { name: 'Keep mine, and theirs as comments' }).click();
  const merged = await saved();
  t.is(merged, `# theirs\n${JOBS}# c || c;\na;\nb;\nb\n`);

  rmSync(file);
  await page.getByRole('button', { name: 'Save it again' }).click();
  t.is(await saved(), merged);
});

test('the keyboard alone adds, moves and copies steps, also into another file', async (t) => {
  const { page, node, saved } = await openEditor(t, 'flow.gel', { 'flow.gel': `${JOBS}a\n` });
  const press = async (...keys: string[]): Promise<void> => {
    for (const key of keys) await page.keyboard.press(key);
  };
  const search = async (words: string): Promise<void> => {
    await page.getByRole('searchbox', { name: 'Search', exact: true }).fill(words);
    await press('Enter');
  };
  await page.locator('#canvas').focus();
  await press('ArrowDown', 'p');
  await search('New job');
  await page.getByLabel('Command', { exact: true }).fill('sort -u < names > sorted');
  await press('Enter');
  await node('sort').waitFor();
  await page.locator('#canvas:focus').waitFor();
  await press('a');
  await search('each number');
  await press('a');
  await search('b');
  await press('ArrowLeft', 'm');
  await search('after b');
  const sort = 'sort := { exec = "sort"; args = "-u"; stdin = "names"; stdout = "sorted" }\n';
  t.is(await saved(), `${JOBS}${sort}sort;\n  pfor i = 1 to 3 do\n    b;\n    a\n  endpfor\n`);

  await press('ArrowUp', 'ArrowUp', 'Control+x');
  t.is(await saved(), `${JOBS}${sort}sort\n`);
  const other = await openEditor(t, 'other.gel');
  await other.page.locator('#canvas').press('Control+v');
  t.is(
    await other.saved(),
    'a := { exec = "a" }\nb := { exec = "b" }\n\npfor i = 1 to 3 do\n  b;\n  a\nendpfor\n',
  );
});

test('among 200 steps, one is found and edited, and only those in sight are drawn', async (t) => {
  const names = Array.from({ length: 200 }, (_, i) => `job${i}`);
  const rows = Array.from({ length: 50 }, (_, row) => names.slice(4 * row, 4 * row + 4).join(' || '));
  const { page, node, inspector, saved } = await openEditor(t, 'flow.gel', {
    'flow.gel': `${names.map((name) => `${name} := { exec = "true" }\n`).join('')}${rows.join(';\n')}\n`,
  });
  await page.getByRole('button', { name: 'Find a step' }).click();
  await page.keyboard.insertText('job150');
  await page.keyboard.press('Enter');
  await node('job150').click();
  await inspector.getByLabel('Program', { exact: true }).fill('false');
  await page.keyboard.press('Enter');
  await node('job150').getByText('false').waitFor();
  t.regex(await saved(), /^job150 := \{ exec = "false" \}$/m);
  t.true((await page.locator('.node').count()) < 40);
  t.true((await page.locator('.slot').count()) < 200);
});
