import { writeSync } from 'node:fs';
import { Action, formatSettings, type Output } from './transcript.js';

/** As they were before the program ran. */
const pristine = { ...console };

const RETRY_MS = 1;

function writesItself(stream: NodeJS.WriteStream): boolean {
  return Reflect.get(stream, 'write') === Reflect.get(Reflect.getPrototypeOf(stream)!, 'write');
}

/** False if the program has put its own code, or other settings, in the way of this output. */
export function canReplayOutput({ actions, methods, settings }: Output): boolean {
  if (methods.some((name) => Reflect.get(console, name) !== Reflect.get(pristine, name))) return false;
  if (methods.length > 0 && settings !== formatSettings(methods)) return false;
  const uses = (...wanted: Action[]) => wanted.some((action) => actions.includes(action));
  if (uses(Action.consoleOut, Action.streamOut, Action.count) && !writesItself(process.stdout)) return false;
  return !uses(Action.consoleError, Action.streamError) || writesItself(process.stderr);
}

function writeAll(fd: 1 | 2, piece: string | Uint8Array): void {
  const bytes = typeof piece === 'string' ? Buffer.from(piece) : piece;
  for (let written = 0; written < bytes.length;) {
    try {
      written += writeSync(fd, bytes, written);
    } catch (error) {
      // A full pipe does not block once `process.stdout` has been used.
      if ((error as NodeJS.ErrnoException).code !== 'EAGAIN') throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RETRY_MS);
    }
  }
}

const replayers: Record<Action, (piece: string | Uint8Array) => unknown> = {
  [Action.consoleOut]: (lines) => pristine.log(lines),
  [Action.consoleError]: (lines) => pristine.error(lines),
  [Action.streamOut]: (piece) => process.stdout.write(piece),
  [Action.streamError]: (piece) => process.stderr.write(piece),
  [Action.descriptorOut]: (piece) => writeAll(1, piece),
  [Action.descriptorError]: (piece) => writeAll(2, piece),
  [Action.group]: () => pristine.group(),
  [Action.groupEnd]: () => pristine.groupEnd(),
  [Action.count]: (label) => pristine.count(label as string),
  [Action.countReset]: (label) => pristine.countReset(label as string),
  [Action.clear]: () => pristine.clear(),
};

let joinsLines = true;

/** Each piece is a write of its own, as it is in place, until the result is called. */
export function keepWritesApart(): () => void {
  joinsLines = false;
  return () => void (joinsLines = true);
}

/** Leaves out the first `printed` pieces. Lines that follow one another go in one write. */
export function replayOutput({ actions, data }: Output, printed = 0): void {
  for (let from = printed, to; from < actions.length; from = to) {
    const action = actions[from];
    to = from + 1;
    if (joinsLines && action <= Action.consoleError) while (actions[to] === action) to++;
    replayers[action](to === from + 1 ? data[from] : data.slice(from, to).join('\n'));
  }
}
