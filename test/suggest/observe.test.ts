import path from 'node:path';
import test from 'ava';
import { inferPaths } from '../../compiler/tools/suggest/paths.js';
import { Probe } from '../../runtime/plugins/suggest/probe.js';
import type { ObservedAccess, FileSample, ProbedCode } from '../../runtime/plugins/suggest/types.js';

const PLAIN: ProbedCode = {
  kind: 'plain',
  isLoop: false,
  inputs: [{ name: 'part', isChanged: true, keys: undefined }],
};
const LOOP: ProbedCode = { kind: 'plain', isLoop: true, inputs: [] };

function call(probe: Probe, id: number, input: unknown, body = (): void => {}): void {
  const frame = --probe.skips[id] < 0 && probe.enter(id, [input]);
  body();
  if (frame) probe.exit(frame, undefined);
}

function loop(probe: Probe, id: number, rounds: number, body: (round: number) => void): void {
  const frame = --probe.skips[id] < 0 && probe.enter(id, []);
  for (let round = 0; round < rounds; round++) {
    if (frame) frame.rounds++;
    body(round);
  }
  if (frame) probe.exit(frame);
}

function sample(values: FileSample['values'], accesses: Record<string, ObservedAccess>): FileSample {
  const absolute = Object.entries(accesses).map(([file, access]) => [path.resolve(file), access] as const);
  return { values, accesses: Object.fromEntries(absolute), directory: process.cwd() };
}

test('counts calls by caller, a recursive one apart, and very many nearly', (t) => {
  const probe = new Probe([PLAIN, PLAIN]);
  call(probe, 0, 0, () => {
    call(probe, 0, 0, () => {
      for (let i = 0; i < 200_000; i++) call(probe, 1, i);
    });
  });
  const { root, observed } = probe.finish();
  const [outer] = root.children;
  t.is(observed[0].innerCalls, 1);
  t.is(outer.calls, 1);
  t.is(outer.children.length, 1);
  t.true(outer.children[0].calls > 195_000 && outer.children[0].calls <= 200_000);
});

test('sees a chain through overlapping ranges and files, and none through disjoint ones', (t) => {
  const probe = new Probe([PLAIN, PLAIN, PLAIN]);
  const data = new Float64Array(20);
  for (let i = 0; i < 8; i++) {
    call(probe, 0, data.subarray(i, i + 1));
    call(probe, 1, data.subarray(i, i + 2));
    call(probe, 2, i, () => (['read', 'write'] as const).forEach((access) => probe.accessed('sum', access)));
  }
  t.deepEqual(
    probe.finish().observed.map(({ chain, link }) => [chain, link]),
    [
      [1, undefined],
      [8, 'part'],
      [8, 'a file'],
    ],
  );
});

test('counts rounds, and sees which loop carries a chain', (t) => {
  const probe = new Probe([LOOP, LOOP, LOOP, PLAIN]);
  loop(probe, 0, 2, () => {
    const data = new Float64Array(4);
    loop(probe, 1, 3, () => loop(probe, 2, 4, (i) => call(probe, 3, data.subarray(i, i + 1))));
  });
  const { root, observed } = probe.finish();
  t.like(root, { children: [{ calls: 2, children: [{ calls: 6, children: [{ calls: 24 }] }] }] });
  t.deepEqual(
    observed.slice(0, 3).map(({ link }) => link),
    [undefined, 'part', undefined],
  );
});

test('calls that differ and change one object are no chain, and calls that are all alike are', (t) => {
  const fill = { ...PLAIN, inputs: [...PLAIN.inputs, { name: 'row', isChanged: false, keys: undefined }] };
  const probe = new Probe([fill, fill]);
  const image = new Uint8Array(8);
  for (let row = 0; row < 8; row++) {
    probe.exit(probe.enter(0, [image, row]) as never);
    probe.exit(probe.enter(1, [image, 0]) as never);
  }
  t.deepEqual(
    probe.finish().observed.map(({ chain }) => chain),
    [1, 8],
  );
});

test('weighs cyclic arguments without running getters, and notices a function', (t) => {
  const probe = new Probe([PLAIN]);
  const input = {
    data: new Uint8Array(1000),
    parts: new Map<string, unknown>(),
    get trap(): never {
      throw new Error('A getter ran.');
    },
  };
  input.parts.set('self', input).set('f', Math.abs);
  call(probe, 0, input);
  t.like(probe.finish().observed[0], {
    sizes: [{ bytes: 1005 }],
    stuck: { name: 'part', what: 'a function' },
  });
});

test('names paths by parameters, properties, lists and templates', (t) => {
  const samples = [0, 1].map((i) =>
    sample(
      { 'job.source': `in${i}`, parts: ['p', 'q'], folder: 'd', i, j: 0, title: 'x' },
      { [`in${i}`]: 'read', p: 'read', d: 'list', [`out/${i}-0.txt`]: i ? 'write' : 'update' },
    ),
  );
  t.deepEqual(
    inferPaths(samples, () => true),
    [
      { direction: 'in', kind: 'file', text: 'job.source' },
      { direction: 'in', kind: 'file', text: 'parts' },
      { direction: 'in', kind: 'dir', text: 'folder' },
      { direction: 'inout', kind: 'file', text: '`out/${i}-${j}.txt`' },
    ],
  );
});

test('leaves out paths that hold what is not in the source, a counter, or the end of a comment', (t) => {
  const samples = [
    sample({}, { 'argument.txt': 'read', 'out/7.txt': 'read', 'out*/txt': 'read', 'out/a.txt': 'read' }),
  ];
  t.deepEqual(
    inferPaths(samples, (word) => word !== 'argument').map(({ text }) => text),
    ['`out/a.txt`'],
  );
});
