// On the main thread: takes the progress line away before anything else reaches the terminal.
import { isatty } from 'node:tty';
import { listenTo, listenToFiles, listenToPrograms } from '../../../effects/files/hook.js';
import { statStream } from '../../../effects/io/terminal.js';
import { Screen } from './screen.js';

const NEWLINE = 10;

function endsLine(data: unknown): boolean | undefined {
  if (typeof data === 'string') return data === '' ? undefined : data.endsWith('\n');
  return data instanceof Uint8Array && data.at(-1) === NEWLINE;
}

function isTerminal(target: unknown): boolean {
  if (typeof target === 'string') return /^\/dev\/(stdout|stderr|tty)$/.test(target);
  return typeof target === 'number' && isatty(target);
}

function sharesTerminal(options: unknown): boolean {
  const { stdio } = Object(options) as { stdio?: unknown };
  return [stdio].flat().some((one) => one === 'inherit' || isTerminal((one as { fd?: unknown })?.fd ?? one));
}

/** Gives nothing where a line could not be kept apart from the program's output. */
export function guardScreen(): Screen | undefined {
  const output = statStream(1);
  // What goes down a pipe may reach the same terminal at any moment.
  if (process.env.TERM === 'dumb' || output.isFIFO() || output.isSocket()) return undefined;
  const screen = new Screen();
  for (const stream of isatty(1) ? [process.stdout, process.stderr] : [process.stderr]) {
    listenTo(stream, '_write', 'callback', ({ args: [chunk] }, write) =>
      screen.yieldTo(endsLine(chunk), write),
    );
    listenTo(stream, '_writev', 'callback', ({ args: [chunks] }, write) =>
      screen.yieldTo(endsLine((chunks as { chunk: unknown }[]).at(-1)?.chunk), write),
    );
  }
  listenToFiles(
    (name) => /^write(v|File)?$/.test(name),
    ({ form, args: [target, data, range, length] }, write) => {
      if (!isTerminal(target)) return write();
      const isWhole = typeof data === 'string' || (typeof range !== 'object' && length === undefined);
      if (form === 'sync') return screen.yieldTo(isWhole && endsLine(data), write);
      screen.giveUp();
      return write();
    },
  );
  listenToPrograms(({ args }, start) => {
    if (args.some(sharesTerminal)) screen.giveUp();
    return start();
  });
  process.on('exit', () => screen.giveUp());
  return screen;
}
