import test from 'ava';
import type { RunEvent } from '../../../runtime/plugins/monitor/record/events.js';
import { Ring } from '../../../runtime/plugins/monitor/record/ring.js';

test('events come out whole and in order, many times round the ring', (t) => {
  const writer = new Ring();
  const reader = new Ring(writer.buffer);
  for (let round = 0; round < 12; round++) {
    const events = Array.from({ length: 7 }, (_, key): RunEvent => {
      return {
        type: 'refused',
        key,
        ran: { worker: 0, start: 1, end: 2 },
        reason: 'é\n😀x'.repeat(30_001 + round),
      };
    });
    for (const event of events) writer.write(event);
    t.true(JSON.stringify([...reader.take()]) === JSON.stringify(events));
  }
  writer.close();
  writer.write({ type: 'released', count: 1, key: 0, ran: undefined });
  t.deepEqual([...reader.take()], []);
});
