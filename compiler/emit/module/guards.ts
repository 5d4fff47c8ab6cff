import type { CodeGuard } from '../../plan/code.js';
import { accessOn, callOf } from '../../syntax.js';
import { ts } from '../../typescript.js';
import { strictName, type Names } from '../names.js';
import { drawFrom, registerAtSite, type Wrapping } from '../registrations.js';

/** `guards` go from the outermost. */
export function wrappingOf(
  guards: readonly CodeGuard[],
  node: ts.Node,
  names: Names,
  marked: readonly ts.Symbol[],
): Wrapping {
  return guards
    .map((guard) => textOf(guard, node, names, marked))
    .reduce((outer, inner) => [outer[0] + inner[0], inner[1] + outer[1]]);
}

function textOf(guard: CodeGuard, node: ts.Node, names: Names, marked: readonly ts.Symbol[]): Wrapping {
  switch (guard.kind) {
    case 'use':
    case 'write':
    case 'whole':
      return [`$ss.${guard.kind}(`, ')'];
    case 'read':
      return ['$ss.read(', guard.key === undefined ? ')' : `, ${JSON.stringify(guard.key)})`];
    case 'register':
      return registerAtSite(guard.portable, names.of, names);
    case 'draw':
      return drawFrom(guard.site, guard.key);
    case 'memo':
      if (guard.use === 'predicts') return [' $ss.functions.memos.tableOf(', ')'];
      if (guard.use === 'inspects') return [' $ss.memos.inspect(', ')'];
      return [' $ss.memos.open(', `, ${(guard.given?.map(strictName) ?? ['$ss']).join(', ')})`];
    case 'handler':
      return ['$ss_handler(', ')'];
    case 'look-behind':
      return passThrough('$ss.lookBehind', node);
    case 'mark':
      return marked.includes(guard.array)
        ? [`$ss.markRead($ss_marks${marked.indexOf(guard.array)}, (`, '))']
        : ['', ''];
    case 'fill-key':
      return ['$ss_key = (', ')'];
    case 'fill-store':
      return [`$ss_cursor${guard.cursor}.store(${names.of(guard.array)}, $ss_key, `, ')'];
    case 'fill-read':
      return [`$ss_cursor${guard.cursor}.read(${names.of(guard.array)}, (`, '))'];
    case 'fill-method':
      return [' $ss.fills.via(', `, '${guard.method}')`];
    case 'fill-expose':
      return guard.array
        ? [`($ss.fills.expose(${names.of(guard.array)}), `, ')']
        : passThrough('$ss.fills.expose', node);
  }
}

/** Hands an expression to a function that gives it back. */
function passThrough(callee: string, node: ts.Node): Wrapping {
  let chain = node;
  while (accessOn(chain)) chain = accessOn(chain)!;
  return ts.isNewExpression(callOf(chain) ?? chain) ? [`(${callee}(`, '))'] : [` ${callee}(`, ')'];
}
