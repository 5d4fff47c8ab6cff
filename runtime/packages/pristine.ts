// A preload may have patched the main thread before the runtime loaded. No code of the program's runs on the
// coordinator's thread, so that one is asked what the built-ins should be.
import { MessageChannel, receiveMessageOnPort, type MessagePort, type Worker } from 'node:worker_threads';
import { GLOBAL, survey, type Originals, type Reference } from './builtins.js';
import { isNative, sourceText } from './contents.js';
import { Incomparable } from './inspector.js';
import { isObject } from './shape.js';

/** Under this key, a function that the runtime has put in the place of a built-in holds that built-in. */
export const ORIGINAL = Symbol.for('superscalar.original');

const POLL_MS = 100;

interface Question {
  readonly roots: readonly string[];
  /** A global to be made, if Node makes it on first use. */
  readonly lazy?: string | undefined;
  readonly port: MessagePort;
  readonly answered: Int32Array;
}

function signatureOf({ value, get }: PropertyDescriptor): unknown {
  const member: unknown = get ?? value;
  if (typeof member === 'symbol') return member.toString();
  if (typeof member !== 'function') return isObject(member) ? '{}' : member;
  const text = sourceText((Reflect.getOwnPropertyDescriptor(member, ORIGINAL)?.value as object) ?? member);
  return isNative(text) ? text : `function of ${text.length}`;
}

/** On the coordinator's thread. */
export function answerQuestions(main: MessagePort): void {
  const globals = survey([GLOBAL], signatureOf);
  main.on('message', ({ roots, lazy, port, answered }: Question) => {
    const originals = survey(
      roots.filter((root) => root !== GLOBAL),
      signatureOf,
    );
    if (roots.includes(GLOBAL)) originals.set(GLOBAL, globals.get(GLOBAL)!);
    port.postMessage(lazy === undefined ? originals : signatureOf({ value: Reflect.get(globalThis, lazy) }));
    Atomics.store(answered, 0, 1);
    Atomics.notify(answered, 0);
  });
}

/** On the main thread. `coordinator` gives the thread, unless it has gone. */
export function pristineReference(coordinator: () => Worker | undefined): Reference {
  const ask = (roots: readonly string[], lazy?: string): unknown => {
    const { port1, port2: port } = new MessageChannel();
    const answered = new Int32Array(new SharedArrayBuffer(4));
    coordinator()?.postMessage({ roots, lazy, port, answered } satisfies Question, [port]);
    while (coordinator() && Atomics.wait(answered, 0, 0, POLL_MS) === 'timed-out');
    const received = receiveMessageOnPort(port1);
    port1.close();
    if (received === undefined) throw new Incomparable('could not be compared');
    return received.message;
  };
  const made = new Map<string, unknown>();
  return {
    signatureOf,
    originalsOf: (roots) => ask(roots) as Originals,
    isAsMade(name, descriptor) {
      if (!made.has(name)) made.set(name, ask([], name));
      return made.get(name) === signatureOf(descriptor);
    },
  };
}
