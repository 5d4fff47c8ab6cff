// Ordinary ways to end a request, none of which is a reason to send it again.
// overlap: 2
import { get } from 'node:http';
import { startServer } from '../lib/server.js';

/** @task @unordered */
async function withDeadline(url: string): Promise<string> {
  const deadline = new Promise<never>((_, reject) => setTimeout(() => reject(new Error('late')), 4000));
  return (await Promise.race([fetch(url), deadline])).text();
}

/** @task @unordered */
async function statusOf(url: string): Promise<number> {
  return (await fetch(url)).status;
}

/** @task @unordered */
async function dropped(url: string): Promise<number> {
  const response = await fetch(url);
  await response.body!.cancel();
  await (await fetch(`${url}/next`, { method: 'HEAD' })).text();
  return response.status;
}

/** @task @unordered */
async function throughAgent(url: string): Promise<number> {
  return await new Promise((resolve) =>
    get(url, (response) => response.resume().on('end', () => resolve(response.statusCode!))),
  );
}

/** @task @unordered */
async function whole(url: string): Promise<Response> {
  const response = await fetch(url);
  return response;
}

const { base, received, stop } = await startServer((request, response) =>
  response.end(request.url!.startsWith('/large') ? Buffer.alloc(8 << 20) : request.url),
);
for (let n = 0; n < 6; n++) console.log(await withDeadline(`${base}/deadline${n}`));
for (let n = 0; n < 6; n++) console.log(await statusOf(`${base}/large${n}`));
for (let n = 0; n < 3; n++) console.log(await dropped(`${base}/large-dropped${n}`));
for (let n = 0; n < 6; n++) console.log(await throughAgent(`${base}/agent${n}`));
for (let n = 0; n < 3; n++) console.log(await (await whole(`${base}/whole${n}`)).text());
console.log(received.sort().join(' '));
stop();
