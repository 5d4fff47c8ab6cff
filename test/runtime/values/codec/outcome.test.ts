import test from 'ava';
import fc from 'fast-check';
import {
  applyOutcome,
  CannotTravel,
  encodeInput,
  encodeOutcome,
  outcomeChangesInput,
} from '../../../../runtime/values/codec/index.js';
import { Account, callOnCopy, copy, hex, realm, show } from './support.js';

type Edit = (target: object, key: string | symbol, value: unknown) => unknown;

const edits: Edit[] = [
  (target, key, value) => Reflect.set(target, key, value),
  (target, key) => Reflect.set(target, key, { target }),
  (target, key) => Reflect.deleteProperty(target, key),
  // On a sealed object, V8 would unseal the other indices.
  (target, key, value) =>
    Object.isSealed(target) || Reflect.defineProperty(target, key, { value, writable: false }),
  (target, key, value) => target instanceof Map && target.set(key, value),
  (target, key) => target instanceof Set && target.add(key),
  (target, key) => (target instanceof Map || target instanceof Set) && target.delete(key),
  (target) => Array.isArray(target) && Reflect.set(target, 'length', 2),
  (target) => target instanceof Date && target.setTime(7),
];
const locks: ((target: object) => unknown)[] = [
  () => {},
  Object.preventExtensions,
  Object.seal,
  Object.freeze,
];
const makers = [
  () => ({ a: 1, b: 2 }),
  () => [1, 2, 3],
  () => [],
  () => new Map(Object.entries({ a: 1, b: 2 })),
  () => new Set('ab'),
  () => new Date(0),
  () => Object.assign(new Error('e'), { stack: 'fixed' }),
];

test('edits made to a copy leave the original as if they had been made to it', (t) => {
  const step = fc.tuple(
    fc.constantFrom(...edits),
    fc.constantFrom<string | symbol>('a', 'b', 'c', '0', '1', '5', Symbol.for('s'), Symbol.for('t')),
    fc.constantFrom(1, -0, 0.5, undefined, 'text'),
  );
  const script = fc.tuple(fc.array(step, { maxLength: 8 }), fc.constantFrom(locks[0], locks[0], ...locks));
  const property = fc.property(fc.constantFrom(...makers), script, script, (make, first, second) => {
    const run = (target: object, [steps, lock]: typeof first) => {
      for (const [edit, key, value] of steps) edit(target, key, value);
      lock(target);
      return target;
    };
    const expected = run(run(make(), first), second);
    const original = run(make(), first);
    const result = callOnCopy(original, (target) => run(target, second));
    return result === original && show(original) === show(expected) && hex([original]) === hex([expected]);
  });
  t.notThrows(() => fc.assert(property, { seed: 2, numRuns: 3000 }));
});

test('a loop over a map goes on while tasks change it', (t) => {
  const map = new Map(Object.entries({ a: 1, b: 2, c: 3 }));
  const seen = [];
  for (const [key] of map) {
    seen.push(key);
    callOnCopy(map, (own) => own.set('a', 0).set('d', 4).delete('b'));
  }
  t.deepEqual(seen, ['a', 'c', 'd']);
});

test('a large array is changed in place', (t) => {
  const numbers = Array.from({ length: 5000 }, (_, i) => i);
  const expected = numbers.map((n) => n / 2).reverse();
  callOnCopy(numbers, (own) => own.reverse().forEach((n, i) => (own[i] = n / 2)));
  t.deepEqual(numbers, expected);
});

test('an outcome says whether it changes its input', (t) => {
  const input = copy([{ list: [NaN, 1] }]);
  t.false(outcomeChangesInput(encodeOutcome([input.roots[0], {}], input, realm)));
  (input.objects[1] as number[])[1] = 2;
  t.true(outcomeChangesInput(encodeOutcome([], input, realm)));
});

test('new views keep their buffer, but a small Buffer leaves its pool', (t) => {
  const [first, second] = callOnCopy(0, () => {
    const all = Float64Array.of(1, 2, 3, 4);
    return [all.subarray(1, 2), all.subarray(3)];
  });
  t.is(first.buffer, second.buffer);
  t.deepEqual([first.byteOffset, ...new Float64Array(first.buffer)], [8, 1, 2, 3, 4]);
  t.deepEqual(
    callOnCopy(0, () => Buffer.from('abc')),
    Buffer.from('abc'),
  );
  t.true(encodeOutcome([Buffer.from('abc')], copy([]), realm).length < 32);
});

test("a new view of an argument is a view of the caller's memory", (t) => {
  const all = Int32Array.of(1, 2, 3, 4);
  const view = callOnCopy(all.subarray(1), (own) => own.subarray(1, 2));
  t.is(view.buffer, all.buffer);
  t.deepEqual([...view], [3]);
  t.is(
    callOnCopy(all, (own) => own.buffer, { wholeBuffers: true }),
    all.buffer,
  );
  t.throws(() => callOnCopy(all, (own) => own.buffer), { instanceOf: CannotTravel });
});

test('a partial root changes only in its listed properties and private fields', (t) => {
  const account = Object.assign(new Account(), { rate: 1, report: () => {} });
  const history = [() => {}];
  Account.privates.write(account, [5, history]);
  const addInterest = (own: typeof account) => {
    Account.privates.write(own, [Number(Account.privates.read(own)[0]) + own.rate++]);
  };
  callOnCopy(account, addInterest, { partial: [['rate', '#balance']] });
  t.deepEqual(Account.privates.read(account), [6, history]);
  t.deepEqual([Object.keys(account), account.rate], [['rate', 'report'], 2]);
});

test('an outcome that cannot be built changes nothing', (t) => {
  const list = [1];
  const input = copy([list]);
  (input.roots[0] as number[]).push(2);
  const outcome = encodeOutcome([new Account()], input, realm).slice();
  for (const lack of [{ blank: () => undefined }, { classById: () => undefined }]) {
    t.throws(() => applyOutcome(outcome, encodeInput([list], realm), { ...realm, ...lack }, () => t.fail()), {
      instanceOf: CannotTravel,
    });
  }
  t.deepEqual(list, [1]);
});

test('a change of prototype is refused', (t) => {
  t.throws(() => callOnCopy({}, (own) => void Object.setPrototypeOf(own, null)), {
    instanceOf: CannotTravel,
  });
});
