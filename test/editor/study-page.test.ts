import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { browserTest as test, drag, openEditor } from './harness.js';

const THROW = `#!/bin/sh
awk -F ' *= *' '{ value[$1] = $2 + 0 }
END {
  print "Ballistics, version 1.2.0"
  print "flight time =", 2 * value["speed"] * sin(value["angle"] * 3.14159265 / 180) / 9.81, "s"
  print "range =", value["speed"] ^ 2 * sin(value["angle"] * 3.14159265 / 90) / 9.81, "m"
}' "$1"
`;
/** With a byte that is not UTF-8, and with text that a skeleton must not take for a hole. */
const INPUT = Buffer.from(
  '# A throw, from ${HOME}\r\nspeed = 10   # m/s\r\nangle = 20   # \xb0\r\n',
  'latin1',
);

const button = (within, name) => within.getByRole('button', { name, exact: true });

test('a study is built from an empty file with the mouse alone, is run, and its results are read', async (t) => {
  const editor = await openEditor(t, 'throws.gricol.yaml', {
    'throw.sh': THROW,
    'report.sh': '#!/bin/sh\necho "The best angle is $1."\n',
    'throw.in': INPUT,
    'speeds.csv': 'speed;Note\n10;slow\n20,5;fast\n',
  });
  const { page, palette, slot, inspector, folder } = editor;
  const dialog = page.locator('.dialog');
  await page.evaluate(() =>
    addEventListener('keydown', () => reportError(new Error('A key was pressed.')), true),
  );

  await drag(page, palette('throw.sh'), slot('Add the first block'));
  await button(inspector, 'Paste cells…').click();
  await button(dialog, 'speeds.csv').click();
  await dialog.getByLabel('Type of Note').selectOption('Leave out');
  await dialog.getByText('2 runs').waitFor();
  await button(dialog, 'Use these values').click();

  await button(inspector, 'Pick values in an input file…').click();
  await button(dialog, 'throw.in').click();
  await button(dialog, '10 in line 2').click();
  await button(dialog, '20 in line 3').click();
  await button(dialog, 'Make the skeleton').click();
  await button(inspector.getByRole('group', { name: 'Kind of angle' }), 'Range').click();
  await inspector.getByText('6 runs').waitFor();
  await button(inspector, 'Add throw.in to the command').click();

  await button(inspector, 'Pick from an output…').click();
  await button(dialog, 'Try one run').click();
  await button(dialog, '6.55237 in line 3').click();
  await button(dialog, 'Add the result').click();

  await palette('report.sh').click();
  await button(inspector, 'Barrier').click();
  await inspector.getByLabel('What goes on').selectOption('highest');
  await button(inspector.getByRole('group', { name: 'For each' }), 'speed').click();
  await button(inspector, 'Add ${angle} to the command').click();

  t.is(
    await editor.saved(),
    `blocks:
  throw:
    table: { file: speeds.csv, columns: { speed: number } }
    parameters:
      angle: { from: 20, to: 60, count: 3 }
    replace:
      throw.in: skeletons/throw.in
    compute:
      command: [./throw.sh, throw.in]
      results:
        range: { pattern: '^range\\s*= *(\\S+)', type: number }

  report:
    after: { barrier: throw, highest: range, group: [speed] }
    compute:
      command: [./report.sh, '\${angle}']
`,
  );
  t.deepEqual(readFileSync(join(folder, 'throw.in')), INPUT);
  t.is(
    readFileSync(join(folder, 'skeletons/throw.in'), 'latin1'),
    '# A throw, from $${HOME}\r\nspeed = ${speed}   # m/s\r\nangle = ${angle}   # \xb0\r\n',
  );

  await page.locator('#run').click();
  await page.locator('.run-panel').getByText('Finished', { exact: true }).waitFor();
  await page.getByRole('tab', { name: 'Results' }).click();
  const rowsOf = async (block, count) => {
    await page
      .getByRole('listbox', { name: 'Blocks' })
      .getByRole('option', { name: new RegExp(block) })
      .click();
    await page.locator(`[role=grid][aria-rowcount="${count + 1}"]`).waitFor();
    const rows = page.getByRole('grid').getByRole('row');
    await rows.nth(count).getByText(/\d/).first().waitFor();
    return (await rows.allInnerTexts()).slice(1).map((row) => row.split(/\s+/));
  };
  const has = (rows, ...cells) => rows.some((row) => cells.every((cell) => row.includes(cell)));
  const throws = await rowsOf('throw', 6);
  t.true(has(throws, '10', '20', '6.55237') && has(throws, '20.5', '40', '42.1881'), throws.join('\n'));
  const best = await rowsOf('report', 2);
  t.true(has(best, '10', '40') && has(best, '20.5', '40'), best.join('\n'));
});

