import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import test, { type ExecutionContext } from 'ava';
import { findPrograms } from '../../../runtime/effects/sandbox/processes.js';
import { stopPrograms } from '../../../runtime/effects/files/retire.js';
import { Staging } from '../../../runtime/effects/files/store/staging.js';

function newRoot(t: ExecutionContext): string {
  const base = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'superscalar-test-')));
  t.teardown(() => fs.rmSync(base, { recursive: true }));
  return join(base, 'staging');
}

async function until(condition: () => boolean): Promise<void> {
  while (!condition()) await setTimeout(20);
}

function commandOf(pid: number): string {
  try {
    return fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ');
  } catch {
    return '';
  }
}

/** Starts a process whose task is blocked in a shell that has a child of its own. */
async function startBlockedTask(root: string) {
  const view = new URL('../../../runtime/effects/files/view.ts', import.meta.url);
  const program = `import { execSync } from 'node:child_process';
    import { beginTransaction, installFileView } from ${JSON.stringify(view)};
    import { permitOutsideEffects } from ${JSON.stringify(new URL('../io/turn.ts', view))};
    import { patchChildProcesses } from ${JSON.stringify(new URL('../sandbox/patch.ts', view))};
    patchChildProcesses();
    permitOutsideEffects(true);
    installFileView({ writeStandardStream() {} });
    beginTransaction({ folder: process.argv[1] + '/0', cwd: process.argv[1].replace(/.staging$/, ''), declared: [] });
    try { execSync('env -i sleep 600; true'); } catch (error) { process.exit(error instanceof Error ? 1 : 7); }`;
  const child = spawn(process.execPath, ['--import=tsx', '--input-type=module', '-e', program, root], {
    stdio: 'inherit',
  });
  await until(() => [...findPrograms(root)].some((pid) => commandOf(pid) === 'sleep 600 '));
  return { child, programs: [...findPrograms(root)] };
}

function isRunning(pid: number): boolean {
  try {
    return !/^State:\s*Z/m.test(fs.readFileSync(`/proc/${pid}/status`, 'utf8'));
  } catch {
    return false;
  }
}

test('stopping the programs of a call ends their descendants too, and the call gives up', async (t) => {
  const root = newRoot(t);
  const { child, programs } = await startBlockedTask(root);
  stopPrograms(`${root}/0`);
  t.deepEqual(await once(child, 'exit'), [7, null]);
  await until(() => !programs.some(isRunning) && !fs.existsSync(root));
});

test('after SIGKILL the janitor stops the programs and removes the staging', async (t) => {
  const root = newRoot(t);
  const { child, programs } = await startBlockedTask(root);
  t.is(fs.statSync(root).mode & 0o777, 0o700);
  child.kill('SIGKILL');
  await until(() => !programs.some(isRunning) && !fs.existsSync(root));
});

test('a staging root that others can reach is refused', (t) => {
  const root = newRoot(t);
  fs.mkdirSync(root);
  fs.chmodSync(root, 0o777);
  t.throws(() => new Staging(`${root}/0`).newPath(), { message: /not a private directory/ });
});
