import { inspect } from 'node:util';
import {
  applyOutcome,
  decodeInput,
  encodeInput,
  encodeOutcome,
  type Decoded,
  type EncodeOptions,
} from '../../../../runtime/values/codec/index.js';
import type { PrivateFields, ProgramClass, Realm } from '../../../../runtime/values/realm.js';

export class Point {
  x = 1;
  y = 2.5;
  set trap(_: unknown) {
    throw new Error('a setter ran');
  }
}

export class Account {
  #balance: unknown = 0;
  #history: unknown = [];

  static readonly privates: PrivateFields = {
    names: ['#balance', '#history'],
    read: (instance) => [(instance as Account).#balance, (instance as Account).#history],
    write: (instance, values) =>
      void ([(instance as Account).#balance, (instance as Account).#history] = values),
  };
}

export class Savings extends Account {}
export class Failure extends Error {}
export class Stack extends Array<unknown> {}
export class Registry extends Map<unknown, unknown> {}

const classes: ProgramClass[] = [Point, Account, Savings, Failure, Stack, Registry].map((type, id) => ({
  id,
  prototype: type.prototype,
  privates: type === Account ? Account.privates : undefined,
}));

export const realm: Realm = {
  classOf: (prototype) => classes.find((known) => known.prototype === prototype),
  classById: (id) => classes[id],
  blank: ({ prototype }) => Object.setPrototypeOf(new Account(), prototype) as object,
};

export const show = (value: unknown) =>
  inspect(value, { showHidden: true, depth: null, maxArrayLength: null });

export function hex(roots: unknown[], options?: EncodeOptions): string {
  return Buffer.from(encodeInput(roots, realm, options).bytes).toString('hex');
}

/** What a worker would be given. Spans that need no buffer of their own lie inside shared memory. */
export function copy(roots: unknown[], options?: EncodeOptions): Decoded {
  const { bytes, spans } = encodeInput(roots, realm, options);
  return decodeInput(bytes, realm, {
    watch: true,
    opaque: () => 'opaque',
    memoryFor(index, length, whole) {
      const memory = whole
        ? new Uint8Array(length)
        : new Uint8Array(new SharedArrayBuffer(length + 24), 16, length);
      memory.set(new Uint8Array(spans[index].buffer, spans[index].start, length));
      return memory;
    },
  });
}

/** Runs the task on a copy of its argument, and applies the outcome to the original. */
export function callOnCopy<T, R>(argument: T, task: (argument: T) => R, options?: EncodeOptions): R {
  const input = copy([argument], options);
  const outcome = encodeOutcome([task(input.roots[0] as T)], input, realm).slice();
  return applyOutcome(outcome, encodeInput([argument], realm, options), realm)[0] as R;
}
