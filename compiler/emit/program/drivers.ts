import type { DriverEdit } from '../../plan/edits.js';
import { contains, isLoop, scopeOf } from '../../syntax.js';
import { ts } from '../../typescript.js';
import type { Names } from '../names.js';
import type { Insertions } from './insertions.js';
import { outOfFrame } from './nesting.js';

function awaits(loop: ts.Node): boolean {
  return ts.isForOfStatement(loop) && loop.awaitModifier !== undefined;
}

/** At each point the program sends the scout ahead, if it is not there already, with all that it needs to go on. */
export function addResumePoints(
  { scope, points, endsEpoch, isRecursive }: DriverEdit,
  names: Names,
  insertions: Insertions,
): void {
  const sources = new Map(
    points.flatMap(({ iterations }) => iterations).map(({ loop, source }) => [loop, source]),
  );
  const counters = new Map(
    [...sources.keys()].map((loop, id) => [loop, [`$ss_source${id}`, `$ss_round${id}`]]),
  );
  const variables = [...(isRecursive ? [] : ['$ss_epoch']), ...counters.values()].flat();
  insertions.wrapBody(
    scope,
    `${variables.length > 0 ? `let ${variables.join(', ')}; ` : ''}${endsEpoch ? 'try { ' : ''}`,
    endsEpoch ? ' } finally { if ($ss_epoch) $ss.leave($ss_epoch); }' : '',
  );
  for (const [loop, [source, round]] of counters) {
    const [open, close] = awaits(loop) ? ['$ss.followStream(', `, () => ${round})`] : ['', ''];
    insertions.wrap(sources.get(loop)!, `(${round} = 0, ${source} = ${open}`, `${close})`);
    insertions.wrap(loop.statement, `{ ${round}++; `, ' }');
  }
  // Any other variable is left to the closure, which reads it inside its `try`.
  const isSureToBeSet = ({ valueDeclaration: node }: ts.Symbol): boolean =>
    node !== undefined &&
    scopeOf(node) === scope &&
    !ts.findAncestor(node, (found) => ts.isCaseBlock(found) && contains(scope, found));
  const followed = new Set<ts.Node>();
  for (const { id, node, sendsThis, iterations, locals, callback, adjacent } of points) {
    const self = isRecursive ? '$ss_this' : 'this';
    const state = [
      sendsThis ? self : 'undefined',
      ...iterations.flatMap(({ loop }) => {
        const [source, round] = counters.get(loop)!;
        return [awaits(loop) ? `$ss.upcoming(${source})` : source, round];
      }),
      ...locals.map((symbol) => names.sent(symbol, names.declared(symbol))),
    ];
    // Reading a variable throws if it has not been initialised yet.
    const startAfter = (rounds: string): string => {
      const call = `$ss.startEpoch(${id}, [${state.join(', ')}]${rounds});`;
      if (!isRecursive) return `try { $ss_epoch = ${call} } catch {} `;
      const own = [
        ...iterations.flatMap(({ loop }) => counters.get(loop)!),
        ...locals.filter(isSureToBeSet).map((symbol) => names.declared(symbol)!),
      ];
      const given = [
        ...(sendsThis ? [[self, 'this'] as const] : []),
        ...own.map((name) => [name, name] as const),
      ];
      return `${outOfFrame(`{ try { ${call} } catch {} }`, given)}; `;
    };
    const start = `if ($ss.due(${id}${isLoop(node) || ts.isLabeledStatement(node) ? ', true' : ''})) ${startAfter('')}`;
    // A loop's point and those inside it can have the same call.
    if (adjacent && !followed.has(adjacent.callback)) {
      const { task, list, method } = adjacent;
      followed.add(adjacent.callback);
      insertions.wrap(adjacent.callback, `$ss.adjacent.follow(${task}, ${list.text}, '${method}', `, ')');
    }
    if (callback) {
      const round = `if ($ss_done++ > 0 && $ss.due(${id})) ${startAfter(', $ss_done - 1')}return $ss_each(...$ss_given);`;
      insertions.wrap(callback, `(($ss_done, $ss_each) => (...$ss_given) => { ${round} })(0, `, ')');
    }
    if (ts.isStatement(node)) insertions.wrapStatement(node, start);
    else insertions.wrapBody(scope, start);
  }
}
