// A task that tries again after any error must still send once, and in order.
import { pause } from '../lib/pause.js';
import { startServer } from '../lib/server.js';

/** @task */
async function send(base: string, n: number): Promise<string> {
  pause(n % 2 ? 5 : 40);
  for (let tries = 0; tries < 3; tries++) {
    try {
      return await (await fetch(`${base}/${n}`)).text();
    } catch {
      await Promise.resolve();
    }
  }
  return 'gave up';
}

const { base, received, stop } = await startServer();
for (let n = 0; n < 8; n++) console.log(await send(base, n));
console.log(received.join());
stop();
