// lodash: each call parses property paths that no earlier call has used, and the main program uses the package too.
// overlap: 2
import _ from 'lodash';
import { pause } from '../lib/pause.js';

/** @task */
function summarise(rows: { site: { readings: number[] } }[], column: number): [number, string[]] {
  pause(100);
  const path = `site.readings[${column}]`;
  return [_.sumBy(rows, (row) => _.get(row, path) as number), _.toPath(path)];
}

const rows = _.times(50, (n) => ({ site: { readings: _.range(n, n + 8) } }));
for (let column = 0; column < 8; column++)
  console.log(summarise(rows, column), _.get(rows, `[${column}].site.readings[1]`));
