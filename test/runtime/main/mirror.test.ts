import test from 'ava';
import { Mirror } from '../../../runtime/main/mirror.js';
import { Random } from '../../fuzz/random.js';

test('a mirror shows a range just if each of its bytes was last learnt so', (t) => {
  const random = new Random(1);
  const draw = () => {
    const start = random.between(0, 20);
    const end = start + random.between(1, 8);
    return { start, end, block: random.between(1, 2), at: start + random.between(0, 1) };
  };
  for (let round = 0; round < 50; round++) {
    const mirror = new Mirror();
    const bytes = new Map<number, string>();
    const each = ({ start, end, block, at }: ReturnType<typeof draw>) =>
      Array.from({ length: end - start }, (_, i) => [start + i, `${block} ${at + i}`] as const);
    for (let step = 0; step < 20; step++) {
      const news = draw();
      mirror.learn(news);
      for (const [offset, source] of each(news)) bytes.set(offset, source);
      const wrong = random
        .repeat(20, 20, draw)
        .filter(
          (asked) =>
            mirror.shows(asked) !== each(asked).every(([offset, source]) => bytes.get(offset) === source),
        );
      t.deepEqual(wrong, []);
    }
  }
});
