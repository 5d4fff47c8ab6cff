// Whether the main program has put anything in the way of requests that a worker would not have.
import { hasSubscribers } from 'node:diagnostics_channel';
import type { Agent } from 'node:http';
import { types } from 'node:util';
import { isLoaded } from './allow-list/loading.js';
import { DISPATCHERS } from './fetch-responses.js';

const CHANNELS =
  `net.client.socket net.server.socket udp.socket http.client.request.created http.client.request.start
  http.client.request.error http.client.response.finish http.server.request.start http.server.response.finish
  http2.client.stream.created http2.client.stream.start http2.client.stream.finish undici:request:create
  undici:request:bodySent undici:request:headers undici:request:trailers undici:request:error
  undici:client:sendHeaders undici:client:beforeConnect undici:client:connected undici:client:connectError`.split(
    /\s+/,
  );

const AGENT_OPTIONS = 'keepAlive scheduling timeout noDelay path proxyEnv defaultPort protocol'.split(' ');

let systemServers: string | undefined;

function hasOwnAgent(name: 'http' | 'https'): boolean {
  if (!isLoaded(name)) return false;
  const { Agent, globalAgent } = process.getBuiltinModule(name);
  const { options, maxSockets } = globalAgent as Agent & { options: Record<string, unknown> };
  return (
    Object.getPrototypeOf(globalAgent) !== Agent.prototype ||
    maxSockets !== Infinity ||
    options.timeout !== 5000 ||
    options.proxyEnv !== undefined ||
    Object.keys(options).some((option) => !AGENT_OPTIONS.includes(option)) ||
    Object.values(globalAgent).some((member) => typeof member === 'function')
  );
}

/** `fetch` keeps its dispatcher in a global, so that the package undici can replace it. */
function hasOwnDispatcher(): boolean {
  const dispatcher = DISPATCHERS.map((key) => Reflect.get(globalThis, key) as object | undefined).findLast(
    Boolean,
  );
  if (dispatcher === undefined) return false;
  const key = Object.getOwnPropertySymbols(dispatcher).find(({ description }) => description === 'options');
  if (types.isProxy(dispatcher) || dispatcher.constructor.name !== 'Agent' || key === undefined) return true;
  return Object.values(Reflect.get(dispatcher, key) as object).some(
    (option) => option !== undefined && option !== Infinity,
  );
}

function hasOwnServers(): boolean {
  if (!isLoaded('dns') && !isLoaded('dns/promises')) return false;
  const dns = process.getBuiltinModule('node:dns');
  systemServers ??= new dns.Resolver().getServers().join();
  return [dns, dns.promises].some((resolver) => resolver.getServers().join() !== systemServers);
}

function hasOwnTls(): boolean {
  if (!isLoaded('tls')) return false;
  const tls = process.getBuiltinModule('node:tls');
  const certificates = (kind: string): number =>
    (tls as { getCACertificates?(kind: string): string[] }).getCACertificates?.(kind).length ?? 0;
  return (
    tls.DEFAULT_MIN_VERSION !== 'TLSv1.2' ||
    tls.DEFAULT_MAX_VERSION !== 'TLSv1.3' ||
    tls.DEFAULT_ECDH_CURVE !== 'auto' ||
    tls.DEFAULT_CIPHERS !== process.getBuiltinModule('node:crypto').constants.defaultCipherList ||
    certificates('default') !== certificates('bundled') + certificates('extra')
  );
}

export function hasOwnNetworkSettings(): boolean {
  return (
    hasOwnAgent('http') ||
    hasOwnAgent('https') ||
    hasOwnDispatcher() ||
    hasOwnServers() ||
    hasOwnTls() ||
    CHANNELS.some(hasSubscribers)
  );
}
