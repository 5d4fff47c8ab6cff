// A preload may have patched the main thread before the runtime loaded. No code of the program's runs on the
// coordinator's thread, so that one is asked what the built-ins should be.
import { MessageChannel, receiveMessageOnPort, type MessagePort, type Worker } from 'node:worker_threads';
import { ORIGINAL } from '../files/hook.js';
import { isWatched, shapesOf } from './builtin-roots.js';
import type { BuiltInReference } from './builtins.js';
import { isNative, sourceText } from './contents.js';
import { Incomparable } from './inspector.js';
import { isObject, type ShapeKey, type Shape } from './shape.js';

const POLL_MS = 100;
const GETTER = 'get ';

/** For the signatures of the objects of some roots, or for that of the value which one getter gives. */
interface PristineQuestion {
  readonly roots: readonly string[];
  readonly member?: { readonly path: string; readonly key: string };
}

interface Request {
  readonly question: PristineQuestion;
  readonly port: MessagePort;
  readonly answered: Int32Array;
}

function signatureOf(value: unknown): string {
  if (typeof value !== 'function') return isObject(value) ? '{}' : String(value);
  const text = sourceText(Object.hasOwn(value, ORIGINAL) ? (Reflect.get(value, ORIGINAL) as object) : value);
  return isNative(text) ? text : `function of ${text.length}`;
}

/** Keys and signatures in turn, as one text. Nearly all are the same on both threads, which takes one comparison. */
function describe({ keys, descriptors }: Shape): string {
  let text = '';
  for (let index = 0; index < keys.length; index++) {
    const { value, get } = (descriptors[index] ?? {}) as { value?: unknown; get?: unknown };
    text += `${String(keys[index])}\0${get ? GETTER + signatureOf(get) : signatureOf(value)}\0`;
  }
  return text;
}

function parse(description: string): Map<string, string> {
  const parts = description.split('\0');
  return new Map(
    parts.flatMap((part, index): [string, string][] => (index % 2 ? [[parts[index - 1], part]] : [])),
  );
}

/** On the coordinator's thread. */
export function answerQuestions(main: MessagePort): void {
  const answer = ({ roots, member }: PristineQuestion): unknown => {
    const shapes = new Map(roots.flatMap(shapesOf));
    if (member) return signatureOf(Reflect.get(shapes.get(member.path)!.object, member.key));
    return new Map([...shapes].map(([path, shape]) => [path, describe(shape)]));
  };
  main.on('message', ({ question, port, answered }: Request) => {
    port.postMessage(answer(question));
    Atomics.store(answered, 0, 1);
    Atomics.notify(answered, 0);
  });
}

/** On the main thread. `coordinator` gives that thread, unless it has gone. */
export function asOnCoordinator(coordinator: () => Worker | undefined): BuiltInReference {
  const ask = (question: PristineQuestion): unknown => {
    const { port1, port2: port } = new MessageChannel();
    const answered = new Int32Array(new SharedArrayBuffer(4));
    coordinator()?.postMessage({ question, port, answered } satisfies Request, [port]);
    while (coordinator() && Atomics.wait(answered, 0, 0, POLL_MS) === 'timed-out');
    const received = receiveMessageOnPort(port1);
    port1.close();
    if (received === undefined) throw new Incomparable('could not be compared');
    return received.message;
  };

  function differences(path: string, original: string, shape: Shape): ShapeKey[] {
    const present = describe(shape);
    if (present === original) return [];
    const [was, now] = [parse(original), parse(present)];
    const isChanged = (key: ShapeKey): boolean => {
      const [old, latest] = [was.get(String(key)), now.get(String(key))!];
      if (old === undefined || old === latest || typeof key === 'symbol' || !isWatched(`${path}.${key}`))
        return old !== latest;
      // Node puts some values in the place of their getters as it makes them.
      if (old.startsWith(GETTER))
        return (
          latest.startsWith(GETTER) || ask({ roots: [path.split('.')[0]], member: { path, key } }) !== latest
        );
      return !latest.startsWith(GETTER) || signatureOf(Reflect.get(shape.object, key)) !== old;
    };
    return [...shape.keys.filter(isChanged), ...[...was.keys()].filter((key) => !now.has(key))];
  }

  return (roots) => {
    const originals = ask({ roots }) as Map<string, string>;
    return (path) =>
      originals.has(path) ? (shape) => differences(path, originals.get(path)!, shape) : undefined;
  };
}
