// The edits would show in the text of a task or a driver, and break it for whoever evaluates that text elsewhere.
import { ts } from 'ts-morph';
import type { Analysis } from '../analysis/analysis.js';
import { accessOn, callOf, callTaking, isReference, keyOf, outer, walk } from '../analysis/syntax.js';
import type { Insertions } from './insertions.js';

function becomesText(use: ts.Node): boolean {
  const access = accessOn(use);
  if (access) return keyOf(access) === 'toString' && callOf(access) !== undefined;
  const { parent } = outer(use);
  if (ts.isTemplateSpan(parent)) return !ts.isTaggedTemplateExpression(parent.parent.parent);
  if (ts.isBinaryExpression(parent)) return parent.operatorToken.kind === ts.SyntaxKind.PlusToken;
  return /^(String|Function\.prototype\.toString\.call)$/.test(callTaking(use)?.expression.getText() ?? '');
}

/** Where a module takes the text of such a function of its own, it gets that of an unedited copy at its end. */
export function showOriginalText({ symbols, drivers }: Analysis, insertions: Insertions): void {
  let count = 0;
  for (const file of insertions.files) {
    walk(file, (use) => {
      const symbol = isReference(use) && becomesText(use) ? symbols.named(use) : undefined;
      const fn = symbol && !symbols.isReassigned(symbol) ? symbols.functionOf(symbol) : undefined;
      if (fn?.getSourceFile() !== file || !(drivers.tasks.has(fn) || drivers.isDriver(fn))) return;
      const name = `$ss_text${count++}`;
      const text = fn.getText().replace(/^export\s+(default\s+)?/, '');
      insertions.wrap(use, `${name}(`, ')');
      insertions.wrapRange(file, file.end, file.end, '', `\nfunction ${name}() { return ${text}; }\n`);
    });
  }
}
