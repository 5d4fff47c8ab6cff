// Finds where the program handles a class, one of its methods or a bound function as a value.
import {
  accessOn,
  callOf,
  changeOf,
  inner,
  isAccess,
  isFn,
  isPlainAssignment,
  isReference,
  isStatic,
  isThis,
  keyOf,
  nameOfMember,
  outer,
  walk,
  type Class,
  type Fn,
} from '../syntax.js';
import { ts } from '../typescript.js';
import type { Analysis } from './analysis.js';

export interface MemberValue {
  /** The expression, whose type says where the value may end up. */
  readonly use: ts.Node;
  /** What it may be. For a call of `bind`, what it may be bound from. */
  readonly targets: readonly (Class | Fn)[];
  /** For a call of `bind`, the function in front of it. */
  readonly bound: ts.Node | undefined;
  /** In `this.key = ...`. The class may declare a method of that name, so its type need not show the value. */
  readonly field: { readonly owner: Class | undefined; readonly key: string | undefined } | undefined;
}

type Facts = Pick<Analysis, 'symbols' | 'callees' | 'classes'>;

function isOnlyNamed(use: ts.Node): boolean {
  const { parent } = outer(use);
  return (
    accessOn(use) !== undefined ||
    callOf(use) !== undefined ||
    changeOf(use) !== undefined ||
    ts.isExpressionWithTypeArguments(parent) ||
    ts.isExportAssignment(parent) ||
    (ts.isBinaryExpression(parent) && parent.operatorToken.kind === ts.SyntaxKind.InstanceOfKeyword)
  );
}

function fieldFor(use: ts.Node): MemberValue['field'] {
  const { parent } = outer(use);
  const target = isPlainAssignment(parent) ? inner(parent.left) : undefined;
  if (!target || !isAccess(target) || !isThis(inner(target.expression))) return undefined;
  return { owner: ts.findAncestor(use, ts.isClassLike), key: keyOf(target) };
}

function valueAt(use: ts.Node, { symbols, callees, classes }: Facts): MemberValue | undefined {
  // Nothing outside an instance can get at its private method.
  const canBeNamed = (fn: Fn): boolean =>
    ts.isMethodDeclaration(fn) &&
    ts.isClassLike(fn.parent) &&
    classes.canCopy(fn.parent) &&
    (nameOfMember(fn) ?? '#')[0] !== '#' &&
    (!isStatic(fn) || nameOfMember(fn) !== 'name');
  const callee = ts.isCallExpression(use) && !ts.isOptionalChain(use) ? use.expression : undefined;
  const bound = callee && isAccess(callee) && keyOf(callee) === 'bind' ? callee.expression : undefined;
  let targets: readonly (Class | Fn)[] = [];
  if (bound)
    targets = callees.functionsOf(bound).filter((fn) => !ts.isClassLike(fn.parent) || canBeNamed(fn));
  else if ((isReference(use) || isAccess(use)) && !isOnlyNamed(use)) {
    const type = callees.classOf(use);
    if (type) targets = classes.canCopy(type) ? [type] : [];
    else if (isAccess(use) && symbols.membersNamed(keyOf(use) ?? '#').some(isFn))
      targets = callees.functionsOf(use).filter(canBeNamed);
  }
  return targets.length > 0 ? { use, targets, bound, field: fieldFor(use) } : undefined;
}

/** What a task makes stays on its worker. */
export function findMemberValues(facts: Facts & Pick<Analysis, 'drivers'>): MemberValue[] {
  const found: MemberValue[] = [];
  for (const file of facts.symbols.files) {
    walk(file, (node) => {
      const value = valueAt(node, facts);
      if (value) found.push(value);
      return !facts.drivers.tasks.has(node);
    });
  }
  return found;
}
