// These calls do not wait for their requests, which find idle connections on the workers. Each is sent, and once.
import { startServer } from '../lib/server.js';

/** @task @unordered */
async function load(url: string): Promise<string> {
  return (await fetch(url)).text();
}

/** @task @unordered */
async function notify(url: string): Promise<string> {
  void fetch(url, { method: 'POST' }).then((response) => response.text());
  return url;
}

const COUNT = 6;
let onLast: () => void;
const allHeard = new Promise<void>((resolve) => (onLast = resolve));
const { base, received, stop } = await startServer((_, response) => {
  response.end();
  if (received.length === 2 * COUNT) onLast();
});
for (let n = 0; n < COUNT; n++) await load(`${base}/load${n}`);
for (let n = 0; n < COUNT; n++) await notify(`${base}/notify${n}`);
await allHeard;
await load(`${base}/last`);
console.log(received.sort().join(' '));
stop();
