import test from 'ava';
import fc from 'fast-check';
import { EventEmitter } from 'node:events';
import * as fs from 'node:fs';
import {
  CannotTravel,
  captureState,
  encodeInput,
  forEachChild,
} from '../../../../runtime/values/codec/index.js';
import { Account, copy, Failure, hex, Point, realm, Registry, Savings, show, Stack } from './support.js';

const range = (length: number) => Array.from({ length }, (_, i) => i);
const withHoles = (length: number, present: object) => Object.assign(Object.assign([], { length }), present);
const hidden = <T>(object: T) => Object.defineProperty(object, 'hidden', { value: 1 });

function withStack(object: object): object {
  Error.captureStackTrace(object);
  return object;
}

function thrownBy(action: () => unknown): unknown {
  try {
    return action();
  } catch (error) {
    return error;
  }
}

/** No two of these are alike. */
const travellers: unknown[] = [
  [undefined, null, true, false, 0, -0, 239, 240, -1, 2 ** 31, NaN, 0.1, 0n, -(10n ** 30n)],
  ['', 'é', '\ud800', '\udc00', 'x'.repeat(100), 'é'.repeat(100), Symbol.for('s'), Symbol.iterator],
  [{}, { a: 1, b: 2 }, { b: 2, a: 1 }, { 2: 1, a: {} }, { [Symbol.for('k')]: 1 }, { '"\n`${x}': 1 }],
  [Object.create(null), JSON.parse('{"__proto__": {"a": 1}}'), hidden({}), Object.create(Error.prototype)],
  [Object.freeze({ a: {} }), Object.seal({ a: {} }), Object.preventExtensions({ a: {} }), { a: {} }],
  [[], [undefined], withHoles(1, {}), withHoles(99, { 50: 1 }), withHoles(2 ** 32 - 1, { 7: 1 }), [0], [-0]],
  [range(100), range(100).map((i) => i / 2), [...range(100), NaN], hidden(range(100)), hidden(range(2))],
  [Object.freeze([1]), Object.seal([1]), Object.preventExtensions([1]), Object.freeze([]), Object.seal([])],
  [Object.defineProperty([1, 2], 0, { writable: false }), /(?<n>a)/d.exec('ba')],
  [new Map([[{}, 1]]), new Map([[1, 2]]), new Set([1, 2]), new Set([2, 1]), new Date(5), new Date(NaN)],
  [/a/g, /a/, Object.assign(/a/g, { lastIndex: 1 }), new URL('https://example.com/?a=1')],
  [Object(1), Object('ab'), Object(1n), Object(false), Object(Symbol.for('s'))],
  [new Error('e', { cause: { a: 1 } }), new AggregateError([new TypeError('t')]), new Failure('f')],
  [Object.freeze(new Error('e')), withStack(Object.create(Error.prototype) as object)],
  [thrownBy(() => fs.readFileSync('/no/such/file'))],
  [new Point(), Object.defineProperty(new Point(), 'trap', { value: 1 }), new Account(), new Savings()],
  [Stack.of<unknown>(1, {}), new Registry([[1, 2]]), new ArrayBuffer(3)],
].flat();

test('a copy looks the same, and has the same bytes', (t) => {
  for (const value of travellers) {
    const { roots } = copy([value]);
    t.is(show(roots[0]), show(value));
    t.is(hex(roots), hex([value]), show(value));
  }
});

test('different values have different bytes', (t) => {
  t.is(new Set(travellers.map((value) => hex([value]))).size, travellers.length);
  const shared = {};
  t.not(hex([shared, shared]), hex([shared, {}]));
});

test('arbitrary data survives the trip', (t) => {
  const anything = fc.anything({
    withBigInt: true,
    withBoxedValues: true,
    withDate: true,
    withMap: true,
    withSet: true,
    withNullPrototype: true,
    withSparseArray: true,
    stringUnit: 'binary',
  });
  const survives = (value: unknown) => {
    const { roots } = copy([value]);
    return show(roots[0]) === show(value) && hex(roots) === hex([value]);
  };
  t.notThrows(() => fc.assert(fc.property(anything, survives), { seed: 1, numRuns: 300 }));
});

test("the engine's representation does not show in the bytes", (t) => {
  const oddNaN = new Float64Array(new BigUint64Array([0xfff8000000000123n]).buffer)[0];
  const wasMixed: unknown[] = ['text', ...range(40)];
  wasMixed.shift();
  const wasWide = `€${'x'.repeat(50)}`.slice(1);
  t.is(
    hex([oddNaN, [...range(40), oddNaN], wasMixed, wasWide]),
    hex([NaN, [...range(40), NaN], range(40), 'x'.repeat(50)]),
  );
});

