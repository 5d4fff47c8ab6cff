// The calls of the second batch share a file only because of what the program writes after the first.
import * as fs from 'node:fs';

/** @task */
async function step(n: number): Promise<number> {
  const file = fs.readFileSync('mode', 'utf8') === 'shared' ? 'log' : `own${n}`;
  fs.appendFileSync(file, `a${n} `);
  for (let turn = 0; turn < 8 - n; turn++) await null;
  fs.appendFileSync(file, `b${n} `);
  return n;
}

fs.writeFileSync('mode', 'own');
for (let batch = 0; batch < 2; batch++) {
  await Promise.all([0, 1, 2].map((n) => step(n + 3 * batch)));
  fs.writeFileSync('mode', Date.now() > 0 ? 'shared' : 'own');
}
console.log(fs.readFileSync('log', 'utf8'));
