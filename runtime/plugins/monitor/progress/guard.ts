// On the main thread: takes the progress line away before anything else reaches the terminal.
import childProcess from 'node:child_process';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { isatty } from 'node:tty';
import { statStream } from '../../../effects/io/terminal.js';
import { ORIGINAL } from '../../../effects/packages/pristine.js';
import { Screen } from './screen.js';

const NEWLINE = 10;

type Around = (args: unknown[], proceed: () => unknown) => unknown;

/** A proxy keeps the function's name, its length and its promisified form. */
function surround(owner: object, names: readonly string[], around: Around): void {
  for (const name of names) {
    const apply = (method: () => unknown, self: unknown, args: unknown[]): unknown =>
      around(args, () => Reflect.apply(method, self, args));
    const method = Reflect.get(owner, name) as () => unknown;
    // The mark shows through the proxy, and keeps it from being taken for a patch of the program's.
    if (!Object.hasOwn(method, ORIGINAL)) Object.defineProperty(method, ORIGINAL, { value: method });
    const value = new Proxy(method, { apply });
    const enumerable = Object.keys(owner).includes(name);
    Object.defineProperty(owner, name, { value, enumerable, writable: true, configurable: true });
  }
}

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
  const givingUp =
    (test: (args: unknown[]) => boolean): Around =>
    (args, proceed) => {
      if (test(args)) screen.giveUp();
      return proceed();
    };

  for (const stream of isatty(1) ? [process.stdout, process.stderr] : [process.stderr]) {
    surround(stream, ['_write'], ([chunk], write) => screen.yieldTo(endsLine(chunk), write));
    surround(stream, ['_writev'], ([chunks], write) =>
      screen.yieldTo(endsLine((chunks as { chunk: unknown }[]).at(-1)?.chunk), write),
    );
  }
  surround(fs, ['writeSync', 'writeFileSync', 'writevSync'], ([target, data, range, length], write) => {
    const isWhole = typeof data === 'string' || (typeof range !== 'object' && length === undefined);
    return isTerminal(target) ? screen.yieldTo(isWhole && endsLine(data), write) : write();
  });
  surround(
    fs,
    ['write', 'writev'],
    givingUp(([target]) => isTerminal(target)),
  );
  const startsProgram = givingUp((args) => args.some(sharesTerminal));
  surround(childProcess, ['spawnSync', 'execSync', 'execFileSync'], startsProgram);
  surround(childProcess.ChildProcess.prototype, ['spawn'], startsProgram);
  syncBuiltinESMExports();
  process.on('exit', () => screen.giveUp());
  return screen;
}
