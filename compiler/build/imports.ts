import { calledName, isErased, isReference } from '../syntax.js';
import { ts } from '../typescript.js';

/**
 * The modules that a file loads at run time, without transpiling it: declarations, then calls. An import of a
 * type is taken for that of a value if a local variable has the same name.
 */
export function likelyImports(file: ts.SourceFile): string[] {
  const used = new Set<string>();
  const called: string[] = [];
  // A stack, because generated sums and chains nest deeper than recursion could follow.
  const pending: ts.Node[] = [file];
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (isReference(node)) used.add(node.text);
    else if (ts.isExportSpecifier(node)) used.add((node.propertyName ?? node.name).text);
    else if (
      ts.isCallExpression(node) &&
      node.arguments.length > 0 &&
      ts.isStringLiteralLike(node.arguments[0])
    ) {
      const loads = node.expression.kind === ts.SyntaxKind.ImportKeyword || calledName(node) === 'require';
      if (loads) called.push(node.arguments[0].text);
    }
    if (!isErased(node)) ts.forEachChild(node, (child) => void pending.push(child));
  }
  const declared = file.statements.flatMap((statement) => {
    const specifier = loadedBy(statement, used);
    return specifier && ts.isStringLiteralLike(specifier) ? specifier.text : [];
  });
  return [...declared, ...called.reverse()];
}

function loadedBy(statement: ts.Statement, used: ReadonlySet<string>): ts.Expression | undefined {
  if (ts.isExportDeclaration(statement)) return statement.isTypeOnly ? undefined : statement.moduleSpecifier;
  if (ts.isImportEqualsDeclaration(statement) && ts.isExternalModuleReference(statement.moduleReference))
    return used.has(statement.name.text) ? statement.moduleReference.expression : undefined;
  if (!ts.isImportDeclaration(statement)) return undefined;
  if (statement.importClause === undefined) return statement.moduleSpecifier;
  const { name, namedBindings: bindings } = statement.importClause;
  const bound = bindings && ts.isNamedImports(bindings) ? bindings.elements : [bindings];
  const isUsed = [name, ...bound.map((each) => each?.name)].some((each) => each && used.has(each.text));
  return isUsed ? statement.moduleSpecifier : undefined;
}
