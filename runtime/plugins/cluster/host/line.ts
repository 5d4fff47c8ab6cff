import { BroadcastChannel, receiveMessageOnPort, threadId, type MessagePort } from 'node:worker_threads';
import { abandon } from '../../../effects/io/abandon.js';
import type { Board } from '../../../shared/board.js';
import type { Inquiry } from '../messages.js';
import { lineName, type SessionSetup, type ThreadInquiry, type ThreadReply } from './talk.js';

/** A thread's way to ask the master something, in the middle of synchronous code. */
export class Line {
  readonly #board: Board;
  readonly #thread: number;
  readonly #channel: BroadcastChannel;
  readonly #futexes: Int32Array;
  #inquiries = 0;

  constructor(board: Board, thread: number) {
    this.#board = board;
    this.#thread = thread;
    this.#channel = new BroadcastChannel(lineName(thread));
    this.#futexes = new Int32Array((board.setup as SessionSetup).futexes);
  }

  ask(inquiry: Inquiry): ThreadReply {
    const id = `${threadId}-${this.#inquiries++}`;
    const call = this.#board.workers[this.#thread].current.get() - 1;
    this.#channel.postMessage({ id, call, inquiry } satisfies ThreadInquiry);
    for (;;) {
      const seen = Atomics.load(this.#futexes, this.#thread);
      const reply = receiveMessageOnPort(this.#channel as unknown as MessagePort)?.message as
        ThreadReply | undefined;
      // Another reply was for the thread that this one replaces.
      if (reply?.id === id) return reply.refusal === undefined ? reply : abandon(reply.refusal);
      if (reply === undefined) Atomics.wait(this.#futexes, this.#thread, seen);
    }
  }
}
