// A method task reads one field of its object, while the loop adds to others and calls a callback.
// overlap: 2
import { pause } from '../lib/pause.js';

class Survey {
  #total = 0;
  readonly seen: number[] = [];
  constructor(
    private readonly options: { scale: number },
    private readonly onResult: (value: number) => void,
  ) {}

  /** @task */
  measure(n: number): number {
    pause(150);
    return n * this.options.scale;
  }

  run(inputs: Map<string, number>): number {
    for (const [, n] of inputs.entries()) {
      const value = this.measure(n);
      this.#total += value;
      this.seen.push(value);
      this.onResult(value);
    }
    return this.#total;
  }
}

const survey = new Survey({ scale: 3 }, (value) => console.log('got', value));
console.log(survey.run(new Map([...'abcdef'].map((key, i) => [key, i]))), survey.seen);
