import test from 'ava';
import fc from 'fast-check';
import { bytesOf, gather } from '../../../runtime/shared/span-plan.js';
import { Versions, type Binding } from '../../../runtime/values/blocks/versions.js';
import { Arena } from '../../../runtime/shared/arena.js';

const SIZE = 24;
const arena = new Arena(Arena.createBuffer(), 1);

const operations = fc.array(
  fc.record({
    access: fc.constantFrom('read', 'change', 'overwrite' as const),
    ends: fc.tuple(fc.nat(SIZE), fc.nat(SIZE)),
    choice: fc.nat(),
  }),
  { maxLength: 20 },
);

interface Call {
  stage: string;
  index: number;
  access: 'read' | 'change' | 'overwrite';
  binding?: Binding<Call>;
}

function work({ access, index }: Pick<Call, 'access' | 'index'>, bytes: Uint8Array): number[] {
  const seen = access === 'overwrite' ? [] : [...bytes];
  if (access !== 'read') bytes.set(bytes.map((old, at) => (access === 'change' ? 3 * old : at) + index));
  return seen;
}

test('calls on any byte ranges, in any order that their versions allow, see and leave the sequential bytes', (t) => {
  fc.assert(
    fc.property(operations, (plan) => {
      const expected = Uint8Array.from({ length: SIZE }, (_, at) => at);
      const { buffer } = expected.slice();
      const versions = new Versions<Call>(arena);
      const ranges = plan.map(({ ends }) => ends.toSorted((a, b) => a - b));
      const calls = plan.map(({ access }, index): Call => ({ stage: 'waiting', index, access }));
      const expectedSeen = calls.map((call) => work(call, expected.subarray(...ranges[call.index])));
      for (const call of calls) {
        const [start, end] = ranges[call.index];
        call.binding = versions.bind({ buffer, start, length: end - start }, call.access, call);
      }

      const seen: number[][] = [];
      const isReady = (call: Call) =>
        call.stage === 'waiting' &&
        call.binding!.blocks.every(
          ({ producer }) => !producer || producer === call || producer.stage === 'done',
        );
      for (const { choice } of plan) {
        const ready = calls.filter(isReady);
        const call = ready[choice % ready.length];
        const { span, target } = call.binding!;
        const bytes = new Uint8Array(span.length);
        gather(call.binding!, arena, bytes.buffer, 0);
        seen[call.index] = work(call, bytes);
        if (target !== 0) arena.bytes.set(bytes, target);
        call.stage = 'done';
        versions.release(call.binding!);
      }

      const whole = { buffer, start: 0, length: SIZE };
      versions.copyBack(whole);
      versions.close();
      t.deepEqual(
        { seen, bytes: bytesOf(whole), leaked: arena.liveBytes },
        { seen: expectedSeen, bytes: expected, leaked: 0 },
      );
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('only a read of what an unfinished call writes makes a call wait', (t) => {
  const versions = new Versions<{ stage: string }>(new Arena(Arena.createBuffer(), 1));
  const buffer = new ArrayBuffer(8);
  const blockersOf = (start: number, length: number, access: Call['access']) => {
    const call = { stage: 'waiting' };
    const { blocks } = versions.bind({ buffer, start, length }, access, call);
    return blocks.filter(({ producer }) => producer && producer !== call).length;
  };
  const counts = [
    blockersOf(0, 8, 'read'),
    blockersOf(0, 4, 'change'),
    blockersOf(4, 4, 'change'),
    blockersOf(0, 4, 'overwrite'),
    blockersOf(3, 2, 'read'),
  ];
  t.deepEqual(counts, [0, 0, 0, 0, 2]);
});
