import { bypassingView } from '../files/store/disk.js';
import { apartFromTask } from '../io/leftovers.js';

// It polls, because a pipe would close with the thread that opened it, which may be a worker that is terminated.
// A shell does the waiting, since Node would hold far more memory for the whole of the run.
const WAIT = `
trap '' HUP INT TERM
{
  while kill -0 "$0" && [ -d "$1" ]; do sleep 0.25; done
  [ ! -d "$1" ] || exec "$2" -e "$3" "$4" "$1"
} &`;
// This file is part of several bundles, and each lies somewhere in the package.
const REMOVE = `
const [, url, root] = process.argv;
const runtime = require('node:url').pathToFileURL(require('node:module').createRequire(url).resolve('superscalar/runtime'));
import(new URL('effects/files/retire.js', runtime)).then(({ removeStaging }) => removeStaging(root));`;

// Taken before a task is given the main program's environment. Node may not start without its libraries.
const env = { PATH: '/usr/bin:/bin', LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH };
const { execPath } = process;

/** Starts a detached process that removes `root`, and stops its programs, once this one has died. */
export function startJanitor(root: string): void {
  // Loaded here, so that the main thread does not pay for it.
  const { spawn } = process.getBuiltinModule('node:child_process');
  const args = ['-c', WAIT, String(process.pid), root, execPath, REMOVE, import.meta.url];
  const options = { cwd: '/', env, stdio: 'ignore', detached: true } as const;
  apartFromTask(() =>
    bypassingView(() =>
      spawn('/bin/sh', args, options)
        .on('error', () => {})
        .unref(),
    ),
  );
}
