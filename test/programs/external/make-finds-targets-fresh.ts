// Sources come from tasks and objects from `make`, which afterwards must find nothing to do.
// needs: make
import { execFileSync, spawnSync } from 'node:child_process';
import { statSync, writeFileSync } from 'node:fs';
import { pause } from '../lib/pause.js';

writeFileSync('Makefile', '%.o: %.src\n\tcp $< $@\n');

/** @task @out source */
function generate(source: string): void {
  pause(30);
  writeFileSync(source, `text of ${source}\n`);
}

/** @task @in source @out object */
function compile(source: string, object: string): string {
  pause(30);
  return `${source}: ${execFileSync('make', [object], { encoding: 'utf8', env: { PATH: process.env.PATH } })}`;
}

const names = ['a', 'b', 'c'];
for (const name of [...names, 'a']) {
  generate(`${name}.src`);
  console.log(compile(`${name}.src`, `${name}.o`));
}
console.log(names.map((name) => statSync(`${name}.o`).mtimeMs > statSync(`${name}.src`).mtimeMs));
console.log(spawnSync('make', ['-q', 'a.o', 'b.o', 'c.o']).status);
