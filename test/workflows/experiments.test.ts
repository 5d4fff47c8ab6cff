import fs from 'node:fs';
import path from 'node:path';
import test, { type ExecutionContext } from 'ava';
import Database from 'libsql';
import { openExperiments } from '../../runtime/workflows/experiments/index.js';
import { formatResults, type ResultsQuery } from '../../runtime/workflows/experiments/results.js';
import { ROOT, Workspace } from '../compiler/workspace.js';

function specimen(t: ExecutionContext): Workspace {
  const space = new Workspace(t, {});
  fs.cpSync(path.join(ROOT, 'test/workflows/specimens/study-1'), space.root, { recursive: true });
  return space;
}

test('a database of version 1 has its values, files and provenance', (t) => {
  const database = openExperiments(specimen(t).path('s.results'));
  const made = database.find('make', { unit: 'kJ', size: 2, name: '=1+1' })!;
  const [used] = database.runs({ block: 'use', parameters: { size: 2 } });
  t.like(made, {
    results: { energy: -2, text: 'kJ' },
    host: 'lab',
    command: ['echo', '{"energy": -2, "text": "kJ"}'],
  });
  t.deepEqual(used.parents, [made.id]);
  t.like(used.files[0], { name: 'in', role: 'input', sha256: made.files.at(-1)!.sha256 });
  t.is(fs.statSync(path.join(used.folder, 'in')).size, used.files[0].size);
  t.is(database.find('make', { size: 2 }), undefined);
});

test('recording again replaces a run, and values keep their types and digits', (t) => {
  const space = new Workspace(t, { 'a/out': 'one', 'b/out': 'two' });
  const database = openExperiments(space.path('r'));
  const results = { third: 1 / 3, tiny: 5e-324, yes: true, text: "1'); DROP TABLE runs; --\0é" };
  const first = database.record({ block: 'b', parameters: { n: 1 }, files: [space.path('a/out')] });
  database.record({ block: 'b', parameters: { n: '1' } });
  database.record({ block: 'b', parameters: { n: 1 }, results, files: [path.join(first.folder, 'out')] });
  t.deepEqual(
    database.runs().map((run) => [run.parameters, run.results]),
    [
      [{ n: 1 }, results],
      [{ n: '1' }, {}],
    ],
  );
  t.is(fs.readFileSync(path.join(first.folder, 'out'), 'utf8'), 'one');
  t.throws(() => database.record({ block: '../up', parameters: {} }), { message: /cannot name a block/ });
  t.throws(() => database.record({ block: 'b', parameters: { n: NaN } }), { message: /finite number/ });
  t.throws(
    () => database.record({ block: 'b', parameters: {}, files: [space.path('a/out'), space.path('b/out')] }),
    { message: /same base name/ },
  );
});

test('a newer or foreign database is refused and left alone', (t) => {
  const space = specimen(t);
  new Database(space.path('s.results/experiments.db')).exec('PRAGMA user_version = 99');
  t.throws(() => openExperiments(space.path('s.results')), { message: /has version 99 of the schema/ });
  new Database(space.path('experiments.db')).exec('CREATE TABLE mine (x)');
  t.throws(() => openExperiments(space.root), { message: /is not an experiment database/ });
  space.write({ 'text/experiments.db': 'notes' });
  t.throws(() => openExperiments(space.path('text')), { message: /Cannot open .* not a database/ });
  t.is(space.read('text/experiments.db'), 'notes');
});

test('results are filtered, sorted and safe for a spreadsheet', (t) => {
  const folder = specimen(t).path('s.results');
  const csv = (query: ResultsQuery) =>
    formatResults(folder, { format: 'csv', columns: ['block', 'name', 'energy'], ...query });
  t.is(csv({}), `block,name,energy\nmake,'=1+1,-2\nmake,"a;b",-0.1\nuse,'=1+1,\n`);
  t.is(csv({ matches: ['size=1e-1,7'] }), 'block,name,energy\nmake,"a;b",-0.1\n');
  t.is(csv({ sort: '-energy', limit: 1 }), csv({ where: 'energy > -1' }));
  t.is(csv({ status: 'failed' }), 'block,name,energy\n');
  t.deepEqual(JSON.parse(formatResults(folder, { format: 'json', block: 'use', columns: ['name'] })), [
    { name: '=1+1' },
  ]);
  t.throws(() => csv({ where: 'enregy < 0' }), { message: 'None of these runs has enregy.' });
  t.throws(() => csv({ block: 'mkae' }), { message: 'The database has no run of mkae.' });
});

test('the results command finds the database of a study', async (t) => {
  const space = specimen(t);
  openExperiments(space.path('s.results')).record({ block: 'make', parameters: { size: 2 } });
  const { stdout } = await space.cli(
    'results',
    's.gricol.yaml',
    'size=2',
    '--last',
    '--columns',
    'block,status,energy',
  );
  t.is(stdout, 'block  status    energy\nmake   finished  -2\nuse    finished\n');
  t.like(await space.cli('results', '.'), { status: 1, stdout: '' });
  t.false(space.has('experiments.db'));
});
