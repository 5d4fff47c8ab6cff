// A read that began before a loop of calls fills their large input in the middle of it.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';

/** @task */
function look(table: Uint8Array, round: number): string {
  return `${table[0]}:${round}`;
}

const table = new Uint8Array(400_000);
execFileSync('mkfifo', ['pipe']);
const fd = fs.openSync('pipe', 'r+');
fs.rmSync('pipe');
fs.read(fd, table, 0, 1, null, () => fs.closeSync(fd));

function feed(): void {
  fs.writeFileSync(fd, 'x');
  while (table[0] === 0) fs.existsSync('pipe');
}

for (let round = 0; round < 9; round++) {
  console.log(look(table, round));
  if (round === 5) feed();
}
