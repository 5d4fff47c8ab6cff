// A server for one page, on loopback and behind a token. It knows nothing of runs.
import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';

const HEADERS = {
  'Cache-Control': 'no-store',
  'Referrer-Policy': 'no-referrer',
  'X-Content-Type-Options': 'nosniff',
};

/** `reply` writes the head of a good answer, with this media type. */
export type Route = (reply: (type: string) => ServerResponse, request: IncomingMessage) => void;

/** Gives the page's address. The routes are by path. */
export async function serveLocally(routes: ReadonlyMap<string, Route>): Promise<string> {
  const secret = Buffer.from(randomBytes(16).toString('hex'));
  const server = createServer((request, response) => {
    const [path, query] = request.url!.split('?');
    const token = Buffer.from(new URLSearchParams(query).get('token') ?? '');
    const reply = (type: string, status = 200): ServerResponse =>
      response.writeHead(status, { ...HEADERS, 'Content-Type': `${type}; charset=utf-8` });
    const route = routes.get(path);
    if (token.length !== secret.length || !timingSafeEqual(token, secret))
      reply('text/plain', 403).end('Open the address that superscalar printed, with its token.\n');
    else if (route) route(reply, request);
    else reply('text/plain', 404).end('There is no such page.\n');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/?token=${secret.toString()}`;
}
