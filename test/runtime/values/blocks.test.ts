import test from 'ava';
import { Arena } from '../../../runtime/shared/arena.js';
import { Block } from '../../../runtime/values/blocks/block.js';
import { Copy } from '../../../runtime/values/blocks/copy.js';
import { contentsOf, encodeGraph, makeLabel, readLabel } from '../../../runtime/values/blocks/graphs.js';
import { Classes } from '../../../runtime/values/classes.js';
import { encodeInParts, encodeInput } from '../../../runtime/values/codec/index.js';

const realm = new Classes();
const list = (value: (index: number) => number) => Array.from({ length: 9001 }, (_, index) => value(index));

function sample(rowCount: number) {
  const fractions = list((index) => [index + 0.5, 1, -0, 0][index % 4]);
  return {
    odd: Uint8Array.of(1, 2, 3),
    text: 'é'.repeat(20_001),
    integers: list((index) => -1 - index),
    ascii: 'a'.repeat(40_003),
    fractions,
    again: fractions,
    index: new Map([['a', 1]]),
    rows: Array.from({ length: rowCount }, (_, id) => ({ id, score: 0, tags: [id, 2] })),
  };
}

type Sample = ReturnType<typeof sample>;

function publish(data: Sample) {
  const arena = new Arena(new SharedArrayBuffer(1 << 20), 1);
  const encoded = encodeGraph([data], realm);
  const contents = contentsOf(encoded);
  const block = new Block(arena, contents.length);
  contents.write(arena.buffer, block.at);
  return { arena, block, label: readLabel(makeLabel(encoded.bytes.length, 0, []))! };
}

test('long values that bypass the scratch buffer come out as the same bytes', (t) => {
  const whole = encodeInput([sample(200)], realm).bytes.slice();
  const { bytes } = encodeInParts([sample(200)], realm, {});
  const written = new Uint8Array(bytes.length);
  bytes.write(written.buffer, 0);
  t.is(Buffer.compare(written, whole), 0);
});

test('a graph arrives from its block as it was', (t) => {
  const { arena, block, label } = publish(sample(200));
  const [copy] = Copy.read(arena, block, label, realm).graph.roots as Sample[];
  t.deepEqual(copy, sample(200));
  t.is(copy.again, copy.fractions);
});

const changes: ((data: Sample, row: Sample['rows'][number]) => unknown)[] = [
  ({ integers }) => integers[9000]++,
  ({ fractions }) => (fractions[4000] = NaN),
  ({ fractions }) => (fractions[4002] = 0),
  ({ fractions }) => Reflect.deleteProperty(fractions, 4001),
  ({ odd }) => odd[2]++,
  ({ index }) => index.set('a', 2),
  (data) => (data.text = `${data.text.slice(1)}è`),
  (data) => (data.again = [...data.again]),
  (_, row) => (row.score = -0),
  (_, row) => Reflect.set(row, 0, 1),
  (_, row) => Reflect.set(row, Symbol.for('mark'), 1),
  (_, row) => Object.defineProperty(row, 'hidden', { value: 1 }),
  (_, row) => Object.defineProperty(row, 7, { value: 1 }),
  (_, row) => Object.defineProperty(row, 'score', { get: () => 0 }),
  (_, row) => Reflect.deleteProperty(row, 'score') && (row.score = 0),
  (_, row) => Object.freeze(row),
  (_, row) => Object.setPrototypeOf(row, null),
  (_, { tags }) => tags.length++,
  (_, { tags }) => Reflect.set(tags, 'name', 1),
  (_, { tags }) => Object.defineProperty(tags, 1, { writable: false }),
  (_, { tags }) => Object.defineProperty(tags, 'length', { writable: false }),
];

for (const rowCount of [2, 200])
  test(`any change to a graph with ${rowCount} rows is noticed`, (t) => {
    const { arena, block } = publish(sample(rowCount));
    for (const change of changes) {
      const data = sample(rowCount);
      const copy = Copy.match([data], arena, block, realm)!;
      t.true(copy.isUnchanged(arena, block));
      change(data, data.rows.at(-1)!);
      t.false(copy.isUnchanged(arena, block), String(change));
    }
  });

test('a change to a list of long texts is noticed, and an equal text is none', (t) => {
  const texts = Array.from({ length: 40 }, (_, index) => `${index} `.repeat(500));
  const { arena, block } = publish(texts as never);
  const copy = Copy.match([texts], arena, block, realm)!;
  texts[7] = Buffer.from(texts[7]).toString();
  t.true(copy.isUnchanged(arena, block));
  texts[7] = texts[7].replace('7', '8');
  t.false(copy.isUnchanged(arena, block));
});
