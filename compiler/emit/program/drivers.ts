import type { DriverEdit } from '../../plan/edits.js';
import { isLoop } from '../../syntax.js';
import { ts } from '../../typescript.js';
import type { Names } from '../names.js';
import type { Insertions } from './insertions.js';

function awaits(loop: ts.Node): boolean {
  return ts.isForOfStatement(loop) && loop.awaitModifier !== undefined;
}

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
    const [open, close] = awaits(loop) ? ['$ss.followStream(', `, () => ${round})`] : ['', ''];
    insertions.wrap(sources.get(loop)!, `(${round} = 0, ${source} = ${open}`, `${close})`);
    insertions.wrap(loop.statement, `{ ${round}++; `, ' }');
  }
  for (const { id, node, sendsThis, iterations, locals, callback } of points) {
    const state = [
      sendsThis ? 'this' : 'undefined',
      ...iterations.flatMap(({ loop }) => {
        const [source, round] = counters.get(loop)!;
        return [awaits(loop) ? `$ss.upcoming(${source})` : source, round];
      }),
      ...locals.map(names.declared),
    ];
    // Reading a variable throws if it has not been initialised yet.
    const startAfter = (rounds: string): string =>
      `try { $ss_epoch = $ss.startEpoch(${id}, [${state.join(', ')}]${rounds}); } catch {} `;
    const start = `if ($ss.due(${id}${isLoop(node) || ts.isLabeledStatement(node) ? ', true' : ''})) ${startAfter('')}`;
    if (callback) {
      const round = `if ($ss_done++ > 0 && $ss.due(${id})) ${startAfter(', $ss_done - 1')}return $ss_each(...$ss_given);`;
      insertions.wrap(callback, `(($ss_done, $ss_each) => (...$ss_given) => { ${round} })(0, `, ')');
    }
    if (ts.isStatement(node)) insertions.wrapStatement(node, start);
    else insertions.wrap(node, start);
  }
  insertions.finishBody(scope);
}