test('a long cycle needs no recursion', (t) => {
  const first: { next?: object } = {};
  let last = first;
  for (let i = 0; i < 100_000; i++) last = last.next = {};
  last.next = first;
  const { objects } = copy([first]);
  t.is((objects.at(-1) as typeof first).next, objects[0]);
});

test('what has hidden state is refused, and none of its code runs', (t) => {
  const fail = () => t.fail();
  const detached = new ArrayBuffer(8);
  structuredClone(detached, { transfer: [detached] });
  const refused = [
    [fail, new Proxy({}, { getPrototypeOf: fail }), Promise.resolve(), new WeakMap(), Symbol('unique')],
    [Object.defineProperty({}, 'a', { get: fail }), Object.defineProperty([1], 0, { get: fail })],
    [Object.defineProperty(range(100), 'a', { get: fail }), range(1).values(), fs, globalThis, Math, process],
    [Object.create(Map.prototype), Object.create(Account.prototype), Object.create({}), process.env],
    [new SharedArrayBuffer(1), new Uint8Array(new SharedArrayBuffer(1)), detached],
    [new ArrayBuffer(1, { maxByteLength: 2 }), thrownBy(() => Buffer.alloc(-1))],
  ].flat();
  for (const value of refused) {
    t.throws(() => hex([{ value }]), { instanceOf: CannotTravel });
    t.deepEqual(copy([{ value }], { lenient: true }).roots, [{ value: 'opaque' }]);
  }
  t.throws(() => hex([new EventEmitter()]), { message: 'an instance of EventEmitter' });
});

test('overlapping views share an aligned span, and others do not', (t) => {
  const { buffer } = Uint8Array.from(range(64));
  const views = [new Uint8Array(buffer, 11, 6), new Float64Array(buffer, 16, 1), new DataView(buffer, 40, 2)];
  const spansOf = (roots: unknown[], wholeBuffers = false) =>
    encodeInput(roots, realm, { wholeBuffers }).spans.map(({ start, length }) => [start, length]);
  t.deepEqual(spansOf(views), [
    [8, 16],
    [40, 2],
  ]);
  t.deepEqual(spansOf([...views, new Uint8Array(buffer, 1, 8)]), [
    [0, 24],
    [40, 2],
  ]);
  t.deepEqual(spansOf(views, true), [[0, 64]]);
  t.deepEqual(spansOf([...views, buffer]), [[0, 64]]);
  const { roots } = copy(views);
  t.deepEqual(roots.slice(0, 2), views.slice(0, 2));
  t.is(hex(roots), hex(views));
  t.is(hex([Buffer.from('ab')]), hex([Buffer.from('cd')]));
});

test('a property of a typed array travels, whatever its length', (t) => {
  for (const length of [0, 3, 1000]) {
    for (const view of [new Float64Array(length), new Uint8Array(length), Buffer.alloc(length)]) {
      t.is(Reflect.get(copy([hidden(view)]).roots[0] as object, 'hidden'), 1);
    }
  }
});

test('the indices of a huge view are never listed', (t) => {
  // The engine refuses to list this many keys.
  const buffer = new ArrayBuffer(2 ** 30);
  for (const view of [new Uint8Array(buffer), new Int16Array(buffer), Buffer.from(buffer)]) {
    t.is(encodeInput([view], realm).spans[0].length, buffer.byteLength);
  }
});

test('a substitute is encoded as if it had been there', (t) => {
  const pending = new Proxy({}, { getPrototypeOf: () => t.fail() });
  const substitute = (value: object) => (value === pending ? hex([{}]).length : value);
  const expected = hex([{}]).length;
  t.is(
    hex([pending, [pending, 1], { pending }], { substitute }),
    hex([expected, [expected, 1], { pending: expected }]),
  );
});

test('a captured state stands in for the present one', (t) => {
  const child = {};
  const object = { a: 1, child };
  const before = [hex([object]), hex([object], { partial: [['a']] })];
  const states = new Map([[object, captureState(object, realm)]]);
  object.a = 2;
  t.deepEqual([hex([object], { states }), hex([object], { states, partial: [['a']] })], before);
  forEachChild(states.get(object)!, (found) => t.is(found, child));
});

test('a partial root shows only its listed properties, unless it is shared', (t) => {
  const partial = [['a']];
  t.is(hex([{ a: 1, b: () => {} }], { partial }), hex([{ a: 1, c: 2 }], { partial }));
  const cyclic = { a: [] as object[], b: 2 };
  cyclic.a.push(cyclic);
  t.is(hex([cyclic], { partial }), hex([cyclic]));
  const twice = { a: 1, b: 2 };
  t.is(hex([twice, twice], { partial }), hex([twice, twice]));
});
