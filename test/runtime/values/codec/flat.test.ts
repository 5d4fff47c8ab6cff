import test from 'ava';
import fc from 'fast-check';
import { isFlat } from '../../../../runtime/values/codec/flat.js';
import {
  applyOutcome,
  decodeInput,
  encodeInput,
  encodeOutcome,
} from '../../../../runtime/values/codec/index.js';
import { realm, show } from './support.js';

function copy(roots: unknown[]) {
  const { bytes, spans } = encodeInput(roots, realm);
  const memoryFor = (index: number, length: number) =>
    new Uint8Array(spans[index].buffer, spans[index].start, length).slice();
  return decodeInput(bytes, realm, { watch: true, memoryFor });
}

const primitive = fc.oneof(
  fc.double(),
  fc.integer(),
  fc.string(),
  fc.bigInt(),
  fc.constantFrom(null, undefined, true, false),
);
const view = fc.record({
  type: fc.constantFrom(Uint8Array, Int16Array, Float64Array),
  start: fc.nat(6),
  length: fc.nat(2),
});

test('views of one buffer keep their types and their overlaps, flat or not', (t) => {
  let flat = 0;
  const property = fc.property(fc.array(fc.oneof(primitive, view), { maxLength: 5 }), (parts) => {
    const { buffer } = Uint8Array.from({ length: 64 }, (_, i) => i);
    const roots = parts.map((part) =>
      typeof part === 'object' && part ? new part.type(buffer, 8 * part.start, part.length) : part,
    );
    flat += Number(isFlat(encodeInput(roots, realm).bytes));
    const scribble = (values: unknown[]) =>
      values.map((value, i) => (ArrayBuffer.isView(value) ? (value as Uint8Array).fill(i) : value));
    const describe = (values: unknown[]) =>
      show(
        values.map((value) =>
          ArrayBuffer.isView(value) ? [value.constructor, ...(value as Uint8Array)] : value,
        ),
      );
    const copied = copy(roots).roots;
    return describe(copied) === describe(roots) && describe(scribble(copied)) === describe(scribble(roots));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
  t.true(flat > 100 && flat < 450, String(flat));
});

test('a flat input still shows which view is returned, and what was done to it', (t) => {
  const roots = [1, new Uint8Array(4), new Uint8Array(4)];
  const input = copy(roots);
  const outcome = encodeOutcome([Object.preventExtensions(input.roots[2])], input, realm).slice();
  t.is(applyOutcome(outcome, encodeInput(roots, realm), realm)[0], roots[2]);
  t.deepEqual(roots.slice(1).map(Object.isExtensible), [true, false]);
});
