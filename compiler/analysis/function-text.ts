import { accessOn, callOf, callTaking, isFn, isReference, keyOf, outer, walk, type Fn } from '../syntax.js';
import { ts } from '../typescript.js';
import type { Analysis } from './analysis.js';

export interface UseAsText {
  readonly use: ts.Node;
  readonly fn: Fn;
}

function becomesText(use: ts.Node): boolean {
  const access = accessOn(use);
  if (access) return keyOf(access) === 'toString' && callOf(access) !== undefined;
  const { parent } = outer(use);
  if (ts.isTemplateSpan(parent)) return !ts.isTaggedTemplateExpression(parent.parent.parent);
  if (ts.isBinaryExpression(parent)) return parent.operatorToken.kind === ts.SyntaxKind.PlusToken;
  return /^(String|Function\.prototype\.toString\.call)$/.test(callTaking(use)?.expression.getText() ?? '');
}

/** Where a module takes the text of a task or a driver of its own, as it may to evaluate that elsewhere. */
export function findUsesAsText({ symbols, drivers }: Analysis): UseAsText[] {
  const functions = new Set([...drivers.tasks.keys(), ...drivers.scopes.filter(isFn)]);
  const uses: UseAsText[] = [];
  for (const file of new Set([...functions].map((fn) => fn.getSourceFile()))) {
    walk(file, (use) => {
      const symbol = isReference(use) && becomesText(use) ? symbols.named(use) : undefined;
      const fn = symbol && !symbols.isReassigned(symbol) ? symbols.functionOf(symbol) : undefined;
      if (fn?.getSourceFile() === file && functions.has(fn)) uses.push({ use, fn });
    });
  }
  return uses;
}
