import test from 'ava';
import type { ProjectState } from './project.js';
import { fuzzSeries, Series } from './series.js';

test('own code and inputs keep the workers, and any other change gets fresh ones', async (t) => {
  const series = new Series();
  t.teardown(() => series.place.close());
  const steps: [Partial<ProjectState>, earlierRuns: number][] = [
    [{ patches: true }, 0],
    [{ inputs: [3, 1, 4, 15, 9, 26, 5, 35, 8, 97, 93, 23] }, 1],
    [{ code: 1, setting: 1 }, 2],
    [{ code: 2 }, 3],
    [{ setting: 0 }, 0],
    [{ margin: 2 }, 0],
    [{ variable: 1 }, 0],
    [{ patches: false }, 0],
  ];
  for (const [changes, earlierRuns] of steps) {
    const run = await series.run(changes);
    const step = `${JSON.stringify(changes)}\n${run.report}`;
    t.like(run, { difference: undefined, earlierRuns }, step);
    t.true(run.onWorkers > 0, step);
  }
});

test('a seeded series of edits and kills equals its sequential runs', async (t) => {
  for (const { difference, step } of await fuzzSeries(1, 6)) t.is(difference, undefined, step);
});
