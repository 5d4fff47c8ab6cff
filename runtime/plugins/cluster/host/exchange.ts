import { BroadcastChannel } from 'node:worker_threads';
import type { Calls } from './calls.js';
import {
  lineName,
  type FromSession,
  type SessionSetup,
  type ThreadInquiry,
  type ThreadReply,
} from './talk.js';

const MOST_REMEMBERED = 4096;

/** Passes the threads' inquiries to the master, and wakes each with its reply. */
export class Exchange {
  readonly #calls: Calls;
  readonly #send: (message: FromSession) => void;
  readonly #waiting = new Map<string, (reply: ThreadReply) => void>();
  /** Variables, which every thread asks for. */
  readonly #remembered = new Map<string, ThreadReply>();

  constructor({ workers, futexes }: SessionSetup, calls: Calls, send: (message: FromSession) => void) {
    this.#calls = calls;
    this.#send = send;
    const words = new Int32Array(futexes);
    for (let thread = 0; thread < workers; thread++) {
      const line = new BroadcastChannel(lineName(thread));
      line.onmessage = (event) =>
        this.#inquire((event as { data: ThreadInquiry }).data, (reply) => {
          line.postMessage(reply);
          Atomics.add(words, thread, 1);
          Atomics.notify(words, thread);
        });
    }
  }

  reply(reply: ThreadReply): void {
    this.#waiting.get(reply.id)?.(reply);
    this.#waiting.delete(reply.id);
  }

  #inquire({ id, call, inquiry }: ThreadInquiry, answer: (reply: ThreadReply) => void): void {
    const key = inquiry.about === 'variable' ? `${inquiry.environment}=${inquiry.name ?? '='}` : undefined;
    const known = key && this.#remembered.get(key);
    if (known) return answer({ ...known, id });
    const attempt = inquiry.about === 'variable' ? 0 : this.#calls.attemptOf(call);
    if (attempt === undefined) return answer({ id, refusal: 'was stopped' });
    this.#waiting.set(id, (reply) => {
      if (this.#remembered.size === MOST_REMEMBERED) this.#remembered.clear();
      if (key && reply.variables) this.#remembered.set(key, reply);
      answer(reply);
    });
    this.#send({ kind: 'inquiry', attempt, id, inquiry });
  }
}
