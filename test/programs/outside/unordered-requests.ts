// With the tag, requests overlap. Each is still sent once, since nothing throws or runs again.
// overlap: 2
import { createServer } from 'node:http';

let requests = 0;
const server = createServer((request, response) => {
  requests++;
  setTimeout(() => response.end(request.url!.toUpperCase()), 300);
});
await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
const base = `http://127.0.0.1:${(server.address() as { port: number }).port}`;

/** @task @unordered */
async function translate(word: string): Promise<string> {
  const response = await fetch(`${base}/${word}`, { method: 'POST' });
  return response.text();
}

for (const word of 'one two three four five six seven eight nine ten eleven twelve'.split(' '))
  console.log(await translate(word));
console.log(requests);
server.closeAllConnections();
server.close();
