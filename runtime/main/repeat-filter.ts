import { Writable } from 'node:stream';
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

  /** `entry` is the function that the task's first line has called. */
  constructor(writes: number, entry: Function) {
    this.#callers = callSites(entry).slice(1);
    this.#undo = [process.stdout, process.stderr].map((stream) => {
      const filter: RawWrite = (chunk, encoding, done) => {
        this.#endUnlessInBody(callSites(filter));
        done();
        if (this.isOver) Writable.prototype.write.call(stream, chunk, encoding);
        else if (--writes === 0) this.#end();
      };
      return divert(stream, filter);
    });
    queueMicrotask(() => this.#end());
  }

  get isOver(): boolean {
    return this.#undo.length === 0;
  }

  /** Another task has called `entry`. */
  noticeCall(entry: Function): void {
    this.#endUnlessInBody(callSites(entry).slice(1));
  }

  #endUnlessInBody(stack: readonly string[]): void {
    const depth = stack.length - this.#callers.length;
    if (depth < 1 || this.#callers.some((site, index) => site !== stack[depth + index])) this.#end();
  }

  #end(): void {
    for (const restore of this.#undo.splice(0)) restore();
  }
}
