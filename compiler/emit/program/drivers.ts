import type { DriverEdit } from '../../plan/edits.js';
import { isLoop } from '../../syntax.js';
import { ts } from '../../typescript.js';
import type { Names } from '../names.js';
import type { Insertions } from './insertions.js';

/** At each point the program sends the scout ahead, if it is not there already, with all that it needs to go on. */
export function addResumePoints(
  { scope, points, endsEpoch }: DriverEdit,
  names: Names,
  insertions: Insertions,
): void {
  const sources = new Map(
    points.flatMap(({ iterations }) => iterations).map(({ loop, source }) => [loop, source]),
  );
  const counters = new Map(
    [...sources.keys()].map((loop, id) => [loop, [`$ss_source${id}`, `$ss_round${id}`]]),
  );
  insertions.wrapBody(
    scope,
    `let ${['$ss_epoch', ...counters.values()].flat().join(', ')}; ${endsEpoch ? 'try { ' : ''}`,
    endsEpoch ? ' } finally { if ($ss_epoch) $ss.leave($ss_epoch); }' : '',
  );
  for (const [loop, [source, round]] of counters) {
    insertions.wrap(sources.get(loop)!, `(${round} = 0, ${source} = `, ')');
    insertions.wrap(loop.statement, `{ ${round}++; `, ' }');
  }
  for (const { id, node, sendsThis, iterations, locals } of points) {
    const state = [
      sendsThis ? 'this' : 'undefined',
      ...iterations.flatMap(({ loop }) => counters.get(loop)!),
      ...locals.map(names.declared),
    ];
    // Reading a variable throws if it has not been initialised yet.
    const start = `if ($ss.due(${id}${isLoop(node) || ts.isLabeledStatement(node) ? ', true' : ''})) try { $ss_epoch = $ss.startEpoch(${id}, [${state.join(', ')}]); } catch {} `;
    if (ts.isStatement(node)) insertions.wrapStatement(node, start);
    else insertions.wrap(node, start);
  }
  insertions.finishBody(scope);
}
