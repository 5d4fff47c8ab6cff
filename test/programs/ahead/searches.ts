// `@speculate` marks statements with `find` and its like, and nothing shows of the calls after the one that ends them.
// overlap: 2
import { pause } from '../lib/pause.js';

/** @task */
function works(n: number): boolean {
  pause(15);
  console.log('tried', n);
  if (n === 25) throw new Error('too far');
  return n % 5 === 3;
}

const all = Array.from({ length: 30 }, (_, i) => i);
// @speculate
const first = all.find(works);
// @speculate
const last = all.slice(0, 12).findLastIndex((n) => works(n));
// @speculate
if (all.slice(4).every((n) => !works(n))) console.log('none');

function anyFrom(list: number[] | undefined): string | undefined {
  // @speculate
  return list?.some((n) => {
    console.log('before', n);
    return works(n + 1) && works(n + 6);
  }).toString();
}
console.log(first, last, anyFrom(all), anyFrom(undefined), anyFrom([0, 1]));

try {
  // @speculate
  console.log(all.slice(24).findIndex((n) => works(n)));
} catch (error) {
  console.log((error as Error).message);
}
