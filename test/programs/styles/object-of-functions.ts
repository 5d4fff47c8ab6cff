// overlap: 2
import { pause } from '../lib/pause.js';

function makeSolver(factor: number) {
  /** @task */
  function solve(n: number): number {
    pause(100);
    return n * factor;
  }
  return { solve };
}

const { solve } = makeSolver(3);
const study = {
  other: makeSolver(4),
  run(count: number) {
    for (let i = 0; i < count; i++) console.log(solve(i), this.other.solve(i));
  },
};
study.run(4);
