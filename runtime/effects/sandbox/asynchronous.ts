import type { ChildProcess } from 'node:child_process';
import type { Readable } from 'node:stream';
import { abandon } from '../io/abandon.js';
import type { Scope } from '../files/calls/scope.js';
import { commandOfSpawn, type SpawnOptions } from './commands.js';
import { Launch } from './launch.js';

/** Runs a step from an event, where giving up cannot be a throw. */
function quietly(scope: Scope, step: () => void): void {
  try {
    scope.guarded(step);
  } catch {
    // The reason is kept, and the task's outcome will be dropped.
  }
}

/** Shows `see` each chunk, with the real names restored, before the stream's readers get it. */
function tap(scope: Scope, launch: Launch, stream: Readable, see: (chunk: Buffer) => void): void {
  const push = stream.push.bind(stream);
  let tail: Buffer = Buffer.alloc(0);
  stream.push = (raw: Buffer | null): boolean => {
    let chunk = raw;
    quietly(scope, () => {
      if (chunk === null) return;
      chunk = launch.restoreNames(chunk);
      tail = Buffer.concat([tail.subarray(-launch.folder.length), chunk]);
      launch.checkOutput(tail);
      see(chunk);
    });
    return push(chunk);
  };
}

export function startInSandbox(
  child: ChildProcess,
  spawn: (options: SpawnOptions) => unknown,
  scope: Scope,
  options: SpawnOptions,
): unknown {
  const launch = new Launch(scope, commandOfSpawn(options));
  let result: unknown;
  launch.sandbox.start(launch.streams, (command, streams) => {
    result = spawn({
      ...options,
      file: command.file,
      args: [command.argv0, ...command.args],
      cwd: command.cwd,
      envPairs: Object.entries(command.env).map(([name, value]) => `${name}=${value}`),
      stdio: streams.map((stream) => (typeof stream === 'string' ? stream : stream.fd)),
    });
    return child;
  });
  // The signal would reach the sandbox, and not the program.
  const kill = child.kill.bind(child);
  Object.defineProperty(child, 'kill', {
    configurable: true,
    writable: true,
    value: (): boolean => {
      if (child.exitCode === null) scope.giveUpQuietly('sends a signal to a program');
      return kill('SIGKILL');
    },
  });
  Object.assign(child, { spawnfile: options.file, spawnargs: options.args });
  scope.pending++;

  const errors: Buffer[] = [];
  for (const [index, name] of [
    [1, 'stdout'],
    [2, 'stderr'],
  ] as const) {
    const stream = child[name];
    if (!stream) continue;
    tap(scope, launch, stream, (chunk) => {
      if (name === 'stderr') errors.push(chunk);
      launch.forward(index, chunk);
    });
    if (launch.routes[index] === 'pipe') continue;
    stream.resume();
    child[name] = null;
    Reflect.set(child.stdio, index, null);
  }

  // 'exit' waits for 'close', so that whoever hears it finds the program's output and files in place.
  const emit = child.emit.bind(child) as (event: string, ...values: unknown[]) => boolean;
  let hasExited = false;
  child.emit = (event: string, ...values: unknown[]): boolean => {
    if (event === 'error') scope.giveUpQuietly('could not start a program');
    if (event === 'exit') return (hasExited = true);
    if (event === 'close') {
      quietly(scope, () => {
        if (!launch.sandbox.wasSufficient()) abandon('starts a program that uses undeclared files');
        const exitCode = launch.accept(child.exitCode, Buffer.concat(errors));
        Object.assign(child, { exitCode });
        values[0] = exitCode;
        launch.note();
      });
      launch.dispose();
      scope.pending--;
      if (hasExited) emit('exit', ...values);
    }
    return emit(event, ...values);
  };
  return result;
}
