import { Writable } from 'node:stream';
import { keepWritesApart } from '../effects/io/replay.js';
import { callSites } from './stack.js';

type RawWrite = (chunk: Uint8Array | string, encoding: BufferEncoding, done: () => void) => void;

/**
 * Sends each write to `write` at once, until the result is called. It lies beneath the stream's own `write`, which a
 * package may have bound earlier. A state of its own keeps writes out of the buffer of a pipe that is full.
 */
function divert(stream: Writable, write: RawWrite): () => void {
  const idle = new Writable({ decodeStrings: false, highWaterMark: Number.MAX_SAFE_INTEGER });
  const members = { _writableState: Reflect.get(idle, '_writableState') as unknown, _write: write };
  const owns = Object.keys(members).map(
    (key) => [key, Object.getOwnPropertyDescriptor(stream, key)] as const,
  );
  Object.assign(stream, members);
  return () => {
    for (const [key, own] of owns) {
      if (own) Object.defineProperty(stream, key, own);
      else Reflect.deleteProperty(stream, key);
    }
  };
}

/**
 * A call that has printed, and must then run in place after all, makes those writes again. This leaves them out.
 * A body that goes by the clock may make fewer, so it ends as soon as the stack shows that the body has.
 */
export class RepeatFilter {
  readonly #undo: (() => unknown)[];
  readonly #callers: readonly string[];
  #writes: number;

  /** `callers` are the places on the stack above the task. */
  constructor(writes: number, callers: readonly string[]) {
    this.#writes = writes;
    this.#callers = callers;
    this.#undo = [process.stdout, process.stderr].map((stream) => {
      const filter: RawWrite = (chunk, encoding, done) => {
        this.#endUnlessInBody(callSites(filter));
        done();
        if (this.isOver) Writable.prototype.write.call(stream, chunk, encoding);
        else if (--this.#writes === 0) this.#end();
      };
      return divert(stream, filter);
    });
    // Some of the writes may now come from inner calls that retire.
    this.#undo.push(keepWritesApart());
    queueMicrotask(() => this.#end());
  }

  get isOver(): boolean {
    return this.#undo.length === 0;
  }

  /** An inner call of the body has made so many writes, and must make them again too. */
  extend(writes: number): void {
    this.#writes += writes;
  }

  /** Another task has been called from these places. */
  noticeCall(callers: readonly string[]): void {
    this.#endUnlessInBody(callers);
  }

  #endUnlessInBody(stack: readonly string[]): void {
    const depth = stack.length - this.#callers.length;
    if (depth < 1 || this.#callers.some((site, index) => site !== stack[depth + index])) this.#end();
  }

  #end(): void {
    for (const restore of this.#undo.splice(0)) restore();
  }
}
