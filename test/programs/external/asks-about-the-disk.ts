// needs: sandbox, stat
// A script checks what kind of disk it is about to write to.
import { execSync } from 'node:child_process';

/** @task @out file */
function check(file: string) {
  return execSync(`sleep 0.2; echo ok > ${file}; stat -f -c %T .`, { encoding: 'utf8' }).trim();
}
for (let i = 0; i < 3; i++) console.log(check(`checked-${i}.txt`));
