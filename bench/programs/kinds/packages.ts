import { marked } from 'marked';
import { count, nap } from './nap.js';

/** @task */
function render(n: number): string {
  nap();
  return marked.parseInline(`*${n}*`, { async: false });
}

let length = 0;
for (let n = 0; n < count; n++) length += render(n).length;
console.log(length);