test('a component is made from a command, and a study is changed by the keyboard', async (t) => {
  const study = '# Sorting\nblocks:\n  first:\n    compute: { command: [echo] } # a stand-in\n';
  const editor = await openEditor(t, 'sort.gricol.yaml', {
    'sort.gricol.yaml': study,
    'words.txt': 'b\na\n',
  });
  const { page, inspector, folder } = editor;
  const { keyboard } = page;
  const dialog = page.locator('.dialog');
  const enter = async (field, text) => {
    await field.fill(text);
    await field.press('Enter');
  };

  await button(page, 'New component…').press('Enter');
  await keyboard.insertText('head -n 1 words.txt > top.txt');
  await button(dialog, 'Continue').press('Enter');
  await enter(dialog.getByLabel('Name of n'), 'lines');
  await button(dialog, 'Create the component').press('Enter');
  await editor.palette('head').press('Enter');
  t.deepEqual(parse(readFileSync(join(folder, 'head.component.yaml'), 'utf8')).command, [
    'head',
    '-n',
    '${lines}',
    '${input}',
  ]);

  const lines = inspector.getByLabel('lines', { exact: true });
  await enter(lines, 'many');
  await inspector.getByText('Give a number.').waitFor();
  await enter(lines, '${count}');
  await page.locator('#canvas').press('Enter');
  await editor.node('Parameterisation').waitFor();
  await page.evaluate(() => {
    const clipboardData = new DataTransfer();
    clipboardData.setData('text/plain', 'count\tcode\r\n1\t007\r\n2\t010\r\n3\t\r\n');
    document.activeElement.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true }));
  });
  await button(dialog, 'Every combination of the columns').press('Enter');
  await dialog.getByText('6 runs').waitFor();
  await button(dialog, 'Use these values').press('Enter');
  await editor.node('code').waitFor();

  await page.locator('#canvas').press('Escape');
  for (const key of ['Escape', 'ArrowDown']) await keyboard.press(key);
  await enter(inspector.getByLabel('Name', { exact: true }), 'start');
  // The form is a new one, and still has the focus.
  t.is(await inspector.locator(':focus').inputValue(), 'start');
  t.is(
    await editor.saved(),
    `# Sorting
blocks:
  start:
    compute: { command: [echo] } # a stand-in

  head:
    after: start
    parameters:
      count: [1, 2, 3]
      code: ['007', '010']
    compute:
      component: head.component.yaml
      with: { lines: '\${count}' }
      inputs: [words.txt]
`,
  );
  t.deepEqual(await editor.request('document.check', { text: await editor.saved() }), []);
});

