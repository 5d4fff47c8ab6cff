import path from 'node:path';
import { Failure } from '../diagnostics/failure.js';
import { displayPath } from '../diagnostics/format.js';
import { ts } from '../typescript.js';
import type { ModuleFormat } from './transpile.js';

type FormatHost = Pick<ts.ModuleResolutionHost, 'fileExists' | 'readFile'>;

/** The `type` of the package.json that governs a folder. */
export function packageType(folder: string, disk: FormatHost): ModuleFormat | undefined {
  const manifest = ts.findConfigFile(folder, (file) => disk.fileExists(file), 'package.json');
  if (manifest === undefined) return undefined;
  try {
    const { type } = JSON.parse(disk.readFile(manifest) ?? '') as { type?: unknown };
    return type === 'module' || type === 'commonjs' ? type : undefined;
  } catch (error) {
    throw new Failure(
      `${displayPath(manifest)} cannot be read as JSON: ${String(error)}`,
      'Correct the file.',
    );
  }
}

/** What a file's extension or package says that it is, if either does. */
export function declaredFormat(fileName: string, disk: FormatHost): ModuleFormat | undefined {
  if (/\.m[jt]s$/.test(fileName)) return 'module';
  return /\.c[jt]s$/.test(fileName) ? 'commonjs' : packageType(path.dirname(fileName), disk);
}

const COMMONJS_NAMES = ['require', 'module', 'exports', '__filename', '__dirname'];

/** Whether a file could not run as CommonJS: it awaits at its top level, or declares one of CommonJS's names. */
export function needsEsModule(file: ts.SourceFile): boolean {
  const awaits = (node: ts.Node): boolean | undefined => {
    if (ts.isAwaitExpression(node) || (ts.isForOfStatement(node) && node.awaitModifier)) return true;
    return !ts.isFunctionLike(node) && ts.forEachChild(node, awaits);
  };
  const redeclares = (statement: ts.Statement): boolean =>
    ts.isVariableStatement(statement) &&
    (statement.declarationList.flags & ts.NodeFlags.BlockScoped) !== 0 &&
    statement.declarationList.declarations.some(
      ({ name, initializer }) => initializer && ts.isIdentifier(name) && COMMONJS_NAMES.includes(name.text),
    );
  return file.statements.some(redeclares) || awaits(file) === true;
}

/** Whether a file uses `require`, `module` or the like, and has no syntax of ES modules. */
export function looksLikeCommonJs(file: ts.SourceFile): boolean {
  const hasModuleSyntax = file.statements.some(
    (statement) =>
      ts.isImportDeclaration(statement) ||
      ts.isExportDeclaration(statement) ||
      (ts.isExportAssignment(statement) && !statement.isExportEquals) ||
      (ts.canHaveModifiers(statement) &&
        ts.getModifiers(statement)?.some(({ kind }) => kind === ts.SyntaxKind.ExportKeyword)),
  );
  const usesCommonJs = (node: ts.Node): boolean | undefined =>
    ts.isExternalModuleReference(node) ||
    ts.isExportAssignment(node) ||
    (ts.isIdentifier(node) && COMMONJS_NAMES.includes(node.text)) ||
    ts.forEachChild(node, usesCommonJs);
  return !hasModuleSyntax && !needsEsModule(file) && usesCommonJs(file) === true;
}
