// Whether programs can be watched on this machine. Only a trial tells.
import { dirname } from 'node:path';
import { ensureRoot } from '../../files/store/staging.js';
import { wallClock } from '../../files/store/transaction.js';
import { overhead } from '../overhead.js';
import { Mounts } from './mounts.js';
import { Namespace, type Privilege, tool } from './namespace.js';
import { TracedRun } from './run.js';

// Taken before a task is given the main program's environment.
const { SUPERSCALAR_SANDBOX } = process.env;
const TRIAL = { file: '/bin/sh', argv0: '/bin/sh', args: ['-c', 'exit 7'], cwd: '/', env: {} };
const PIPES = ['pipe', 'pipe', 'pipe'] as const;

let found: { privilege: Privilege | undefined } | undefined;

function works(privilege: Privilege, folder: string, isOpen: boolean): boolean {
  const beganMs = wallClock();
  const mounts = new Mounts(folder);
  if (!mounts.overlay(folder)) return false;
  const run = new TracedRun(TRIAL, mounts, [], { privilege, isOpen, streams: PIPES });
  try {
    run.wait({ maxBytes: Infinity });
    if (run.trace?.status !== 7) return false;
    overhead.noteTrial(wallClock() - beganMs);
    return true;
  } finally {
    run.dispose();
  }
}

function choices(): Privilege[] {
  if (SUPERSCALAR_SANDBOX === 'off' || !['unshare', 'strace', 'env'].every(tool)) return [];
  return process.geteuid!() === 0 ? ['root', 'mapped'] : ['mapped'];
}

/** Undefined if programs cannot be watched. The trial leaves a namespace for programs that are `isOpen` or not. */
export function privilegeToWatch(newFolder: () => string, isOpen = false): Privilege | undefined {
  found ??= { privilege: choices().find((choice) => works(choice, newFolder(), isOpen)) };
  return found.privilege;
}

/** For a run that can be thrown away, and so can be the trial itself. A sandbox that fails starts no program. */
export function presumedPrivilege(): Privilege | undefined {
  return found ? found.privilege : choices().at(0);
}

/** A program has come to its end in a sandbox. */
export function notePassedTrial(privilege: Privilege): void {
  found ??= { privilege };
}

/** Starts a namespace for the commonest kind of program, and does not wait for it. `folder` is a call's. */
export function prepareFirstSandbox(folder: string, isOpen: boolean): void {
  const privilege = process.platform === 'linux' ? presumedPrivilege() : undefined;
  if (privilege === undefined) return;
  try {
    ensureRoot(dirname(folder));
    const options = { privilege, isOpen, streams: PIPES, isAhead: true };
    Namespace.take(new Mounts(`${folder}/first`), options, false).leaveIdle();
  } catch {
    // The program that needs it will meet the same.
  }
}
