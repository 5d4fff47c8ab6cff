import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { pipeline } from 'node:stream/promises';
import { messageOf } from '../problem.js';
import type { Depot } from '../roster.js';
import { sharedSecret, signature, TLS } from './credentials.js';
import type { Reference } from './reference.js';
import { checked, type Chunks } from './streams.js';

const PROBE_MS = 4000;
const SILENCE_MS = 8000;
const SOCKETS = 6;
/** How long a depot that could not be reached is not tried again. */
const SHUNNED_MS = 30_000;

/** The way to one worker's cache. */
export class DepotClient {
  readonly #depot: Depot;
  readonly #agent: http.Agent;
  #address: Promise<string> | undefined;

  constructor(depot: Depot) {
    this.#depot = depot;
    const options = { keepAlive: true, maxSockets: SOCKETS };
    const pskCallback = (): { psk: Buffer; identity: string } => ({
      psk: sharedSecret(depot.key),
      identity: 'peer',
    });
    this.#agent = depot.encrypts
      ? new https.Agent({ ...options, ...TLS, pskCallback, checkServerIdentity: () => undefined })
      : new http.Agent(options);
  }

  /** The first of its addresses that answers. */
  reach(): Promise<string> {
    const { addresses } = this.#depot;
    const probe = async (address: string): Promise<string> => {
      (await this.#request(address, 'GET', '/', AbortSignal.timeout(PROBE_MS))).resume();
      return address;
    };
    return (this.#address ??= Promise.any(addresses.map(probe)).catch((error: unknown) => {
      setTimeout(() => (this.#address = undefined), SHUNNED_MS).unref();
      throw new Error(`its cache cannot be reached at ${addresses.join(' or ')} (${messageOf(error)})`);
    }));
  }

  async *get(reference: Reference, signal?: AbortSignal): Chunks {
    yield* checked(await this.#request(await this.reach(), 'GET', `/${reference.digest}`, signal), reference);
  }

  async put({ digest }: Reference, chunks: Chunks, signal?: AbortSignal): Promise<void> {
    (await this.#request(await this.reach(), 'PUT', `/${digest}`, signal, chunks)).resume();
  }

  close(): void {
    this.#agent.destroy();
  }

  async #request(
    address: string,
    method: string,
    path: string,
    signal?: AbortSignal,
    body?: Chunks,
  ): Promise<IncomingMessage> {
    const { key, encrypts } = this.#depot;
    const request = (encrypts ? https : http).request(`http${encrypts ? 's' : ''}://${address}${path}`, {
      method,
      signal,
      agent: this.#agent,
      timeout: SILENCE_MS,
      headers: { authorization: signature(key, method, path) },
    });
    request.on('timeout', () => request.destroy(new Error('it fell silent'))).on('error', () => {});
    const answered = once(request, 'response') as Promise<[IncomingMessage]>;
    const [[response]] = await Promise.all([answered, body ? pipeline(body, request) : request.end()]);
    if (response.statusCode === 200) return response;
    response.resume();
    throw new Error(`it answered ${response.statusCode}`);
  }
}