test('branches, a merge, a message and a cycle are drawn', async (t) => {
  const solver = (name, more = '') =>
    `  ${name}:\n${more}    compute: { command: [echo], results: [${name}_gave] }\n`;
  const study = `blocks:\n${solver('scan', '    parameters: { x: [1, 2] }\n')}${solver('low')}${solver('high')}${solver('gauge')}`;
  const editor = await openEditor(t, 's.gricol.yaml', { 's.gricol.yaml': study });
  const { page, node, palette, slot, inspector } = editor;
  const port = (title) => node(title).locator('..').getByTitle('Drag to connect');

  await node('scan').click();
  await palette('Condition').click();
  await drag(page, port('test'), node('low'));
  await drag(page, node('high'), slot('Add after test, if no'));
  await node('low').click();
  await node('high').click({ modifiers: ['Shift'] });
  await palette('Merge').click();
  await palette('Cycle').click();
  await drag(page, node('gauge'), slot('Add at the start of a round of refine'));
  await node('low').click();
  await button(inspector, 'From earlier runs').click();
  await button(inspector, 'Add to From earlier runs').click();
  await page.getByRole('menuitem', { name: 'Message' }).click();
  await node('test').click();

  const text = await editor.saved();
  const { blocks } = parse(text);
  t.like(blocks, {
    test: { after: 'scan', if: 'scan_gave > 0' },
    low: { after: 'test', receive: { high_gave: { from: 'high' } } },
    high: { after: 'test.else' },
    join: { after: ['low', 'high'], merge: 'any' },
    refine: { after: 'join' },
  });
  t.deepEqual(Object.keys(blocks.refine.cycle.blocks), ['gauge']);
  t.deepEqual(await editor.request('document.check', { text }), []);
});

test('text is picked by selecting it or by the keys, and a shared skeleton is left as it is', async (t) => {
  const block = (name) =>
    `  ${name}:\n    replace: { run.in: run.in }\n    compute: { command: [cat, run.in] }\n`;
  const skeleton = 'basis 6-31G\nsteps ${old}\ndt 0.5\n';
  const editor = await openEditor(t, 's.gricol.yaml', {
    's.gricol.yaml': `constants: { old: 1, count: 2 }\nblocks:\n${block('a')}${block('b')}`,
    'run.in': skeleton,
  });
  const { page, inspector, folder } = editor;
  const dialog = page.locator('.dialog');
  await editor.node('a').click();
  await button(inspector, 'Change what varies…').click();

  await button(dialog, '6 in line 1').waitFor();
  const [first, line] = await Promise.all([
    button(dialog, '6 in line 1').boundingBox(),
    dialog.locator('[data-line="1"]').boundingBox(),
  ]);
  await page.mouse.move(first.x + 1, first.y + first.height / 2);
  await page.mouse.down();
  await page.mouse.move(line.x + line.width / 2, first.y + first.height / 2, { steps: 2 });
  await page.mouse.up();
  for (const key of ['ArrowDown', 'ArrowDown', 'Enter', 'ArrowDown', 'Enter']) await page.keyboard.press(key);
  const name = dialog
    .getByRole('group', { name: 'old', exact: true })
    .getByLabel('Parameter', { exact: true });
  await name.fill('count');
  await name.press('Enter');
  await button(dialog, 'Save the skeleton').press('Enter');
  await dialog.waitFor({ state: 'detached' });

  const { a, b } = parse(await editor.saved()).blocks;
  t.deepEqual([a.parameters, b.replace], [{ basis: ['6-31G'], dt: [0.5] }, { 'run.in': 'run.in' }]);
  t.is(readFileSync(join(folder, a.replace['run.in']), 'utf8'), 'basis ${basis}\nsteps ${count}\ndt ${dt}\n');
  t.is(readFileSync(join(folder, 'run.in'), 'utf8'), skeleton);

  const own = join(folder, a.replace['run.in']);
  const made = readFileSync(own, 'utf8');
  const step = async (name) => {
    await Promise.all([page.waitForResponse(/files\.write/), button(page, name).click()]);
    return existsSync(own) && readFileSync(own, 'utf8');
  };
  await button(inspector, 'Change what varies…').click();
  await button(dialog, '${dt} in line 3').click();
  await dialog.getByLabel('Parameter', { exact: true }).fill('count');
  await page.keyboard.press('Enter');
  const changed = made.replace('${dt}', '${count}');
  t.is(await step('Save the skeleton'), changed);
  await dialog.waitFor({ state: 'detached' });
  t.deepEqual([await step('Undo'), await step('Undo')], [made, false]);
  t.deepEqual(parse(await editor.saved()).blocks.a.replace, b.replace);
  t.deepEqual([await step('Redo'), await step('Redo')], [made, changed]);
  writeFileSync(own, 'by hand');
  t.is(await step('Undo'), 'by hand');
  await page.getByText('has been changed elsewhere').waitFor();
});
