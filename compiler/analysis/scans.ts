// Predicts whether a task goes through its containers, or only looks entries up. A mistake costs time.
import { accessOn, callTaking, keyOf, outer } from '../syntax.js';
import { ts } from '../typescript.js';

const VISITS =
  /^(forEach|map|flatMap|filter|reduce|find(Last)?(Index)?|some|every|includes|indexOf|join|slice|keys|values|entries)$/;

function visitsAll(use: ts.Node): boolean {
  const { parent } = outer(use);
  if (ts.isForOfStatement(parent) || ts.isForInStatement(parent) || ts.isSpreadElement(parent)) return true;
  const access = accessOn(use);
  if (access === undefined)
    return /^Object\.(keys|values|entries)$/.test(callTaking(use)?.expression.getText() ?? '');
  const { parent: test } = outer(access);
  return keyOf(access) === 'length'
    ? ts.isForStatement(test.parent) && test.parent.condition === test
    : VISITS.test(keyOf(access) ?? '');
}

function looksUp(use: ts.Node): boolean {
  const access = accessOn(use);
  return access !== undefined && /^(get|has|at|)$/.test(keyOf(access) ?? '');
}

/** Each list has the uses of one input. */
export function scansItsInputs(inputs: readonly (readonly ts.Node[])[]): boolean {
  const others = inputs.filter((uses) => !uses.some(visitsAll));
  return others.length < inputs.length && !others.some((uses) => uses.some(looksUp));
}
