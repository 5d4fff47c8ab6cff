// Tasks and pieces whose bodies are expressions, and which make several calls of tasks themselves.
// overlap: 2
import { pause } from '../lib/pause.js';

/** @task */
const next = (n: number): number => (pause(20), n + 1);

/** @task */
const both = (n: number): number => next(n) + next(n + 1);

/** @task */
const later = async (n: number): Promise<number> => next(n) * next(2 * n);

console.log([1, 2, 3].map(both), await later(4));

const notes: number[] = [];
function note(n: number): number {
  const made = next(n);
  notes.push(made);
  return made;
}

let best = 0;
// @task
for (const n of [5, 6, 7]) best = Math.max(best, note(note(n)));
console.log(best, notes);
