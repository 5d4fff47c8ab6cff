import { Vertex } from './scheduler.js';

/** A step that gives values: a call's result and assigned variables, or the parts of a derived value. */
export abstract class Producer extends Vertex {
  /** The number of the latest call that it has had to wait for, directly or through derived values. */
  after = -1;

  /** Only once it is done. */
  abstract valueAt(index: number): unknown;
}

class Settled extends Producer {
  override stage = 'done' as const;
  readonly #value: unknown;

  constructor(value: unknown) {
    super(-1);
    this.#value = value;
  }

  valueAt(): unknown {
    return this.#value;
  }
}

/** Thrown when the scout looks at something that `step` has yet to make, or never will. No `Error`: it is common. */
export class NotKnown {
  readonly step: Vertex;

  constructor(step: Vertex) {
    this.step = step;
  }
}

/** The scout's stand-in for a value. It can be stored and passed on; a look at it gives the value or throws. */
export class Future {
  #source: Producer;
  readonly #index: number;
  /** The logs of the call's stores follow the value in a list. */
  #hasLogs = false;

  constructor(source: Producer, index: number) {
    this.#source = source;
    this.#index = index;
  }

  static is(value: unknown): value is Future {
    return typeof value === 'object' && value !== null && #source in value;
  }

  /** The value if it is there, and otherwise the future that holds it up. */
  static peek(value: unknown): unknown {
    while (Future.is(value) && value.#source.stage === 'done') {
      const found = value.#source.valueAt(value.#index);
      value = value.#hasLogs && Array.isArray(found) ? found[0] : found;
    }
    return value;
  }

  /** From now on it keeps only its own value alive, and not all that its source gave. */
  static settle(future: Future, value: unknown): void {
    future.#source = new Settled(value);
  }

  static withoutLogs(future: Future): Future {
    future.#hasLogs = true;
    return future;
  }

  static sourceOf(future: Future): Producer {
    return future.#source;
  }

  static indexOf(future: Future): number {
    return future.#index;
  }
}

export function valueOf(value: unknown): unknown {
  const found = Future.peek(value);
  if (Future.is(found)) throw new NotKnown(Future.sourceOf(found));
  return found;
}

function forward(future: unknown, key: string | symbol): unknown {
  // `await` must pass a future through.
  if (key === 'then') return undefined;
  const value = valueOf(future);
  if (Object(value) !== value && (key === Symbol.toPrimitive || key === 'toJSON')) return () => value;
  const member = (value as Record<string | symbol, unknown>)[key];
  return typeof member === 'function' ? member.bind(value) : member;
}

Reflect.deleteProperty(Future.prototype, 'constructor');
Object.setPrototypeOf(
  Future.prototype,
  new Proxy(Object.create(null), {
    get: (_, key, future) => forward(future, key),
    set: (_, key, value, future) => Reflect.set(valueOf(future) as object, key, value),
  }),
);

class Lost extends Producer {
  override stage = 'failed' as const;

  valueAt(): unknown {
    return UNKNOWN;
  }
}

/** What the scout cannot learn at all. */
export const LOST = new Lost(-1);
export const UNKNOWN = new Future(LOST, 0);

/** What the main program could not hand over. */
export const OPAQUE = new Future(new Lost(-1), 0);
