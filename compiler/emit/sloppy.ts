// The task module is strict, and CommonJS code may not be. Where that can show, a worker gives up.
import { ts } from 'ts-morph';
import type { Symbols } from '../analysis/symbols.js';
import {
  accessOn,
  boundNames,
  calledName,
  changeOf,
  isFn,
  statementsOf,
  type Fn,
} from '../analysis/syntax.js';

const REFUSAL = "$ss.refuse('may depend on not being in strict mode')";

/** Sloppy code would get the global object, or a wrapper, for such a `this`. */
const RECEIVER_CHECK = `const $ss_receiver = (value) => (Object(value) === value ? value : ${REFUSAL});`;

/** Strict code throws these for an undeclared variable, and for a write that sloppy code ignores. */
export function checkOfCaught(name: string): string {
  return `if (${name} instanceof TypeError || ${name} instanceof ReferenceError) ${REFUSAL};`;
}

/** The same check, for the callback that takes a promise's rejection. */
const HANDLER_CHECK = `const $ss_handler = (handler) => typeof handler !== 'function' ? handler : function (...given) { ${checkOfCaught('given[0]')} return handler.apply(this, given); };`;

export const SLOPPY_CHECKS = `${RECEIVER_CHECK}\n${HANDLER_CHECK}`;

export function takesRejection(node: ts.Node): boolean {
  const call = node.parent;
  if (!ts.isCallExpression(call) || ts.isSpreadElement(node)) return false;
  return call.arguments[['catch', 'then'].indexOf(calledName(call) ?? '')] === node;
}

const RESERVED = new Set('implements interface package private protected public static'.split(' '));

/** Sloppy code may give a variable a name that strict code reserves. */
export function strictName(name: string): string {
  return RESERVED.has(name) ? `${name}$` : name;
}

/** The text for the name in a declaration, if that must change. */
export function strictBinding(node: ts.Node): string | undefined {
  if (!ts.isIdentifier(node) || !RESERVED.has(node.text)) return undefined;
  const { parent } = node;
  const isVariable =
    ts.isVariableDeclaration(parent) || ts.isParameter(parent) || ts.isBindingElement(parent);
  if (!isVariable || parent.name !== node) return undefined;
  const isShorthand =
    ts.isBindingElement(parent) &&
    ts.isObjectBindingPattern(parent.parent) &&
    !parent.propertyName &&
    !parent.dotDotDotToken;
  return `${isShorthand ? `${node.text}: ` : ''}${strictName(node.text)}`;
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
