import { callSites } from './stack.js';

type Write = typeof process.stdout.write;

/**
 * A call that has printed, and must then run in place after all, makes those writes again. This leaves them out.
 * A body that goes by the clock may make fewer, so it ends as soon as the stack shows that the body has.
 */
export class Echo {
  readonly #undo: (() => unknown)[];
  readonly #callers: readonly string[];

  /** `entry` is the function that the task's first line has called. */
  constructor(writes: number, entry: Function) {
    this.#callers = callSites(entry).slice(1);
    this.#undo = [process.stdout, process.stderr].map((stream) => {
      const own = Object.getOwnPropertyDescriptor(stream, 'write');
      const write = stream.write.bind(stream) as (...parameters: unknown[]) => boolean;
      const filter = (...parameters: unknown[]): boolean => {
        this.#endUnlessInBody(callSites(filter));
        if (this.isOver) return write(...parameters);
        if (--writes === 0) this.#end();
        const done = parameters.at(-1);
        if (typeof done === 'function') process.nextTick(done, null);
        return true;
      };
      stream.write = filter as Write;
      return () =>
        own ? Object.defineProperty(stream, 'write', own) : Reflect.deleteProperty(stream, 'write');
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
