// A script makes up the absolute paths of a task's declared files, and a later call is never reached.
import { execFileSync } from 'node:child_process';
import { readdirSync, writeFileSync } from 'node:fs';
import { pause } from '../lib/pause.js';

writeFileSync('step.sh', 'here=$(pwd -P)\ntr a-z A-Z < "$here/in.txt" > "$here/out-$1.txt"\n');

/** @task @in source @out target */
function step(source: string, target: string, n: number): void {
  pause(n === 3 ? 300 : 20);
  if (n === 3) throw new Error(`no ${target} from ${source}`);
  execFileSync('sh', ['step.sh', String(n)]);
}

try {
  for (let n = 0; n < 7; n++) {
    writeFileSync('in.txt', `round ${n}\n`);
    step('in.txt', `out-${n}.txt`, n);
  }
} catch (error) {
  console.log((error as Error).message);
}
console.log(readdirSync('.'));
