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
/** With any port, since a tunnel may begin at another. */
const LOOPBACK = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;

/** `reply` writes the head of an answer, with this media type. */
export type Route = (
  reply: (type: string, status?: number) => ServerResponse,
  request: IncomingMessage,
) => void;

/** A browser names the page that asks, unless that only reads. */
function isFromOwnPage({ method, headers: { host = '', origin } }: IncomingMessage): boolean {
  return LOOPBACK.test(host) && (origin === undefined ? method === 'GET' : origin === `http://${host}`);
}

/** Gives the page's address. The routes are by path. */
export async function serveLocally(routes: ReadonlyMap<string, Route>, port = 0): Promise<string> {
  const secret = Buffer.from(randomBytes(16).toString('hex'));
  const server = createServer((request, response) => {
    const [path, query] = request.url!.split('?');
    const token = Buffer.from(new URLSearchParams(query).get('token') ?? '');
    const reply = (type: string, status = 200): ServerResponse =>
      response.writeHead(status, { ...HEADERS, 'Content-Type': `${type}; charset=utf-8` });
    const route = routes.get(path);
    if (token.length !== secret.length || !timingSafeEqual(token, secret) || !isFromOwnPage(request))
      reply('text/plain', 403).end('Open the address that superscalar printed, with its token.\n');
    else if (route) route(reply, request);
    else reply('text/plain', 404).end('There is no such page.\n');
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/?token=${secret.toString()}`;
}
