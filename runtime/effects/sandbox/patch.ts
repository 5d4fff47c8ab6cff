import type { ChildProcess } from 'node:child_process';
import { abandon } from '../io/abandon.js';
import { currentScope, type Scope } from '../files/calls/scope.js';
import { writeStandardStream } from '../files/calls/standard-streams.js';
import { type HookedCall, listenToPrograms } from '../files/hook.js';
import { isBypassing } from '../files/store/disk.js';
import { startInSandbox } from './asynchronous.js';
import { outputOrThrow, type SpawnOptions, syncCommand } from './commands.js';
import { spawnInSandbox } from './synchronous.js';
import { superviseAwaitedRuns } from './watched/run.js';

function inScope<Result>(options: object, isSynchronous: boolean, start: (scope: Scope) => Result): Result {
  const scope = currentScope();
  if (scope === undefined || scope.options.forecasts) abandon('starts a program outside a task');
  scope.noteUse(isSynchronous);
  return scope.guarded(() => {
    const { detached, uid, gid } = options as Record<string, unknown>;
    if (detached || uid != null || gid != null)
      abandon('starts a program that is detached or belongs to another user');
    return start(scope);
  });
}

function serve(call: HookedCall, proceed: (args?: unknown[]) => unknown): unknown {
  const { exported, receiver, args } = call;
  if (isBypassing()) return proceed();
  if (exported === 'spawn') {
    const options = args[0] as SpawnOptions;
    const spawn = (given: SpawnOptions): unknown => proceed([given]);
    return inScope(options, false, (scope) =>
      startInSandbox(receiver as ChildProcess, spawn, scope, options),
    );
  }
  const command = syncCommand(call) ?? abandon('starts a program with unusual arguments');
  const result = inScope(command.options, true, (scope) => spawnInSandbox(scope, command));
  return exported === 'spawnSync'
    ? result
    : outputOrThrow(result, command, (data) => writeStandardStream(2, data));
}

export function patchChildProcesses(): void {
  superviseAwaitedRuns();
  listenToPrograms(serve);
}
