// The system's ssh, with the user's configuration. Nothing here bears on keys, or on how hosts are verified.
import { isatty } from 'node:tty';
import { ClusterProblem } from '../../runtime/plugins/cluster/problem.js';
import type { Way } from './config.js';
import { lastLines } from './shell.js';

export const ANSWER_MS = 30_000;
/** An sshd, such as that of a jump host, starts to drop connections at ten that have yet to log in. */
const LOGINS_AT_ONCE = 8;

const REFUSED = /Permission denied \(|Too many authentication failures/;
const UNKNOWN_HOST = /Host key verification failed/;

/** A person at the terminal might get further. */
class NeedsAnswer extends ClusterProblem {}

/** A configuration may send variables to the host, and a batch system copies them into its jobs. */
export function environmentWithoutOurs(): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('SUPERSCALAR_')));
}

/** Up to the destination. The first value of an option wins, so `own` come before the user's. */
export function sshArguments(
  { ssh, sshOptions }: Way,
  canAsk: boolean,
  own: readonly string[] = [],
): string[] {
  const options = [
    ...own,
    'RemoteCommand=none',
    'ClearAllForwardings=yes',
    ...(canAsk ? [] : ['BatchMode=yes']),
  ];
  return [
    ...options.flatMap((option) => ['-o', option]),
    ...sshOptions,
    '-o',
    'ServerAliveInterval=15',
    '-T',
    '-x',
    '--',
    String(ssh),
  ];
}

export function sshProblem({ ssh }: Way, stderr: string): ClusterProblem {
  const explain = (text: string): string => [text, ...lastLines(stderr, 5)].join('\n');
  if (/HOST IDENTIFICATION HAS CHANGED/.test(stderr))
    return new ClusterProblem(
      explain(`The host key of ${ssh} has changed. Find out why before you trust it.`),
    );
  if (UNKNOWN_HOST.test(stderr))
    return new NeedsAnswer(
      explain(`ssh does not know the key of ${ssh}. Log in once by hand, and verify it.`),
    );
  if (REFUSED.test(stderr))
    return new NeedsAnswer(
      explain(`${ssh} refused the login. Check the user and the key (ssh-add, ssh-copy-id).`),
    );
  return new ClusterProblem(
    explain(`ssh cannot reach ${ssh}. Check "ssh" and "sshOptions", and that it is up.`),
  );
}

export function spawnProblem(program: string, error: NodeJS.ErrnoException): ClusterProblem {
  return new ClusterProblem(`Cannot run ${program} (${error.code}). It must be on this machine's PATH.`);
}

function turns(count: number): <Result>(work: () => Promise<Result>) => Promise<Result> {
  const waiting: (() => void)[] = [];
  return async (work) => {
    if (count-- <= 0) await new Promise<void>((resolve) => waiting.push(resolve));
    try {
      return await work();
    } finally {
      count++;
      waiting.shift()?.();
    }
  };
}

const [inTurn, atTerminal] = [turns(LOGINS_AT_ONCE), turns(1)];

/** Many hosts are tried at once in silence. Those that need an answer then have the terminal one by one. */
export async function logIn<Result>(attempt: (canAsk: boolean) => Promise<Result>): Promise<Result> {
  try {
    return await inTurn(() => attempt(false));
  } catch (error) {
    if (!(error instanceof NeedsAnswer && isatty(0))) throw error;
    return atTerminal(() => attempt(true));
  }
}
