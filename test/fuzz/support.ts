// Copied beside the generated programs, which import it.

export interface Box {
  n: number;
  items: number[];
  next?: Box;
}

export class Failure extends Error {
  constructor(readonly detail: number) {
    super(`failure ${detail}`);
  }
}

export function mix(a: number, b: number): number {
  return ((a % 1009) * 31 + (b % 1009) * 17 + 7) % 1009;
}

export function digest(text: string): number {
  let value = 0;
  for (let i = 0; i < text.length; i++) value = mix(value, text.charCodeAt(i));
  return value;
}

const delaySeed = Number(process.env.FUZZ_DELAYS ?? 0);

/** Holds up one call in four for up to 2 ms. Each `FUZZ_DELAYS` gives another order of completion. */
export function delay(key: number): void {
  const draw = mix(key * delaySeed, delaySeed);
  if (delaySeed > 0 && draw % 4 === 0)
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, draw / 500);
}

export function describe(error: unknown): string {
  if (error instanceof Failure) return `Failure ${error.detail} ${error.message}`;
  return error instanceof Error
    ? `${error.name} ${error.message} ${JSON.stringify(error)}`
    : JSON.stringify(error);
}

export function makeTickets(): () => number {
  let last = 0;
  return () => (last = mix(last, 1));
}

export function* upTo(count: number): Generator<number> {
  for (let i = 0; i < count; i++) yield i;
}

// oxlint-disable-next-line typescript/no-explicit-any -- Generated code must get nothing from types.
type Any = any;

export class Holder {
  #hidden: Any;

  constructor(readonly value: Any) {
    this.#hidden = value;
  }

  unwrap(): Any {
    return this.#hidden;
  }

  add(change: (value: Any) => unknown): void {
    change(this.#hidden);
  }
}

export class Wrapper extends Holder {
  get inner(): Any {
    return super.unwrap();
  }
}

export function thrown(value: Any): Any {
  try {
    throw value;
  } catch (error) {
    return error;
  }
}

const computed = 'reveal';

export class Secretive {
  constructor(private readonly value: Any) {}

  get #hidden(): Any {
    return this.value;
  }

  peek(): Any {
    return this.#hidden;
  }

  [computed](): Any {
    return this.value;
  }
}

export class Showcase {
  constructor(public value: Any) {}

  get shown(): Any {
    return this.value;
  }
}

export class Shifty {
  constructor(readonly list: Any) {}

  get next(): Any {
    return this.list.reverse?.();
  }
}
