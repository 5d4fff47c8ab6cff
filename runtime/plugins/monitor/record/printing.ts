// What calls print, of which the end is kept: that is where a program says why it failed.
import { listenTo, ORIGINAL } from '../../../effects/files/hook.js';
import { Action, type Output } from '../../../effects/io/transcript.js';

export const LONGEST_OUTPUT = 4000;

/** Gives `text` with the piece after it. It keeps a character too many, which shows that there was more. */
export function appendOutput(text: string, piece: string | Uint8Array): string {
  const end = piece.slice(-LONGEST_OUTPUT - 1);
  return (text + (typeof end === 'string' ? end : Buffer.from(end).toString())).slice(-LONGEST_OUTPUT - 1);
}

/** The end of what a worker has recorded. */
export function endOfOutput({ actions, data }: Output): string {
  let text = '';
  for (let i = data.length - 1; i >= 0 && text.length <= LONGEST_OUTPUT; i--)
    text = appendOutput('', data[i]) + (actions[i] <= Action.consoleError ? '\n' : '') + text;
  return text;
}

/** Hears of each write to `process.stdout` and `process.stderr`. To open them would make a pipe stop blocking, so that is left to the program. */
export function listenToOutput(hear: (piece: string | Uint8Array) => void): void {
  for (const name of ['stdout', 'stderr']) {
    const property = Object.getOwnPropertyDescriptor(process, name)!;
    const original = Reflect.get(property, 'get') as (() => object) | undefined;
    if (original === undefined) continue;
    let stream: object | undefined;
    const get = (): object => {
      if (stream) return stream;
      stream = original.call(process);
      // A full pipe delays `_write`, and a `write` of the stream's own would be taken for the program's.
      const between = Object.create(Reflect.getPrototypeOf(stream)) as object;
      listenTo(between, 'write', 'callback', ({ args: [piece] }, write) => {
        if (typeof piece === 'string' || piece instanceof Uint8Array) hear(piece);
        return write();
      });
      Reflect.setPrototypeOf(stream, between);
      return stream;
    };
    Object.defineProperties(get, { name: { value: original.name }, [ORIGINAL]: { value: original } });
    Object.defineProperty(process, name, { ...property, get });
  }
}

/** Whether a function of this name is running, or awaits one that is. */
export function isOnStack(name: string): boolean {
  const { stackTraceLimit, prepareStackTrace } = Error as {
    stackTraceLimit: number;
    prepareStackTrace: unknown;
  };
  const find = (_: Error, sites: NodeJS.CallSite[]): boolean =>
    sites.some((site) => site.getFunctionName() === name);
  Object.assign(Error, { stackTraceLimit: 100, prepareStackTrace: find });
  const isFound: unknown = new Error().stack;
  Object.assign(Error, { stackTraceLimit, prepareStackTrace });
  return isFound === true;
}
