import { Console } from 'node:console';
import { syncBuiltinESMExports } from 'node:module';
import { Writable } from 'node:stream';
import { abandon, markAbandoned } from './abandon.js';
import { admitOutput, isInTask } from './leftovers.js';
import { imitateScreen, type ScreenSize, type Terminal } from './terminal.js';
import { Action, formatSettings, SHOWS_VALUES, type Output } from './transcript.js';

const MOST_OUTPUT = 64 * 1024 * 1024;
/** About what it takes to keep a piece, however short. */
const PIECE_OVERHEAD = 32;

const FORMATTING_METHODS = [
  'log',
  'info',
  'debug',
  'warn',
  'error',
  'dir',
  'dirxml',
  'table',
  'assert',
] as const;

let output: Output | undefined;
let size = 0;
let hasWarned = false;
let listener: ((output: Output) => void) | undefined;

function currentOutput(): Output {
  return (output ??= { actions: [], data: [], methods: [], settings: '' });
}

function record(action: Action, piece: string | Uint8Array): void {
  if (!admitOutput()) return;
  size += piece.length + PIECE_OVERHEAD;
  if (size > MOST_OUTPUT) abandon('prints more than 64 MB');
  const recorded = currentOutput();
  recorded.actions.push(action);
  recorded.data.push(typeof piece === 'string' ? piece : new Uint8Array(piece));
  listener?.(recorded);
}

/** The listener hears of each piece, until the output is next taken. */
export function onOutput(next: (output: Output) => void): void {
  listener = next;
}

function noteMethod(name: string): void {
  if (!admitOutput()) return;
  const { methods } = currentOutput();
  if (!methods.includes(name)) methods.push(name);
}

/** Records bytes that bypass the streams: `fs.writeSync(1)`, or a child process that inherits them. */
export function captureWrite(fd: 1 | 2, data: Uint8Array | string): void {
  record(fd === 1 ? Action.descriptorOut : Action.descriptorError, data);
}

/** What `takeOutput` would give, while it still grows. */
export function peekOutput(): Output | undefined {
  return output;
}

/** What was printed since the last time that this was asked. */
export function takeOutput(): Output | undefined {
  const taken = output;
  output = listener = undefined;
  size = 0;
  if (taken && taken.methods.length > 0) taken.settings = formatSettings(taken.methods);
  return taken;
}

/** Whether a task has emitted a warning since the last time that this was asked. */
export function takeWarning(): boolean {
  const taken = hasWarned;
  hasWarned = false;
  return taken;
}

type WriteCallback = (error: null) => void;

class CapturedStream extends Writable {
  readonly fd: 1 | 2;
  readonly _isStdio = true;

  constructor(fd: 1 | 2, screen: ScreenSize | undefined) {
    super();
    this.fd = fd;
    imitateScreen(this, screen);
    // Node's flow control for a thread's own stream finds its methods through `process`.
    const own = fd === 1 ? process.stdout : process.stderr;
    for (const key of Object.getOwnPropertySymbols(Object.getPrototypeOf(own))) {
      Reflect.set(this, key, (Reflect.get(own, key) as () => void).bind(own));
    }
  }

  // `Writable` would schedule a tick after each write, which would count as work left behind.
  override write(
    chunk: unknown,
    encoding?: BufferEncoding | WriteCallback,
    callback?: WriteCallback,
  ): boolean {
    if (typeof chunk !== 'string' && !(chunk instanceof Uint8Array))
      abandon('writes what is neither text nor bytes');
    const piece =
      typeof chunk === 'string' && typeof encoding === 'string' ? Buffer.from(chunk, encoding) : chunk;
    record(this.fd === 1 ? Action.streamOut : Action.streamError, piece);
    const done = typeof encoding === 'function' ? encoding : callback;
    if (typeof done === 'function') process.nextTick(done, null);
    return true;
  }

  override end(): never {
    abandon('closes a standard stream');
  }

  override destroy(): never {
    abandon('closes a standard stream');
  }

  override cork(): never {
    abandon('corks a standard stream');
  }

  override setDefaultEncoding(): never {
    abandon('changes the encoding of a standard stream');
  }
}

function lineSink(action: Action, screen: ScreenSize | undefined): Writable {
  const sink = { write: (line: string) => record(action, line.slice(0, -1)) };
  imitateScreen(sink, screen);
  return sink as unknown as Writable;
}

function captureConsole(terminal: Terminal): void {
  const formatter = new Console({
    stdout: lineSink(Action.consoleOut, terminal.stdout),
    stderr: lineSink(Action.consoleError, terminal.stderr),
    ignoreErrors: false,
  });
  const define = (name: keyof Console, body: (...values: unknown[]) => void) => {
    const method = (...values: unknown[]) => {
      noteMethod(name);
      if (name === 'dir' || values.some((value) => typeof value !== 'string'))
        noteMethod(SHOWS_VALUES[name === 'warn' || name === 'error' ? 'stderr' : 'stdout']);
      body(...values);
    };
    // Also on the formatter, whose methods call one another.
    for (const target of [formatter, console]) Reflect.set(target, name, method);
  };
  for (const name of FORMATTING_METHODS) define(name, Reflect.get(formatter, name) as () => void);
  for (const name of ['group', 'groupCollapsed'] as const) {
    define(name, (...label) => {
      if (label.length > 0) formatter.log(...label);
      record(Action.group, '');
    });
  }
  for (const name of ['count', 'countReset'] as const) {
    define(name, (label = 'default') => {
      if (typeof label !== 'string' && typeof label !== 'number')
        abandon(`calls console.${name} with an odd label`);
      noteMethod('log');
      record(Action[name], String(label));
    });
  }
  for (const name of ['groupEnd', 'clear'] as const) define(name, () => record(Action[name], ''));
  for (const name of ['time', 'timeLog', 'timeEnd', 'trace'] as const) {
    define(name, () => abandon(`calls console.${name}`));
  }
}

/** From now on, what this pool thread prints is kept for `takeOutput`. */
export function installOutputCapture(terminal: Terminal): void {
  const streams = {
    stdout: new CapturedStream(1, terminal.stdout),
    stderr: new CapturedStream(2, terminal.stderr),
  };
  for (const [name, stream] of Object.entries(streams)) {
    Object.defineProperty(process, name, { get: () => stream, enumerable: true, configurable: true });
  }
  captureConsole(terminal);
  // Node warns from deep within its own code, which must not be left half-way.
  process.emitWarning = () => {
    if (!isInTask()) return;
    hasWarned = true;
    markAbandoned('emits a warning');
  };
  syncBuiltinESMExports();
}
