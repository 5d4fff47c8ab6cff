import test from 'ava';
import { Classes } from '../../../runtime/values/classes.js';
import {
  encodeBulk,
  isShipped,
  makeLabel,
  ship,
  shippedLength,
  unload,
} from '../../../runtime/values/shipment.js';
import { Arena } from '../../../runtime/shared/arena.js';

const realm = new Classes();
const list = (value: (index: number) => number) => Array.from({ length: 5001 }, (_, index) => value(index));

function sample() {
  const fractions = list((index) => [index + 0.5, NaN, -0, 0][index % 4]);
  return { odd: Uint8Array.of(1, 2, 3), integers: list((index) => -1 - index), fractions, again: fractions };
}

function shipped() {
  const arena = new Arena(new SharedArrayBuffer(1 << 20), 1);
  const encoded = encodeBulk([sample()], realm);
  const label = makeLabel(1, arena.allocate(shippedLength(encoded)), encoded.bytes.length, []);
  ship(encoded, arena, label.at);
  return { arena, label };
}

test('long lists of numbers travel beside the graph, and arrive as they were', (t) => {
  const { arena, label } = shipped();
  t.true(label.length < 200);
  const [copy] = unload(label, arena, realm).roots as ReturnType<typeof sample>[];
  t.deepEqual(copy, sample());
  t.is(copy.again, copy.fractions);
});

test('any change to one element of such a list is noticed', (t) => {
  const { arena, label } = shipped();
  const holds = (change: (data: ReturnType<typeof sample>) => unknown) => {
    const data = sample();
    change(data);
    return isShipped(encodeBulk([data], realm), arena, label);
  };
  t.true(holds(() => {}));
  t.false(holds(({ integers }) => integers[5000]++));
  t.false(holds(({ fractions }) => (fractions[4001] = 1)));
  t.false(holds(({ fractions }) => (fractions[4000] = NaN)));
  t.false(holds(({ fractions }) => (fractions[4002] = 0)));
  t.false(holds(({ fractions }) => (fractions[4003] = -0)));
  t.false(holds(({ fractions }) => Reflect.deleteProperty(fractions, 4001)));
  t.false(holds(({ odd }) => odd[2]++));
});
