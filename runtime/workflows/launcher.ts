import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { constants } from 'node:os';
import path from 'node:path';
import { getSystemErrorName } from 'node:util';
import { MARKER } from '../effects/sandbox/processes.js';

export interface Command {
  readonly program: string;
  /** The name under which it runs. */
  readonly exec: string;
  readonly args: readonly string[];
}

export interface Circumstances {
  readonly folder: string;
  readonly marker: string;
  /** More variables. */
  readonly env?: Readonly<Record<string, string>>;
  /** Files to read stdin from, and to append stdout and stderr to, in place of the launcher's own streams. */
  readonly streams?: readonly (string | undefined)[];
  readonly timeoutMs?: number | undefined;
}

export interface Ending {
  readonly status: number | null;
  readonly signal: string | null;
  /** The system's code, if the program could not be started. */
  readonly error: string | undefined;
}

/** Runs a program to its end. */
export type Launcher = (command: Command, circumstances: Circumstances) => Ending;

// Node starts a program by forking, which costs a process of our size several milliseconds and stops all its
// threads. This small one forks in its stead. It reads words that end in NUL, and answers with an errno, if exec
// failed, and a wait status.
const FORKER = String.raw`
use POSIX ();
my @pipes = @ARGV;
POSIX::mkfifo($_, 0600) or exit 1 for @pipes;
exit if fork // exit 1;
$SIG{ALRM} = sub { unlink @pipes; rmdir $pipes[0] =~ s{/[^/]*$}{}r; exit };
alarm 600;
open my $requests, '<:raw', $pipes[0] and open my $replies, '>:raw', $pipes[1] or exit 1;
alarm 0;
$/ = "\0";
while (my $count = <$requests>) {
  chomp(my ($folder, $in, $out, $err, $variables, @words) = map { scalar <$requests> // exit } 1 .. $count);
  my $child = chdir($folder) ? fork : undef;
  if (!$child) {
    my %more = splice @words, 0, 2 * $variables;
    my $program = shift @words;
    defined $child and @ENV{keys %more} = values %more
      and ($in eq '' or open STDIN, '<', $in)
      and ($out eq '' or open STDOUT, '>>', $out)
      and ($err eq '' or open STDERR, '>>', $err)
      and exec { $program } @words;
    syswrite $replies, ($! + 0) . ' ';
    POSIX::_exit(127) if defined $child;
  }
  waitpid $child, 0 if $child;
  syswrite $replies, "$?\n";
}`;

// A job that is itself a workflow must not keep its files in our checkpoint.
const environment = { ...process.env, SUPERSCALAR_CHECKPOINT: undefined };

function variablesOf({ folder, marker, env }: Circumstances): Record<string, string> {
  return { PWD: folder, [MARKER]: marker, ...env };
}

/** `home` is a private folder. Programs print to the two descriptors, if there are any. */
export function createLauncher(home: string, stdout?: number, stderr?: number): Launcher {
  const stdio = ['ignore' as const, stdout ?? 'ignore', stderr ?? 'ignore'] as const;
  const directly: Launcher = ({ program, exec, args }, circumstances) => {
    const { folder, streams = [], timeoutMs } = circumstances;
    const files = streams.map((file, i) =>
      file === undefined ? undefined : fs.openSync(file, i === 0 ? 'r' : 'a'),
    );
    const { status, signal, error } = spawnSync(program, args, {
      argv0: exec,
      cwd: folder,
      env: { ...environment, ...variablesOf(circumstances) },
      stdio: stdio.map((own, i) => files[i] ?? own),
      timeout: timeoutMs,
      killSignal: 'SIGKILL',
    });
    for (const file of files) if (file !== undefined) fs.closeSync(file);
    return { status, signal, error: (error as NodeJS.ErrnoException | undefined)?.code };
  };
  const pipes = ['requests', 'replies'].map((name) => path.join(home, name));
  const hasForker =
    spawnSync('perl', ['-e', FORKER, ...pipes], { env: environment, stdio: [...stdio] }).status === 0;
  // It may have complained of the locale.
  if (stderr !== undefined) fs.ftruncateSync(stderr);
  if (!hasForker) return directly;
  const forked = throughForker(fs.openSync(pipes[0], 'w'), fs.openSync(pipes[1], 'r'));
  return (command, circumstances) =>
    (circumstances.timeoutMs === undefined ? forked : directly)(command, circumstances);
}

function throughForker(requests: number, replies: number): Launcher {
  const buffer = Buffer.alloc(64);
  return ({ program, exec, args }, circumstances) => {
    const { folder, streams = [] } = circumstances;
    const variables = Object.entries(variablesOf(circumstances));
    const files = [0, 1, 2].map((i) => streams[i] ?? '');
    const words = [folder, ...files, variables.length, ...variables.flat(), program, exec, ...args];
    fs.writeFileSync(requests, `${words.length}\0${words.join('\0')}\0`);
    let reply = '';
    while (!reply.endsWith('\n')) {
      const count = fs.readSync(replies, buffer);
      if (count === 0)
        return { status: null, signal: null, error: 'the process that starts programs was killed' };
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
