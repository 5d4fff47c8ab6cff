// Each call does what only the main thread can, after its requests. The server must still hear each of them once.
import { gzipSync } from 'node:zlib';
import { startServer } from '../lib/server.js';

/** @task @unordered */
async function send(base: string, n: number): Promise<unknown[]> {
  const form = new FormData();
  form.set('n', String(n));
  const answers = [];
  for (const body of [`entry ${n}`, form]) {
    const response = await fetch(`${base}/moved`, { method: 'POST', body });
    answers.push(response.status, response.redirected, response.headers.getSetCookie(), await response.text());
  }
  performance.mark(`sent ${n}`);
  return [...answers, await (await fetch(`${base}/after/${n}`)).text()];
}

const { base, received, stop } = await startServer(async (request, response) => {
  const body = (await request.toArray()).join('').replace(/-{2}\S+/g, '');
  if (request.url === '/moved') response.writeHead(307, { location: '/entries' }).end();
  else response.writeHead(201, { 'content-encoding': 'gzip', 'set-cookie': ['a=1', 'b=2'] }).end(gzipSync(body));
});
for (let n = 0; n < 3; n++) console.log(await send(base, n));
console.log(received.sort().join(' '), performance.getEntriesByType('mark').length);
stop();
