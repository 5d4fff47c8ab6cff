import test from 'ava';
import { Classes } from '../../../runtime/values/classes.js';
import { ByteReader, ByteWriter } from '../../../runtime/values/codec/bytes.js';
import { build, flatten, sameTokens, TokenReader, TokenWriter } from '../../../runtime/values/codec/tree.js';

const realm = new Classes();
const tokensOf = (value: unknown) => flatten([value], realm)?.tokens;

function copy(values: unknown[]) {
  const { tokens } = flatten(values, realm)!;
  const bytes = new ByteWriter();
  const writer = new TokenWriter(bytes);
  for (const token of tokens) writer.write(token);
  const source = new ByteReader(bytes.written());
  const reader = new TokenReader(source);
  return build(
    tokens.map(() => reader.read(source.byte())),
    [],
    realm,
  );
}

test('plain objects come back alike, with their order, their prototypes and what they share', (t) => {
  const shared = [1.5, -0, NaN, 'é', null, undefined, 2n];
  const bare = Object.assign(Object.create(null), { b: 1, a: shared });
  const odd = JSON.parse('{ "__proto__": 1, "2": {}, "1": [], "": "empty" }');
  const shapes = Array.from({ length: 40 }, (_, i) => ({ [`key${i % 35}`]: i }));
  const values = [shared, bare, odd, shapes];
  const copies = copy(values) as typeof values;
  t.deepEqual(copies, values);
  t.is(copies[1].a, copies[0]);
  t.is(Object.getPrototypeOf(copies[1]), null);
  t.deepEqual(Reflect.ownKeys(copies[1]), ['b', 'a']);
  t.deepEqual(Reflect.ownKeys(copies[2]), ['1', '2', '__proto__', '']);
});

test('values that a program can tell apart have other tokens', (t) => {
  const one = {};
  const values = [{ a: 0 }, { a: -0 }, { b: 0 }, [0], [[], 0], [[0]], [one, one], [{}, {}], [{}, []]];
  for (const a of values) for (const b of values) t.is(sameTokens(tokensOf(a)!, tokensOf(b)!), a === b);
});

test('nothing else is flattened, and none of its code runs', (t) => {
  const cycle: unknown[] = [];
  cycle.push(cycle, cycle);
  const others = [
    cycle,
    Object.freeze({ a: 1 }),
    Object.seal([1]),
    Object.defineProperty({}, 'hidden', { value: 1, writable: true, configurable: true }),
    Object.defineProperty({}, 'a', { get: () => t.fail(), enumerable: true, configurable: true }),
    new Proxy({}, { getPrototypeOf: () => t.fail() }),
    { [Symbol.iterator]: 1 },
    Object.assign([1], { extra: 1 }),
    Object.assign([], { 1: 'after a hole' }),
    Array.from({ length: 300 }, () => 0),
    Object.assign(new Map(), { extra: 1 }),
    new Date(0),
    new Uint8Array(5000),
    new DataView(new ArrayBuffer(1)),
    Math,
    () => 0,
  ];
  t.deepEqual(
    others.map((value) => tokensOf({ value })),
    others.map(() => undefined),
  );
});
