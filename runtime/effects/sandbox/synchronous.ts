import type { SpawnSyncOptions } from 'node:child_process';
import { abandon } from '../io/abandon.js';
import type { Scope } from '../files/calls/scope.js';
import { commandOfSync, type SyncCommand, type SyncResult } from './commands.js';
import { Launch } from './launch.js';
import type { ProgramEnd } from './sandbox.js';

/** How often a program is started before the search for its undeclared files is given up. */
const MAX_ATTEMPTS = 4;
/** Later versions warn of arguments that are joined for a shell. */
const JOINS_QUIETLY = parseInt(process.versions.node) < 24;
const DEFAULT_MAX_BUFFER = 1024 * 1024;
/** Of output that the real run would not have kept in memory. */
const MAX_CAPTURED_BYTES = 64 * 1024 * 1024;

/** Puts the streams of a raw result as the caller asked for them. */
function deliver(
  launch: Launch,
  { pid, ...streams }: ProgramEnd,
  status: number,
  { encoding, maxBuffer = DEFAULT_MAX_BUFFER }: SpawnSyncOptions,
): SyncResult {
  let captured = 0;
  const [stdout, stderr] = [1, 2].map((index) => {
    const output = launch.restoreNames(index === 1 ? streams.stdout : streams.stderr);
    launch.checkOutput(output);
    launch.forward(index, output);
    if (launch.routes[index] !== 'pipe') return null;
    if ((captured += output.length) > maxBuffer) abandon('starts a program that prints more than maxBuffer');
    return encoding && encoding !== 'buffer' ? output.toString(encoding) : output;
  });
  return { status, signal: null, output: [null, stdout, stderr], pid, stdout, stderr } as SyncResult;
}

export function spawnInSandbox(scope: Scope, given: SyncCommand): SyncResult {
  const { options } = given;
  const { shell, timeout, maxBuffer = DEFAULT_MAX_BUFFER } = options;
  if (timeout != null && !(Number.isInteger(timeout) && timeout >= 0))
    abandon('starts a program with unusual arguments');
  if (shell && given.texts.length > 1 && !JOINS_QUIETLY) abandon('gives a shell a list of arguments');
  const command = commandOfSync(given);
  for (let attempt = 1; ; attempt++) {
    const launch = new Launch(scope, command);
    try {
      const { streams } = launch;
      const outcome = launch.sandbox.run(streams, {
        input: streams[0] === 'pipe' ? command.input : undefined,
        timeoutMs: timeout,
        maxBytes: Math.max(maxBuffer, MAX_CAPTURED_BYTES),
      });
      // A program that was killed may have been stopped on purpose, and must not be started again.
      if (outcome.status !== null && !launch.sandbox.wasSufficient()) {
        if (attempt < MAX_ATTEMPTS && launch.isRepeatable) continue;
        abandon('starts a program that uses undeclared files');
      }
      const result = deliver(launch, outcome, launch.accept(outcome.status, outcome.stderr), options);
      launch.note();
      return result;
    } finally {
      launch.dispose();
    }
  }
}
