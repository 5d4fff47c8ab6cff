// Running, results and hosts in Chromium.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import type { Page } from 'playwright-core';
import { Store } from '../../runtime/workflows/experiments/store.js';
import { browserTest as test, makeFolder, openEditor } from './harness.js';

const STUDY = `blocks:
  measure:
    parameters:
      metal: ['=1+1', <i>zinc</i>]
      dose: [1, 2]
    compute:
      command: [sh, '\${study}/measure.sh', '\${metal}', '\${dose}']
      results: { energy: { pattern: 'E = (\\S+)' } }
`;
const MEASURE = 'echo "E = $((${#1} * $2))"\n';
const FRAGILE = `[ "$1$2" = '<i>zinc</i>2' ] && { echo '<b>diverged</b>' >&2; exit 4; }\n${MEASURE}`;

const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });
const tab = (page: Page, name: string) => page.getByRole('tab', { name, exact: true });

test('a study is tried, fails, is mended, runs and is read, by keyboard', async (t) => {
  const { page, folder } = await openEditor(t, 's.gricol.yaml', {
    's.gricol.yaml': STUDY,
    'measure.sh': FRAGILE,
  });
  const [panel, dialog, canvas] = [
    page.locator('.run-panel'),
    page.getByRole('dialog'),
    page.locator('#canvas'),
  ];
  await tab(page, 'Run').press('Enter');
  await canvas.getByText('4 to run').waitFor();

  await button(page, 'Try measure').press('Enter');
  await dialog.getByLabel('Point').selectOption({ label: 'metal="<i>zinc</i>" dose=1' });
  await button(page, 'Try').press('Enter');
  await dialog.getByRole('document').getByText('E = 11').waitFor();
  await page.keyboard.press('Escape');

  await page.locator('#run').press('Enter');
  await canvas.getByText('1 failed').waitFor();
  await panel.getByRole('button', { name: /Details/ }).press('Enter');
  await dialog.getByRole('document').getByText('<b>diverged</b>').waitFor();
  t.true((await dialog.innerText()).includes(`sh ${folder}/measure.sh '<i>zinc</i>' 2`));
  await page.keyboard.press('Escape');

  writeFileSync(join(folder, 'measure.sh'), MEASURE);
  await page.reload();
  await tab(page, 'Run').press('Enter');
  await panel.getByText('measure.sh has changed (3); not done yet (1)').waitFor();
  await page.locator('#run').press('Enter');
  await panel.getByText('Finished', { exact: true }).waitFor();
  await canvas.getByText('4 done').waitFor();

  await button(page, 'See the results').press('Enter');
  const plot = page.getByRole('img', { name: 'energy against metal' });
  t.is(
    await plot
      .locator('[aria-label=dot]')
      .waitFor()
      .then(() => plot.locator('[aria-label=dot] circle').count()),
    4,
  );
  await plot.locator('[aria-label=dot] circle').last().click({ force: true });
  await page.locator('#run-3[aria-selected=true]').waitFor();
  await button(page, 'Close the run').click();
  await page.getByLabel('Filter', { exact: true }).fill('energy < 20');
  await page.getByText('3 of 4 runs').waitFor();
  for (const order of ['ascending', 'descending']) {
    await button(page, 'energy').press('Enter');
    await page.locator(`[aria-sort=${order}]`).waitFor();
  }
  await page.locator('#run-0').getByText('<i>zinc</i>').waitFor();
  await page.getByRole('grid').press('ArrowDown');
  await button(page, 'See its files').press('Enter');
  await dialog.getByRole('document').getByText('E = 11').waitFor();
  await page.keyboard.press('Escape');

  await button(page, 'Export').press('Enter');
  const [download] = await Promise.all([page.waitForEvent('download'), page.keyboard.press('Enter')]);
  const rows = readFileSync(await download.path(), 'utf8')
    .trim()
    .split('\n');
  t.deepEqual(
    rows.map((row) => row.split(',').slice(1, 4).join()),
    ['metal,dose,energy', '<i>zinc</i>,1,11', "'=1+1,2,8", "'=1+1,1,4"],
  );

  await tab(page, 'Hosts').press('Enter');
  await button(page, 'Add a host').press('Enter');
  await page.keyboard.type('here');
  await button(page, 'This computer').press('Enter');
  await dialog.getByLabel('Workers').fill('many');
  await page.keyboard.press('Enter');
  await dialog.getByText('"workers" must be a whole number').waitFor();
  await dialog.getByLabel('Workers').fill('2');
  await page.keyboard.press('Enter');
  await button(page, 'Check here').waitFor();
  t.regex(
    readFileSync(join(folder, 'superscalar.config.json'), 'utf8'),
    /"here": \{ "ssh": false, "workers": 2 \}/,
  );
});

test('the view of hosts runs nothing that a file names until it is asked to', async (t) => {
  const way = {
    ssh: false,
    sshOptions: [],
    setup: 'touch visited',
    node: process.execPath,
    folder: 'host',
  };
  const { page, folder } = await openEditor(t, 'flow.gel', {
    'superscalar.config.json': '{}',
    '.superscalar-deploy/state.json': JSON.stringify({
      format: 1,
      hosts: [{ name: 'old', share: 'a', way }],
    }),
  });
  const asked: string[] = [];
  page.on('request', (request) => asked.push(...(/hosts\.\w+/.exec(request.url()) ?? [])));
  await tab(page, 'Hosts').click();
  await page.getByText('Workers that were started earlier may still run.').waitFor();
  await button(page, 'Add a host').click();
  await page.keyboard.type('here');
  await button(page, 'This computer').press('Enter');
  await page.locator('.dialog').getByLabel('Workers').press('Enter');
  await button(page, 'Check here').waitFor();
  t.deepEqual([...new Set(asked)], ['hosts.read', 'hosts.save']);
  t.false(existsSync(join(folder, 'visited')));

  await button(page, 'Look for workers').click();
  await page.getByText('No longer in the configuration').waitFor();
  t.true(existsSync(join(folder, 'visited')));
});

test('of 100,000 runs, the page holds only those in sight', async (t) => {
  const folder = makeFolder({ 's.gricol.yaml': STUDY });
  new Store(join(folder, 's.results')).close();
  const database = new Database(join(folder, 's.results/experiments.db'));
  database.exec(`
    WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000)
    INSERT INTO runs (id, block, status, parameters, results, host, started)
    SELECT i, 'measure', 'finished', json_object('dose', i), json_object('energy', i * 7919 % 1000), 'lab', '2031-05-04' FROM n`);
  database.close();
  const { page } = await openEditor(t, 's.gricol.yaml', folder);
  await tab(page, 'Results').click();
  await page.locator('#run-0').getByText('919').waitFor();
  await page.getByRole('grid').press('End');
  await page.getByRole('complementary', { name: 'Selected run' }).getByText('100000').first().waitFor();
  await page.getByText('Runs that overlap are drawn once.').waitFor();
  t.true((await page.getByRole('row').count()) < 60);
  t.true((await page.locator('.figure circle').count()) <= 4001);
});
