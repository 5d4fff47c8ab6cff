// A script that is started by its own name is watched as its interpreter would be.
// needs: sandbox, bash
// overlap: 2
import { execFileSync } from 'node:child_process';
import { mkdirSync, utimesSync, writeFileSync } from 'node:fs';

const SCRIPTS = {
  posix: '#!/bin/sh -e\necho "$1" > "out/posix-$1"\ncat "out/posix-$1"',
  bash: '#!/bin/bash\nif [ out -nt bash ]; then echo "newer $1"; else echo "older $1"; fi',
  found: '#!/usr/bin/env sh\nprintf "#!/bin/sh\\necho made\\n" > "made-$1"; chmod +x "made-$1"; "./made-$1"; echo exit >> "made-$1"',
};
mkdirSync('out');
for (const [name, text] of Object.entries(SCRIPTS)) writeFileSync(name, `${text}\n`, { mode: 0o755 });

utimesSync('bash', 1e9, 1e9);

/** @task */
function start(name: string, n: number): string {
  return execFileSync(`./${name}`, [`${n}`], { encoding: 'utf8' });
}
for (const name of Object.keys(SCRIPTS)) for (let n = 0; n < 4; n++) console.log(start(name, n));
