import { ts } from 'ts-morph';
import type { StretchPlan } from '../plan/stretches.js';
import type { Names } from './names.js';
import type { Insertions } from './program/insertions.js';

export function markStretch({ id, node, locals }: StretchPlan, names: Names, insertions: Insertions): void {
  const inputs = locals.map((root) => (root === 'this' ? root : names.declared(root)));
  // Reading a variable throws if it has not been initialised yet.
  const enter = `if ($ss.surveys(${id})) try { $ss.survey(${id}, [${inputs.join(', ')}]); } catch {} `;
  if (ts.isVariableStatement(node)) {
    insertions.wrapStatement(node, enter);
    // A destructuring closes its iterator however it ends. It is a `finally` that needs neither a block nor a frame.
    const { initializer } = node.declarationList.declarations[0];
    insertions.wrap(initializer!, '([$ss.result = (', `)] = $ss.within(${id}), $ss.result)`);
  } else if (ts.isStatement(node))
    insertions.wrapStatement(node, `${enter}try { `, ` } finally { $ss.past(${id}); }`);
  else insertions.wrap(node, `${enter}try { `, ` } finally { $ss.past(${id}); }`);
}
