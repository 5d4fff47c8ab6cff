// A program can see the modes of its own files, so it must not have run before the umask was narrowed.
// needs: sandbox
import { execSync } from 'node:child_process';
import { pause } from '../lib/pause.js';

/** @task */
function modeOfNewFile(n: number): string {
  const mode = execSync(`touch made-${n}; umask; stat -c %a made-${n}`, { encoding: 'utf8' });
  if (n === 0) pause(700);
  return mode;
}

for (let n = 0; n < 4; n++) {
  if (n === 1) process.umask(0o077);
  console.log(modeOfNewFile(n));
}
