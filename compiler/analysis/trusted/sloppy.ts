// The task module is strict, and CommonJS code may not be. Where that can show, a worker gives up.
import {
  accessOn,
  boundNames,
  calledName,
  changeOf,
  isFn,
  isReservedWhenStrict,
  statementsOf,
  type Fn,
} from '../../syntax.js';
import { ts } from '../../typescript.js';
import type { Symbols } from '../symbols.js';

export function takesRejection(node: ts.Node): boolean {
  const call = node.parent;
  if (!ts.isCallExpression(call) || ts.isSpreadElement(node)) return false;
  return call.arguments[['catch', 'then'].indexOf(calledName(call) ?? '')] === node;
}

/** Whether it declares a variable whose name strict code reserves. */
export function bindsReservedName(node: ts.Node): node is ts.Identifier {
  if (!ts.isIdentifier(node) || !isReservedWhenStrict(node.text)) return false;
  const { parent } = node;
  const isVariable =
    ts.isVariableDeclaration(parent) || ts.isParameter(parent) || ts.isBindingElement(parent);
  return isVariable && parent.name === node;
}

function makesStrict(node: ts.Node): boolean {
  if (!ts.isSourceFile(node) && !isFn(node)) return ts.isClassLike(node);
  const statements = statementsOf(node);
  const [first] = statements;
  const isExported = (statement: ts.Node): boolean =>
    (ts.getCombinedModifierFlags(statement as ts.Declaration) & ts.ModifierFlags.Export) !== 0;
  return (
    (first !== undefined && /^(['"])use strict\1/.test(first.getText())) ||
    statements.some((statement) => ts.isImportDeclaration(statement) || isExported(statement))
  );
}

/** For a node of a CommonJS file. */
export function mayBeSloppy(node: ts.Node): boolean {
  return ts.findAncestor(node, makesStrict) === undefined;
}

/** In sloppy code, a change to a parameter shows in `arguments`, and the other way round. */
export function aliasesParameters(use: ts.Node, owner: Fn, symbols: Symbols): boolean {
  const element = accessOn(use);
  return (
    (element !== undefined && changeOf(element) !== undefined) ||
    owner.parameters
      .flatMap(({ name }) => boundNames(name))
      .some((name) => symbols.isReassigned(symbols.named(name)!))
  );
}
