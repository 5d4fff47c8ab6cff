// The files of /dev, /proc and /sys that a program may use ahead of its turn.
import { abandon } from '../../io/abandon.js';
import { outsideEffect } from '../../io/turn.js';
import type { SandboxRequest } from '../sandbox.js';
import { HARMLESS_DEVICES } from './mounts.js';
import type { TracedAccess } from './trace.js';

const DESCRIPTOR = /^\/(dev\/std(in|out|err)|(dev|proc\/[^/]+)\/fd\/\d+)$/;
/** What runtimes ask about the machine as they start. */
const MACHINE =
  /^\/(proc\/(cpuinfo|meminfo|stat|loadavg|uptime|version\w*|filesystems|cgroups|mounts|sys\/.*)|sys\/(fs|kernel\/mm|devices\/system)(\/.*)?)$/;

export function checkKernelPath(
  path: string,
  { action, error, flags }: TracedAccess,
  ids: ReadonlySet<string>,
  { inheritsStdin, inherits }: SandboxRequest,
): void {
  const what = `starts a program that uses ${path}`;
  if (HARMLESS_DEVICES.includes(path) && /^(look|read|update|overwrite)$/.test(action)) return;
  // Shells ask so whether there is a terminal.
  if (path === '/dev/tty' && flags.includes('O_NONBLOCK')) return;
  // Java tries to set this, and does without.
  if (path === '/proc/self/coredump_filter') return;
  const [, id, rest = ''] = /^\/proc\/(\d+|self|thread-self)(\/.*)?$/.exec(path) ?? [];
  if (id !== undefined && !id.endsWith('self') && !ids.has(id)) abandon(what);
  if (DESCRIPTOR.test(path)) {
    // Our streams may be of another kind than the program's would be.
    const isUsual = /^(look|read|update|overwrite)$/.test(action) && (!error || action === 'look');
    // A file that is opened again has a position of its own.
    if (inherits.includes('terminal') || (inherits.includes('file') && action !== 'look')) abandon(what);
    return isUsual && !(inheritsStdin && /(stdin|\/0)$/.test(path)) ? undefined : abandon(what);
  }
  const isReading = /^(look|read|list|run)$/.test(action);
  if (/^\/(cwd|root|fd\/\d+)\//.test(rest) || (path === '/proc' && action === 'list')) abandon(what);
  const isKnown = id !== undefined || MACHINE.test(path) || /^\/(dev(\/fd)?|proc|sys)$/.test(path);
  if (isReading && isKnown) return;
  if (error === 'EROFS') abandon(what);
  outsideEffect(what, 'program');
}
