// No hook sees what an external program or an add-on does. Linux can keep them from doing harm all the same.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { quote } from '../../../runtime/effects/sandbox/shell.js';
import { readMounts } from '../../../runtime/effects/sandbox/watched/mounts.js';
import { isWithin } from './copy.js';

function commandFor(writable: readonly string[]): string[] {
  const mounts = readMounts()
    .mounts.filter(({ flags }) => flags.includes('rw'))
    .map(({ point }) => point)
    .filter((point) => !isWithin('/proc', point) && fs.existsSync(point));
  // A file system that is read-only still leads to the servers whose sockets it holds.
  const sockets = fs
    .readFileSync('/proc/net/unix', 'utf8')
    .split('\n')
    .map((line) => line.split(/ +/).slice(7).join(' '))
    .filter((file) => file.startsWith('/') && !writable.some((folder) => isWithin(folder, file)));
  const script = [
    'set -e',
    ...writable.map((folder) => `mount -n --bind ${quote(folder)} ${quote(folder)}`),
    ...[...new Set(sockets)]
      .map(quote)
      .map((file) => `[ ! -S ${file} ] || mount -n --bind /dev/null ${file}`),
    ...mounts.map((point) => `mount -n -o remount,bind,ro ${quote(point)}`),
    // Only a program that talks to its own server needs this.
    'PATH=$PATH:/usr/sbin:/sbin ip link set lo up 2>/dev/null || true',
    'cd "$PWD"',
    // Not `exec`: the first process of a namespace cannot kill itself.
    '"$@"; exit',
  ];
  const user = process.geteuid!() === 0 ? [] : ['--user', '--map-current-user', '--keep-caps'];
  const spaces = ['--mount', '--net', '--ipc', '--pid', '--mount-proc', '--kill-child'];
  return ['unshare', ...user, ...spaces, 'sh', '-c', script.join('\n'), 'sh'];
}

/**
 * The words to put before a command, so that it has no network, sees no other process, and can write only in these
 * folders. Undefined if the system does not allow that.
 */
export function confinement(writable: readonly string[]): string[] | undefined {
  if (process.platform !== 'linux' || process.env.SUPERSCALAR_SANDBOX === 'off') return undefined;
  const [file, ...args] = commandFor(writable);
  return spawnSync(file, [...args, 'true'], { stdio: 'ignore' }).status === 0 ? [file, ...args] : undefined;
}
