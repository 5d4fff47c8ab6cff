import { once } from 'node:events';
import { type AddressInfo, connect, createServer } from 'node:net';
import type { HostAddress } from '../../runtime/plugins/cluster/host/addresses.js';
import { messageOf } from '../../runtime/plugins/cluster/problem.js';

const PROBE_MS = 5000;

const given = new Set<number>();

/** Never the same one twice, since the last may not be bound yet. */
export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  if (given.has(port)) return freePort();
  given.add(port);
  return port;
}

export async function probe(address: HostAddress): Promise<string | undefined> {
  const socket = connect({ ...address, timeout: PROBE_MS });
  socket.on('timeout', () => socket.destroy(new Error('no answer')));
  try {
    await once(socket, 'connect');
    return undefined;
  } catch (error) {
    return messageOf(error);
  } finally {
    socket.destroy();
  }
}
