import { calledName, findOwn } from '../syntax.js';
import { ts } from '../typescript.js';
import { statementAt } from './targets.js';

/** Functions that call their callback until it gives a true value, or a false one. Arrays and lodash have these. */
const UNTIL_TRUE = /^(find(Last)?(Index|Key)?|some|any)$/;
const UNTIL_FALSE = /^(every|all|(take|drop)(Right)?While)$/;

/** What the callback of a search gives so that it goes on. */
export function goesOnWith(call: ts.CallExpression): boolean {
  return UNTIL_FALSE.test(calledName(call) ?? '');
}

export function searchAt(token: ts.Node): ts.Statement | undefined {
  const statement = statementAt(token);
  return statement && searchesIn(statement).length > 0 ? statement : undefined;
}

export function searchesIn(statement: ts.Node): ts.CallExpression[] {
  return findOwn(statement, ts.isCallExpression).filter(
    (call) =>
      (UNTIL_TRUE.test(calledName(call) ?? '') || goesOnWith(call)) &&
      !call.expression.getText().startsWith('Promise.'),
  );
}
