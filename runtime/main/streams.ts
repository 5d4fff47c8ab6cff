// A `for await` over a stream. Nothing is read early: the scout is shown what the stream already holds for the loop.
import { EventEmitter } from 'node:events';
import { types } from 'node:util';
import type { Upcoming } from '../shared/progress.js';

const MOST_SHOWN = 1024;
/** A loop that is this far behind has most likely been left. */
const LONGEST_BACKLOG = 1 << 17;

/** The lines that a readline interface has given to its iterator, whose own queue cannot be seen. */
class LineLog {
  readonly #rounds: () => number;
  #lines: unknown[] = [];
  #dropped = 0;

  constructor(rounds: () => number) {
    this.#rounds = rounds;
  }

  /** Gives false if the log is of no more use. */
  add(line: unknown): boolean {
    const read = this.#rounds() - this.#dropped;
    if (2 * read > this.#lines.length) {
      this.#lines = this.#lines.slice(read);
      this.#dropped += read;
    }
    return this.#lines.push(line) < LONGEST_BACKLOG;
  }

  unread(): unknown[] {
    const start = this.#rounds() - this.#dropped;
    return this.#lines.slice(start, start + MOST_SHOWN);
  }
}

const logs = new WeakMap<object, LineLog>();

function isEmitter(source: unknown): source is EventEmitter {
  return !types.isProxy(source) && source instanceof EventEmitter;
}

/** A listener would be counted, and announced. So the lines are noted on their way to the listeners that there are. */
function tap(lines: EventEmitter, log: LineLog): void {
  function emit(this: EventEmitter, ...given: [string, ...unknown[]]): boolean {
    const [event, line] = given;
    const isOver = event === 'close' || (event === 'line' && this === lines && !log.add(line));
    if (isOver && Reflect.get(lines, 'emit') === emit) Reflect.deleteProperty(lines, 'emit');
    return (Reflect.getPrototypeOf(lines) as EventEmitter).emit.apply(this, given);
  }
  // An assignment must make an ordinary property, as it would have.
  const set = (value: unknown): boolean =>
    Reflect.defineProperty(lines, 'emit', { value, writable: true, enumerable: true, configurable: true });
  Reflect.defineProperty(lines, 'emit', { get: () => emit, set, configurable: true });
}

/** A loop is about to iterate over `source`. `rounds` counts those that it has begun. */
export function followStream<Source>(source: Source, rounds: () => number): Source {
  if (!isEmitter(source) || '_readableState' in source) return source;
  // The class of `readline` and that of `readline/promises` have one base.
  const base: object = Object.getPrototypeOf(process.getBuiltinModule('node:readline').Interface.prototype);
  logs.delete(source);
  if (!Object.prototype.isPrototypeOf.call(base, source) || Object.hasOwn(source, 'emit')) return source;
  // An iterator that was made earlier may hold lines that were never seen here.
  if (source.listenerCount('line') > 0 && Reflect.ownKeys(source).some(holdsIterator, source)) return source;
  const log = new LineLog(rounds);
  logs.set(source, log);
  tap(source, log);
  return source;
}

function holdsIterator(this: object, key: string | symbol): boolean {
  return String(key) === 'Symbol(line object stream)' && Reflect.get(this, key) !== undefined;
}

/** A stream of bytes gives all that it holds as one chunk, so only one of objects has more than the loop has seen. */
function heldBy(stream: EventEmitter): unknown[] {
  const state = Reflect.get(stream, '_readableState') as
    { objectMode?: boolean; buffer?: Iterable<unknown>; bufferIndex?: number } | undefined;
  if (!state?.objectMode || !state.buffer?.[Symbol.iterator]) return [];
  const start = state.bufferIndex ?? 0;
  return (Array.isArray(state.buffer) ? state.buffer : [...state.buffer]).slice(start, start + MOST_SHOWN);
}

/** What the scout is sent for the source of a `for await`. */
export function upcoming(source: unknown): unknown {
  if (!isEmitter(source)) return source;
  return { $ss_upcoming: logs.get(source)?.unread() ?? heldBy(source) } satisfies Upcoming;
}
