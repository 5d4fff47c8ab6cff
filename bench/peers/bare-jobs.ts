// Empty BullMQ jobs with their results, as one would write it by hand: `serve URL`, or `send URL WARM_UPS COUNT`.
import { Queue, QueueEvents, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import { report } from '../programs/report.js';

const AT_ONCE = 50;
const BATCH = 1000;

const [role, url, ...counts] = process.argv.slice(2);
const connection = new Redis(url, { maxRetriesPerRequest: null });

if (role === 'serve') {
  const options = { connection, concurrency: AT_ONCE, removeOnComplete: { count: 0 } };
  await new Worker('bare', () => Promise.resolve(0), options).waitUntilReady();
  console.log('ready');
} else {
  const [queue, events] = [new Queue('bare', { connection }), new QueueEvents('bare', { connection })];
  await events.waitUntilReady();
  const sendAll = async (count: number): Promise<void> => {
    let [sum, left] = [0, count];
    const finished = new Promise<void>((resolve) =>
      events.removeAllListeners('completed').on('completed', ({ returnvalue }) => {
        sum += Number(returnvalue);
        if (--left === 0) resolve();
      }),
    );
    for (let sent = 0; sent < count; sent += BATCH)
      await queue.addBulk(
        Array.from({ length: Math.min(BATCH, count - sent) }, () => ({ name: 'nap', data: 0 })),
      );
    await finished;
    console.log(sum);
  };
  await sendAll(Number(counts[0]));
  const start = performance.now();
  await sendAll(Number(counts[1]));
  report('warmMs', performance.now() - start);
  process.exit();
}
