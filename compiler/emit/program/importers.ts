import MagicString from 'magic-string';
import type { BuildLayout } from '../../types.js';
import { ts } from '../../typescript.js';

function importedBy(statement: ts.Statement): string | undefined {
  const isImport = ts.isImportDeclaration(statement) && !statement.importClause?.isTypeOnly;
  const isExport = ts.isExportDeclaration(statement) && !statement.isTypeOnly;
  return isImport || isExport ? (statement.moduleSpecifier as ts.StringLiteral | undefined)?.text : undefined;
}

/**
 * Makes the files that import an edited one load the link module first, so that a checkpoint also sees what their
 * earlier imports do. `files` are in the order in which they are evaluated.
 */
export function linkImporters(
  files: readonly ts.SourceFile[],
  edited: readonly ts.SourceFile[],
  layout: BuildLayout,
): [ts.SourceFile, MagicString][] {
  const linked = new Set<string | undefined>(edited.map(({ fileName }) => fileName));
  const edits: [ts.SourceFile, MagicString][] = [];
  for (const file of files) {
    if (linked.has(file.fileName)) continue;
    const imports = file.statements.filter(importedBy);
    const index = imports.findIndex((statement) => linked.has(layout.ownFile(file, importedBy(statement)!)));
    if (index >= 0) linked.add(file.fileName);
    if (index <= 0) continue;
    const header = `import ${JSON.stringify(layout.linkSpecifier(file))}; `;
    edits.push([file, new MagicString(file.text).appendLeft(imports[0].getStart(), header)]);
  }
  return edits;
}
