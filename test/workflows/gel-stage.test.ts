import fs from 'node:fs';
import test from 'ava';
import fc from 'fast-check';
import { isChain, type Step } from '../../runtime/workflows/gel/batch.js';
import { Files, FOLDER, type LayerEntry, REMOVED } from '../../runtime/workflows/gel/directory.js';
import { Stage } from '../../runtime/workflows/gel/stage.js';
import { Workspace } from '../compiler/workspace.js';
import { contents } from './gel-lab.js';

const file = (text: string): LayerEntry => ({ kind: 'file', content: btoa(text), mode: 0o644 });

test('a stage holds just the files of its job, whatever the jobs before it have done', (t) => {
  const space = new Workspace(t, {});
  const changes = fc.array(
    fc.tuple(fc.constantFrom('a', 'b', 'd/a', 'd/c'), fc.constantFrom('1', '2', undefined)),
  );
  const layerOf = (list: [string, string | undefined][]) =>
    new Map(list.map(([name, text]) => [name, text ? file(text) : REMOVED]));
  const bases = [['a', 'd/a'], ['b']].map(
    (names) => new Map([['d', FOLDER], ...names.map((name) => [name, file('0')] as const)]),
  );
  const stage = new Stage(space.root);
  const job = fc.record({ base: fc.constantFrom(...bases), own: changes, does: changes });
  const property = fc.property(job, ({ base, own, does }) => {
    const files = new Files([base, layerOf(own)]);
    stage.arrange(files);
    const wanted = [...files.all].flatMap(([name, { kind, content }]) =>
      kind === 'file' ? [[name, atob(content)]] : [],
    );
    t.deepEqual(contents(space, 'job'), Object.fromEntries(wanted));
    for (const [name, text] of does) {
      if (text) space.write({ [`job/${name}`]: `job ${text}` });
      else fs.rmSync(space.path(`job/${name}`), { force: true });
    }
    stage.collect();
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test('jobs are a chain only if no two could overlap', (t) => {
  const job = (input: number) => ({ job: 'a', input }) as Step;
  const merge = (...inputs: number[]) => ({ job: undefined, inputs }) as Step;
  t.true(isChain([job(0), job(2), merge(0, 1, 3), job(4)], 2));
  t.true(isChain([merge(0, 1), job(2)], 2));
  t.false(isChain([job(0), job(0)], 1));
  t.false(isChain([job(0), job(1), job(1)], 1));
  t.false(isChain([job(0), merge(0, 1), job(3)], 2));
});
