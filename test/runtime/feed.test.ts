import test from 'ava';
import { Feed } from '../../runtime/shared/feed.js';

const texts = (entries: { bytes: Uint8Array }[]) => entries.map(({ bytes }) => Buffer.from(bytes).toString());

test('entries come out whole and in order, round the ring many times', (t) => {
  const buffer = Feed.createBuffer(2);
  const [writer, reader] = [new Feed(buffer, 1), new Feed(buffer, 1)];
  const sent = Array.from({ length: 100 }, (_, i) => `é${i}`.repeat(i * 307));
  const taken = [];
  writer.open(5);
  for (const piece of sent) while (!writer.offer(1, piece)) taken.push(...reader.take(5));
  t.true(texts([...taken, ...reader.take(5)]).join() === sent.join());
});

test("one call's entries are never taken for another's", (t) => {
  const feed = new Feed(Feed.createBuffer(1), 0);
  feed.open(1);
  feed.offer(0, 'first');
  feed.open(2);
  feed.offer(0, 'second');
  t.deepEqual([texts(feed.take(1)), texts(feed.take(2)), texts(feed.take(2))], [[], ['second'], []]);
});
