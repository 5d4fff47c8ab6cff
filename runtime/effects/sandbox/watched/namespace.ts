// Starts a program in namespaces of its own, under a tracer.
import { bypassingView, disk } from '../../files/store/disk.js';
import { removeFolder } from '../../files/store/staging.js';
import { wallClock } from '../../files/store/transaction.js';
import { overhead } from '../overhead.js';
import { MARKER } from '../processes.js';
import type { Command } from '../sandbox.js';
import { Mounts } from './mounts.js';
import { DISPENSABLE, PRIVATE_CALLS, TRACED_CALLS } from './system-calls.js';
import { readTrace, type Trace } from './trace.js';

// Taken before a task is given the main program's environment.
const { PATH = '', SUPERSCALAR_SANDBOX } = process.env;
const TOOL_FOLDERS = ['/usr/bin', '/bin', ...PATH.split(':').filter((folder) => folder.startsWith('/'))];

// The first process of the namespace. It copies the trace up to the program's end, or up to a call that was refused,
// and all other processes die with it. Process ids go on from the real one, so that names made from them differ.
// A shell holds the trace's pipe open, so that it ends even if the tracer never opens it.
// An overlay hides the other end of a named pipe, and a file that appears after it was missed. A program that may be
// waiting for either is stopped.
const INIT = String.raw`
exec 3<&0 4>&1 5>&2 </dev/null >/dev/null 2>&1
read -r pid rest </proc/self/stat
mount -a -n -T mounts && mkfifo lines && echo "$pid" >/proc/sys/kernel/ns_last_pid || exit
[ ! -s removed ] || xargs -0 rm -rf -- <removed || exit
: >started
{ ("$@" <&3 >&4 2>&5 3<&- 4>&- 5>&- 6>&-); :; } 6>lines &
exec 3<&- 4>&- 5>&-
is_stuck() {
  grep -qsE 'wait_for_partner|fifo_open' /proc/[0-9]*/wchan && return
  tail -n 300 trace |
    sed -nE '\#"/(proc|sys)/#d;/ ENOENT /{s#^[^"]*"(/[^"]*)".*#\1#p;t;s#^[^"]*/root-[0-9]+-[0-9]+([^>]*)>, "([^"]*)".*#\1/\2#p}' |
    { while read -r missed; do [ "$missed" -nt started ] && [ ! -e "upper$missed" ] && exit; done; false; }
}
while sleep 2; do [ -e trace ] && is_stuck && echo ' (INJECTED)' >lines; done &
exec sed -nE -e 'w trace' -e 1h -e '\#${DISPENSABLE}#b' -e '/\(INJECTED\)$/q' \
  -e '/^[0-9]+ +\+\+\+ (exited|killed)/{G;/^([0-9]+) .*\n\1 /q}' <lines`;

/** Whether it takes a user namespace to mount. */
export type Privilege = 'root' | 'mapped';

function tool(name: string): string {
  return TOOL_FOLDERS.map((folder) => `${folder}/${name}`).find((file) => disk.existsSync(file)) ?? '';
}

/** A name that this machine's `strace` does not know is passed over. */
function allBut(calls: readonly string[]): string {
  return `!${calls.map((call) => `?${call}`).join()}`;
}

/** `mounts` must lie in `folder`. With `isOpen`, the program's outside effects are let through. */
export function isolate(
  { file, args, cwd, env }: Command,
  folder: string,
  mounts: Mounts,
  privilege: Privilege,
  isOpen: boolean,
  removed: readonly string[] = [],
): Command {
  disk.writeFileSync(`${folder}/mounts`, mounts.table(isOpen));
  if (removed.length > 0)
    disk.writeFileSync(`${folder}/removed`, removed.map((path) => `${mounts.root}${path}\0`).join(''));
  const isMapped = privilege === 'mapped';
  const unshare = tool('unshare');
  // Only a call that is traced can be refused, and each name in a list costs the tracer a search.
  const refused = isOpen ? '?io_uring_setup' : allBut(TRACED_CALLS);
  // The variables pass our tools under other names, so that they neither act on those nor show in a command line.
  const variables = Object.entries(env).map(([name, value], i) => [`V${i}`, `${name}=${value}`] as const);
  const steps = [
    [...(isMapped ? ['--map-root-user'] : []), '--mount', '--pid', '--fork', '--kill-child'],
    ['/bin/sh', '-c', INIT, 'superscalar-sandbox'],
    [tool('strace'), '-f', '--seccomp-bpf', '-q', '-y', '-s24', '-o', 'lines'],
    ['-e', `trace=${allBut(PRIVATE_CALLS)}`, '-e', `inject=${refused}:error=ENOSYS`],
    ['-e', 'verbose=connect,?clone3,?openat2,utimensat'],
    [unshare, `--root=${mounts.root}`, `--wd=${cwd}`],
    isMapped ? [`--map-user=${process.geteuid!()}`, `--map-group=${process.getegid!()}`] : [],
    [
      tool('env'),
      '--default-signal',
      '-i',
      '-S',
      ['--', ...variables.map(([name]) => `\${${name}}`)].join(' '),
    ],
    [file, ...args],
  ];
  return {
    file: unshare,
    argv0: unshare,
    args: steps.flat(),
    cwd: folder,
    env: { PATH: TOOL_FOLDERS.join(':'), [MARKER]: folder, ...Object.fromEntries(variables) },
  };
}

/** Undefined if the program was not reached. */
export function traceIn(folder: string, mounts: Mounts, cwd: string): Trace | undefined {
  if (!disk.existsSync(`${folder}/trace`)) return undefined;
  return readTrace(disk.readFileSync(`${folder}/trace`, 'latin1'), mounts.root, cwd, tool('env'));
}

function works(privilege: Privilege, folder: string): boolean {
  const beganMs = wallClock();
  const mounts = new Mounts(folder);
  try {
    if (!mounts.overlay(folder)) return false;
    const trial = { file: '/bin/sh', argv0: '/bin/sh', args: ['-c', 'exit 7'], cwd: '/', env: {} };
    const { file, args, cwd, env } = isolate(trial, folder, mounts, privilege, false);
    const { spawnSync } = process.getBuiltinModule('node:child_process');
    const { stderr } = bypassingView(() => spawnSync(file, args, { cwd, env }));
    // The tracer shares the program's stderr, so it must have nothing to warn of.
    if (traceIn(folder, mounts, '/')?.status !== 7 || stderr.length > 0) return false;
    overhead.noteTrial(wallClock() - beganMs);
    return true;
  } finally {
    mounts.unlock();
    removeFolder(folder);
  }
}

let found: { privilege: Privilege | undefined } | undefined;

function choices(): Privilege[] {
  if (SUPERSCALAR_SANDBOX === 'off' || !['unshare', 'strace', 'env'].every(tool)) return [];
  return process.geteuid!() === 0 ? ['root', 'mapped'] : ['mapped'];
}

/** How programs can be watched on this machine, if at all. Only a trial tells. */
export function privilegeToWatch(newFolder: () => string): Privilege | undefined {
  found ??= { privilege: choices().find((choice) => works(choice, newFolder())) };
  return found.privilege;
}

/** For a run that can be thrown away, and so can be the trial itself. A sandbox that fails starts no program. */
export function presumedPrivilege(): Privilege | undefined {
  return found ? found.privilege : choices().at(0);
}

/** A program has come to its end in a sandbox, and the tracer had nothing to warn of. */
export function notePassedTrial(privilege: Privilege): void {
  found ??= { privilege };
}
