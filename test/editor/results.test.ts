import test, { type ExecutionContext } from 'ava';
import { thinned } from '../../bin/editor/server/results/plot.js';
import { resultsQueries } from '../../bin/editor/server/results/queries.js';
import { runId, type RunRecord } from '../../runtime/workflows/experiments/runs.js';
import { Store } from '../../runtime/workflows/experiments/store.js';
import type { PlainValues, Values } from '../../runtime/workflows/values.js';
import { Workspace } from '../compiler/workspace.js';

const STUDY = `
constants: { tolerance: 0.01 }
blocks:
  scan:
    parameters: { metal: [a, b], dose: [1, 2] }
    compute: { command: [scan], results: [energy] }
  refine:
    after: { barrier: scan, group: [metal], lowest: energy }
    cycle:
      rounds: 5
      start: { width: 1 }
      blocks:
        probe:
          parameters: { x: [0, '\${width}'] }
          compute: { command: [probe], results: [error] }
      repeat: { barrier: probe, lowest: abs(error) }
      until: abs(error) < 2 * tolerance
      next: { width: '\${width / 2}' }
`;

function prepare(t: ExecutionContext) {
  const space = new Workspace(t, { 's.gricol.yaml': STUDY });
  const store = new Store(space.path('s.results'));
  t.teardown(() => store.close());
  const save = (
    block: string,
    parameters: Values,
    results: PlainValues,
    more: Partial<RunRecord> = {},
  ): string => {
    const id = runId(block, parameters);
    store.save({
      id,
      block,
      parameters,
      results,
      status: 'finished',
      files: [],
      parents: [],
      host: 'lab',
      started: '2031-05-04T00:00:00Z',
      ...more,
    });
    return id;
  };
  return { save, queries: resultsQueries(space.path('s.gricol.yaml')) };
}

test('the table is filtered, sorted and exported, with values as they were written', (t) => {
  const { save, queries } = prepare(t);
  save('scan', { metal: '=1+1', dose: { written: '3.10', value: 3.1 } }, { energy: -2 });
  save('scan', { metal: 'zinc', dose: 10 }, { energy: 10 });
  save('scan', { metal: 'iron', dose: 2 }, { energy: 9 });
  save('scan', { metal: 'tin', dose: 2 }, {}, { status: 'failed', error: 'It Diverged.' });
  save('scan', { metal: 'lead', old: 1 }, {}, { status: 'superseded' });
  const {
    version,
    blocks: [block],
  } = queries['results.overview']({});
  t.like(block, { name: 'scan', finished: 3, failed: 1, superseded: 1 });
  t.deepEqual(
    block.columns.map(({ name }) => name),
    ['metal', 'dose', 'energy', 'host', 'started', 'error'],
  );
  t.like(block.columns[1], { isNumeric: true, values: ['2', '3.10', '10'] });

  const metals = (selection: object): string =>
    queries['results.rows']({ block: 'scan', offset: 0, limit: 9, ...selection })
      .rows.map(({ cells }) => cells.metal)
      .join(' ');
  t.is(metals({ order: { column: 'energy', isDescending: true } }), 'zinc iron =1+1 tin');
  t.is(metals({ order: { column: 'metal', isDescending: true }, offset: 1, limit: 2 }), 'tin iron');
  t.is(metals({ filter: 'energy > 0 and dose < 5' }), 'iron');
  t.is(metals({ filter: 'dose = 3.1' }), '=1+1');
  t.is(metals({ filter: 'diverged' }), 'tin');
  t.is(metals({ values: { dose: '2' }, status: 'finished' }), 'iron');
  t.is(metals({ status: 'superseded' }), 'lead');
  t.regex(
    queries['results.export']({ block: 'scan', status: 'superseded', format: 'csv' }),
    /^run,metal,old,host,/,
  );
  t.like(
    t.throws(() => metals({ filter: 'enrgy > 0' })),
    { message: 'None of these runs has enrgy.', fix: 'Did you mean energy?' },
  );
  t.regex(
    queries['results.export']({ block: 'scan', filter: 'energy < 0', format: 'csv' }),
    /^run,metal,dose,energy,.*\n\w+,'=1\+1,3\.10,-2,lab,.*,finished\n$/,
  );

  const { points } = queries['results.plot']({
    block: 'scan',
    x: 'dose',
    y: 'energy',
    colour: 'metal',
    isLog: [false, true],
  });
  t.deepEqual(
    points.map(({ x, y, colour }) => [x, y, colour]),
    [
      [10, 10, 'zinc'],
      [2, 9, 'iron'],
    ],
  );

  t.is(queries['results.overview']({}).version, version);
  save('scan', { metal: 'gold', dose: 1 }, { energy: 0 });
  t.is(queries['results.overview']({}).blocks[0].finished, 4);
});

test('a cycle shows the best run of each round for each point, and a run shows all that led to it', (t) => {
  const { save, queries } = prepare(t);
  const ids: string[] = [];
  for (const [metal, scale] of [
    ['a', 1],
    ['b', 8],
  ] as const) {
    let parent = save('scan', { metal, dose: 1 }, { energy: 0 });
    for (const round of [1, 2]) {
      const [common, parents] = [{ metal, dose: 1, round, width: 1 / round }, [parent]];
      save('probe', { ...common, x: 0 }, { error: -20 }, { parents });
      ids.push((parent = save('probe', { ...common, x: 1 / round }, { error: -scale / round }, { parents })));
    }
  }
  t.deepEqual(queries['results.overview']({}).cycles, [{ name: 'refine', block: 'probe' }]);
  const { rounds, ...rest } = queries['results.convergence']({ cycle: 'refine' });
  t.like(rest, { measure: 'abs(error)', target: 0.02, summary: 'best', seriesCount: 2 });
  t.deepEqual(
    rounds.map(({ series, round, value }) => `${series} ${round} ${value}`),
    ['metal=a 1 1', 'metal=b 1 8', 'metal=a 2 0.5', 'metal=b 2 4'],
  );
  t.deepEqual(
    queries['results.convergence']({ cycle: 'refine', measure: 'x' }).rounds.map(({ value }) => value),
    [1, 1, 0.5, 0.5],
  );

  t.like(queries['results.run']({ id: ids[1] }), {
    ancestors: [
      { block: 'scan', count: 1 },
      { block: 'probe', count: 1, runs: [{ id: ids[0] }] },
    ],
    children: [],
  });
  t.like(queries['results.run']({ id: ids[0] }), { children: [{ block: 'probe', count: 2 }] });
});

test('a plot of many runs keeps its outliers', (t) => {
  const points = Array.from({ length: 100_000 }, (_, i) => ({
    id: String(i),
    x: i % 317,
    y: i === 54_321 ? 400 : i % 311,
    line: 0,
  }));
  const kept = thinned(points);
  t.true(kept.length > 2000 && kept.length <= 4000, `${kept.length}`);
  t.true(kept.includes(points[54_321]));
});
