// overlap: 2
// No other thread can make this instance, which must hold up only the calls that need it.
import { pause } from '../lib/pause.js';

class Scale {
  readonly #factor: number;

  constructor({ factor }: { factor: number }) {
    this.#factor = factor;
  }

  /** @task */
  apply(n: number): number {
    return n * this.#factor;
  }
}

/** @task */
function work(n: number): number {
  pause(60);
  return n + 1;
}

const scale = new Scale({ factor: 3 });
for (let n = 0; n < 4; n++) console.log(work(n));
for (let n = 0; n < 2; n++) console.log(scale.apply(n));
