// Each call gives up on its worker with requests behind it, of which some are still under way. None is sent again.
import { once } from 'node:events';
import { request, type IncomingMessage } from 'node:http';
import { startServer } from '../lib/server.js';

async function post(url: string, body: string): Promise<IncomingMessage> {
  const sent = request(url, { method: 'POST' });
  sent.write(body);
  sent.end('!');
  return (await once(sent, 'response'))[0];
}

async function textOf(response: IncomingMessage): Promise<string> {
  return `${response.statusCode} ${(await response.toArray()).join('').slice(0, 20)}`;
}

/** @task @unordered */
async function inTurns(base: string, n: number): Promise<string[]> {
  const answers = [await textOf(await post(`${base}/same`, 'a')), await textOf(await post(`${base}/same`, 'b'))];
  const large = await post(`${base}/large${n}`, 'c');
  performance.mark('sent');
  return [...answers, await textOf(large), await textOf(await post(`${base}/same`, 'd'))];
}

/** @task @unordered */
async function together(base: string, n: number): Promise<unknown[]> {
  const slow = Promise.all([post(`${base}/slow${n}`, 'e').then(textOf), fetch(`${base}/slow-fetch${n}`)]);
  const large = await fetch(`${base}/large-fetch${n}`);
  performance.mark('sent');
  const [text, { status }] = await slow;
  return [text, status, (await large.text()).length];
}

const { base, received, stop } = await startServer(async (request, response) => {
  const body = (await request.toArray()).join('');
  const delayMs = request.url!.startsWith('/slow') ? 300 : 0;
  setTimeout(() => response.end(request.url!.startsWith('/large') ? body.padEnd(3e6, '.') : body), delayMs);
});
for (let n = 0; n < 2; n++) console.log(await inTurns(base, n));
for (let n = 0; n < 2; n++) console.log(await together(base, n));
console.log(received.sort().join(' '));
stop();
