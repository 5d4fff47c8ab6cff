// What `export default` makes of an expression: a function, a table, a variable, and a cache that `@local` names.
// overlap: 2
import * as module from './settings.js';
import options from './settings.js';
import { walk } from './walk.js';

// @task @local distance
for (let steps = 0; steps < 9; steps++) {
  if (steps === 4) options.offset = 2;
  if (steps === 7) module.default.offset = 3;
  console.log(walk(steps));
}
