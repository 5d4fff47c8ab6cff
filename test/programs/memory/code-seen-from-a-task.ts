// A task gives back the raw strings of a template, and the text of the program's functions.
import { pause } from '../lib/pause.js';

const rawOf = (strings: TemplateStringsArray, _: number): readonly string[] => strings.raw;
const textOf = (fn: unknown): string => String(fn);

function helper(n: number): number {
  if (n > 0) {
    return n + 1;
  }
  return 0;
}

/** @task */
function raw(n: number): readonly string[] {
  pause(20);
  return rawOf`a${n}b`;
}

/** @task */
function text(): string {
  pause(20);
  return textOf(helper);
}

const [raws, texts] = [[0, 1, 2, 3].map(raw), [0, 1, 2, 3].map(text)];
console.log(new Set(raws).size, texts.filter((each) => each === textOf(helper)).length);
