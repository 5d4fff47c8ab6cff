// Copied beside the generated programs that use the network. They share one server, on loopback.
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import { text } from 'node:stream/consumers';

/** By program, while it runs. */
const logs = new Map<string, string[]>();
const values = new Map<string, string>();
let origin: Promise<string> | undefined;

async function listen(): Promise<string> {
  // An idle connection is never closed, since that could race with its next request.
  const server = createServer({ keepAliveTimeout: 0 }, ({ method, url = '' }, response) => {
    const [, program, key, value] = url.split('/');
    const log = logs.get(program);
    if (log) log.push(`${method} ${key} ${value}`);
    else console.log('A request came after its program had ended:', method, url);
    if (method === 'PUT') values.set(program + key, value);
    response.end(method === 'GET' ? (values.get(program + key) ?? '0') : `${log?.length}`);
  });
  server.on('connection', (socket) => socket.unref());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${(server.unref().address() as AddressInfo).port}`;
}

/** Gives the program's own URL. Requests to `URL/KEY/VALUE` go in `log`, and are answered with a number. */
export async function startRecording(program: string, log: string[]): Promise<string> {
  logs.set(program, log);
  return `${await (origin ??= listen())}/${program}`;
}

export function stopRecording(program: string): void {
  logs.delete(program);
}

export function overHttp(method: string, url: string): Promise<string> {
  return new Promise((resolve, reject) => {
    request(url, { method }, (response) => resolve(text(response)))
      .on('error', reject)
      .end();
  });
}

export async function overSocket(method: string, url: string): Promise<string> {
  const { hostname, port, pathname } = new URL(url);
  const socket = connect(Number(port), hostname);
  socket.write(`${method} ${pathname} HTTP/1.0\r\n\r\n`);
  return (await text(socket)).split('\r\n\r\n')[1];
}
