// overlap: 2
// Half-way through, the program turns colours on and narrows its umask.
import { pause } from '../lib/pause.js';

/** @task */
function show(n: number) {
  pause(20);
  console.log({ n });
}

/** @task */
function modeFor(n: number) {
  pause(20);
  return `${n} ${(0o777 & ~process.umask()).toString(8)}`;
}

for (let n = 0; n < 6; n++) {
  if (n === 3) {
    delete process.env.NO_COLOR;
    process.env.FORCE_COLOR = '1';
  }
  show(n);
}
for (let n = 0; n < 6; n++) {
  if (n === 3) process.umask(0o077);
  console.log(modeFor(n));
}
