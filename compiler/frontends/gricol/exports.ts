// Checks that a computation's function exists, since a missing export would end the program as it loads.
import { ExperimentError } from '../../../runtime/workflows/experiments/runs.js';
import { adviseOnName } from '../../../runtime/workflows/gricol/expression.js';
import { ts } from '../../typescript.js';

function has(node: ts.Node, modifier: ts.SyntaxKind): boolean {
  return ts.canHaveModifiers(node) && (ts.getModifiers(node) ?? []).some(({ kind }) => kind === modifier);
}

/** Undefined if they cannot be listed from this statement alone. */
function namesExportedBy(statement: ts.Statement): string[] | undefined {
  if (ts.isExportAssignment(statement)) return statement.isExportEquals ? undefined : ['default'];
  if (ts.isExportDeclaration(statement)) {
    const clause = statement.exportClause;
    return clause && ts.isNamedExports(clause) ? clause.elements.map(({ name }) => name.text) : undefined;
  }
  if (!has(statement, ts.SyntaxKind.ExportKeyword)) return [];
  if (has(statement, ts.SyntaxKind.DefaultKeyword)) return ['default'];
  if (ts.isFunctionDeclaration(statement)) return [statement.name?.text ?? ''];
  const names = ts.isVariableStatement(statement)
    ? statement.declarationList.declarations.map(({ name }) => name)
    : [];
  return names.every(ts.isIdentifier) ? names.map(({ text }) => text) : undefined;
}

export function validateExport(file: string, text: string, name: string): void {
  if (!/\.[cm]?[jt]sx?$/.test(file))
    throw new ExperimentError(
      `${file} is not TypeScript or JavaScript.`,
      'Run other programs with "command".',
    );
  const { statements } = ts.createSourceFile(file, text, ts.ScriptTarget.Latest);
  const lists = statements.map(namesExportedBy);
  if (!lists.every((list) => list !== undefined) || /\bexports\b/.test(text)) return;
  const names = lists.flat();
  if (!names.includes(name))
    throw new ExperimentError(
      `${file} exports no function called ${name}.`,
      names.length > 0 ? adviseOnName(name, names) : 'Put "export" before it.',
    );
}
