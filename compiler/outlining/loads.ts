// A worker must not run the program's modules. So what a `require` inside a function gives is one more outer variable.
import type { Analysis } from '../analysis/analysis.js';
import { LOADED } from '../analysis/loads.js';
import type { Splice } from '../rewriting.js';
import { contains, isFn, scopeOf, walk } from '../syntax.js';
import { ts } from '../typescript.js';

/** The calls of `require` for the program's own modules that tasks may make. */
export function findLateLoads({ symbols, annotations, drivers }: Analysis): ts.CallExpression[] {
  const tasks = [...annotations.tasks, ...(annotations.statements ?? [])].map(({ node }): ts.Node => node);
  const leadsToTasks = (code: ts.Node): boolean =>
    [...tasks, ...drivers.scopes].some((node) => contains(code, node));
  const isLate = (call: ts.CallExpression): boolean => {
    const [{ expression: callee }, [specifier, other]] = [call, call.arguments];
    if (!ts.isIdentifier(callee) || callee.text !== 'require' || symbols.named(callee)) return false;
    if (!specifier || other || !ts.isStringLiteral(specifier) || symbols.isExternal(specifier)) return false;
    // A bracket would continue a line that has no semicolon.
    if (ts.findAncestor(call, ts.isStatement)!.getStart() === call.getStart()) return false;
    // The way to a task must keep its types.
    const target = symbols.checker.getSymbolAtLocation(specifier)?.valueDeclaration;
    if (target && leadsToTasks(target.getSourceFile())) return false;
    const scope = scopeOf(call);
    return tasks.some((task) => contains(task, call)) || (scope && isFn(scope) && !leadsToTasks(scope));
  };
  const found: ts.CallExpression[] = [];
  for (const file of symbols.files.filter(({ text }) => /\brequire\s*\(\s*['"]\./.test(text)))
    walk(file, (node) => {
      if (ts.isCallExpression(node) && isLate(node)) found.push(node);
    });
  return found;
}

/** Gives the splice before the call, the one after it, and the declaration. */
export function splicesOfLoad(call: ts.CallExpression, id: number): Splice[] {
  return [
    [call.getStart(), `(${LOADED}${id} ?? `] as const,
    [call.end, ')'] as const,
    [call.getSourceFile().end, `\n;var ${LOADED}${id};`] as const,
  ].map(([at, text]) => ({ start: at, end: at, text }));
}
