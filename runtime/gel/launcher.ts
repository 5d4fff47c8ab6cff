import { spawnSync, type SpawnSyncOptions } from 'node:child_process';
import fs from 'node:fs';
import { constants } from 'node:os';
import path from 'node:path';
import { getSystemErrorName } from 'node:util';
import { MARKER } from '../files/programs/processes.js';
import { problem } from './errors.js';

export interface Command {
  readonly program: string;
  /** The name under which it runs. */
  readonly exec: string;
  readonly args: readonly string[];
}

export interface Ending {
  readonly status: number | null;
  readonly signal: string | null;
  /** The system's code, if the program could not be started. */
  readonly error: string | undefined;
}

/** Runs a program to its end. */
export type Launcher = (command: Command, marker: string) => Ending;

// Node starts a program by forking, which costs a process of our size several milliseconds and stops all its
// threads. This small one forks in its stead. It reads words that end in NUL, and answers with an errno, if exec
// failed, and a wait status.
const FORKER = String.raw`
use POSIX ();
my ($folder, @pipes) = @ARGV;
POSIX::mkfifo($_, 0600) or exit 1 for @pipes;
exit if fork // exit 1;
alarm 600;
open my $requests, '<:raw', $pipes[0] and open my $replies, '>:raw', $pipes[1] or exit 1;
alarm 0;
$/ = "\0";
while (my $count = <$requests>) {
  chomp(my ($marker, $program, @words) = map { scalar <$requests> // exit } 1 .. $count);
  $ENV{${MARKER}} = $marker;
  my $child = chdir($folder) ? fork : undef;
  if (!$child) {
    exec { $program } @words if defined $child;
    syswrite $replies, ($! + 0) . ' ';
    POSIX::_exit(127) if defined $child;
  }
  waitpid $child, 0 if $child;
  syswrite $replies, "$?\n";
}`;

// A job that is itself a workflow must not keep its files in our checkpoint.
const environment = { ...process.env, SUPERSCALAR_CHECKPOINT: undefined };

/** Programs run in `folder`, and print to the two descriptors. `home` is a private folder. */
export function createLauncher(home: string, folder: string, stdout: number, stderr: number): Launcher {
  const env = { ...environment, PWD: folder };
  const stdio: SpawnSyncOptions['stdio'] = ['ignore', stdout, stderr];
  const pipes = ['requests', 'replies'].map((name) => path.join(home, name));
  const hasForker = spawnSync('perl', ['-e', FORKER, folder, ...pipes], { env, stdio }).status === 0;
  // It may have complained of the locale.
  fs.ftruncateSync(stderr);
  if (hasForker) return throughForker(fs.openSync(pipes[0], 'w'), fs.openSync(pipes[1], 'r'));
  return ({ program, exec, args }, marker) => {
    const options = { argv0: exec, cwd: folder, env: { ...env, [MARKER]: marker }, stdio };
    const { status, signal, error } = spawnSync(program, args, options);
    return { status, signal, error: (error as NodeJS.ErrnoException | undefined)?.code };
  };
}

function throughForker(requests: number, replies: number): Launcher {
  const buffer = Buffer.alloc(64);
  return ({ program, exec, args }, marker) => {
    const words = [marker, program, exec, ...args];
    fs.writeFileSync(requests, `${words.length}\0${words.join('\0')}\0`);
    let reply = '';
    while (!reply.endsWith('\n')) {
      const count = fs.readSync(replies, buffer);
      if (count === 0)
        throw problem('The process that starts the jobs was killed.', 'Run the workflow again.');
      reply += buffer.toString('latin1', 0, count);
    }
    const [waited, errno] = reply.split(' ').map(Number).reverse() as [number, number?];
    if (errno !== undefined) return { status: null, signal: null, error: getSystemErrorName(-errno) };
    const signal = waited & 0x7f;
    if (signal === 0) return { status: waited >> 8, signal: null, error: undefined };
    const [name] = Object.entries(constants.signals).find(([, number]) => number === signal) ?? [];
    return { status: null, signal: name ?? `signal ${signal}`, error: undefined };
  };
}
