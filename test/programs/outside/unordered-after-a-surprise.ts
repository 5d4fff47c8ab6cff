// The program makes a call that was not predicted, while later requests are under way. None is sent again.
import { startServer } from '../lib/server.js';

/** @task @unordered */
async function send(url: string): Promise<string> {
  return (await fetch(url, { method: 'POST' })).text();
}

/** @task */
function double(n: number): number {
  return 2 * n;
}

let doubled = 0;
const { base, received, stop } = await startServer((request, response) => {
  if (request.url === '/1') setTimeout(() => (doubled = double(21)), 20);
  setTimeout(() => response.end(request.url), 60);
});
for (let n = 0; n < 12; n++) console.log(await send(`${base}/${n}`));
console.log(doubled, received.sort().join(' '));
stop();
