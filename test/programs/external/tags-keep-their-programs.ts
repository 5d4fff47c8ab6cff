// Tasks that need a worker, or may act in any order, start programs that use the files which they have just written.
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';

writeFileSync('double.sh', 'echo $(( $(cat case.txt) * 2 )) > "$1"\n');

function solve(n: number, target: string): string {
  writeFileSync('case.txt', `${n}`);
  execFileSync('sh', ['double.sh', target]);
  return readFileSync(target, 'utf8');
}

/** @task @timeout 5m */
function timed(n: number): string {
  return solve(n, 'timed.txt');
}

/** @task @retries 1 @out target */
function retried(n: number, target: string): string {
  return solve(n, target);
}

/** @task @unordered */
function unordered(n: number): string {
  return execFileSync('expr', [`${n}`, '+', '1'], { encoding: 'utf8' });
}

for (let n = 1; n < 4; n++) console.log(timed(n), retried(n + 10, 'retried.txt'), unordered(n));
