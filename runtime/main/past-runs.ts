// Gives a call that runs in place the programs that its worker has run. A shell prints each one's output again, so that
// streams, encodings and events are Node's own.
import { tmpdir } from 'node:os';
import { listenToPrograms, type HookedCall } from '../effects/files/hook.js';
import { digestOf } from '../effects/files/store/content.js';
import { disk } from '../effects/files/store/disk.js';
import {
  commandOfSpawn,
  commandOfSync,
  keyOf,
  outputOrThrow,
  syncCommand,
  type GivenCommand,
  type SpawnOptions,
} from '../effects/sandbox/commands.js';
import type { PastRun, WrittenInput } from '../effects/sandbox/past-runs.js';
import { fileRetirement } from './pool.js';

const SHELL = '/bin/sh';
const SCRIPT = 'command -p cat "$0/1"; command -p cat "$0/2" >&2; command -p rm -r "$0"; exit "$1"';
/** What the task still sends must not meet a closed pipe. */
const DRAIN = 'exec 3<&0; command -p cat <&3 >/dev/null 2>&1 &';

const waiting = new Set<PastRun>();

function hasInputPipe({ stdio }: GivenCommand): boolean {
  const first: unknown = Array.isArray(stdio) ? stdio[0] : stdio;
  return first == null || first === 'pipe' || first === 'overlapped';
}

function isWrittenAgain({ path, tailBytes, digest }: WrittenInput): boolean {
  try {
    const bytes = disk.readFileSync(path);
    return digestOf([bytes.subarray(bytes.length - (tailBytes ?? bytes.length))]) === digest;
  } catch {
    return false;
  }
}

/** Makes the changes of the past run of this command, and gives the arguments of the shell that stands in for it. */
function take(command: GivenCommand): string[] | undefined {
  const key = keyOf(command);
  const run = [...waiting].find((each) => each.command === key && each.inputs.every(isWrittenAgain));
  if (run === undefined) return undefined;
  waiting.delete(run);
  fileRetirement().commit(run.files);
  const folder = disk.mkdtempSync(`${tmpdir()}/superscalar-output-`);
  disk.writeFileSync(`${folder}/1`, run.stdout);
  disk.writeFileSync(`${folder}/2`, run.stderr);
  return ['-c', hasInputPipe(command) ? `${DRAIN} ${SCRIPT}` : SCRIPT, folder, `${run.status}`];
}

function serve(call: HookedCall, proceed: (args?: unknown[]) => unknown): unknown {
  if (waiting.size === 0) return proceed();
  if (call.exported === 'spawn') {
    const options = call.args[0] as SpawnOptions;
    const args = take(commandOfSpawn(options));
    if (args === undefined) return proceed();
    const result = proceed([{ ...options, file: SHELL, args: [SHELL, ...args], cwd: undefined }]);
    Object.assign(call.receiver as object, { spawnfile: options.file, spawnargs: options.args });
    return result;
  }
  const command = syncCommand(call);
  const args = command && take(commandOfSync(command));
  if (command === undefined || args === undefined) return proceed();
  const { stdio, encoding, maxBuffer } = command.options;
  const { spawnSync } = process.getBuiltinModule('node:child_process');
  const result = spawnSync(SHELL, args, { stdio, encoding, ...(maxBuffer && { maxBuffer }) });
  return call.exported === 'spawnSync'
    ? result
    : outputOrThrow(result, command, (data) => void process.stderr.write(data));
}

/** Comes before any of the program's code runs, which may keep the functions that it imports. */
export function expectPastRuns(): void {
  listenToPrograms(serve);
}

/** Stands in for each of these runs once, until the result is called. That gives whether one was left. */
export function replayRuns(runs: readonly PastRun[]): () => boolean {
  for (const run of runs) waiting.add(run);
  return () => runs.filter((run) => waiting.delete(run)).length > 0;
}
