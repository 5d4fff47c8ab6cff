import childProcess, { type ChildProcess } from 'node:child_process';
import { syncBuiltinESMExports } from 'node:module';
import { abandon } from '../io/abandon.js';
import { currentScope, type Scope } from '../files/calls/scope.js';
import { isBypassing } from '../files/store/disk.js';
import { type SpawnOptions, startInSandbox } from './asynchronous.js';
import { outputOrThrow, spawnInSandbox, type SyncCommand, syncCommand } from './synchronous.js';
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

export function patchChildProcesses(): void {
  superviseAwaitedRuns();
  const { spawnSync } = childProcess;
  const run = (command: SyncCommand): ReturnType<typeof spawnInSandbox> =>
    inScope(command.options, true, (scope) => spawnInSandbox(scope, command));
  const execute = (command: SyncCommand): Buffer | string => outputOrThrow(run(command), command);

  Object.assign(childProcess, {
    spawnSync: (...args: Parameters<typeof spawnSync>) =>
      isBypassing() ? spawnSync(...args) : run(syncCommand(args)),
    execFileSync: (...args: unknown[]) => execute(syncCommand(args)),
    execSync: (command: unknown, options?: { shell?: unknown }) =>
      execute(
        syncCommand([
          command,
          { ...options, shell: typeof options?.shell === 'string' ? options.shell : true },
        ]),
      ),
  });

  const { prototype } = childProcess.ChildProcess;
  const spawn = Reflect.get(prototype, 'spawn') as (this: ChildProcess, options: SpawnOptions) => unknown;
  Reflect.set(prototype, 'spawn', function (this: ChildProcess, options: SpawnOptions) {
    if (isBypassing()) return spawn.call(this, options);
    return inScope(options, false, (scope) => startInSandbox(this, spawn.bind(this), scope, options));
  });
  syncBuiltinESMExports();
}
