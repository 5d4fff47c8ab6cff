import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';

/** A loopback server that lists the paths of its requests. */
export async function startServer(answer: RequestListener = (request, response) => response.end(request.url)) {
  const received: string[] = [];
  const server = createServer((request, response) => {
    received.push(request.url!);
    answer(request, response);
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  const base = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { base, received, stop: () => server.close().closeAllConnections() };
}
