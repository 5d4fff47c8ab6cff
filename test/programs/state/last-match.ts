// Old code reads the groups of the latest match from RegExp, before a call and after one.
import { pause } from '../lib/pause.js';

/** @task */
function unitOf(size: string): boolean {
  pause(30);
  return /\d+(\w+)/.test(size);
}

for (const line of ['a=1km', 'b=2kg', 'c=3ms']) {
  if (/=(.*)/.test(line)) console.log(unitOf(RegExp.$1), RegExp.$1);
}
