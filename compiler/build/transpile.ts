import path from 'node:path';
import MagicString from 'magic-string';
import { ts } from '../typescript.js';

export type ModuleFormat = 'module' | 'commonjs';

/** A module name in emitted JavaScript. */
export interface ModuleReference {
  readonly literal: ts.StringLiteralLike;
  readonly by: 'import' | 'require';
}

export interface Transpiled {
  readonly code: string;
  readonly map: string;
  /** In the order in which they load: declarations, then calls. Imports of mere types are gone. */
  readonly references: readonly ModuleReference[];
  readonly importMetas: readonly ts.Node[];
  /** The first syntax error. */
  readonly problem: string | undefined;
}

/** The options of a tsconfig that change what a program does. `tsx` honours the same ones. */
export function semanticsOf(options: ts.CompilerOptions): ts.CompilerOptions {
  const { target = ts.ScriptTarget.ESNext, jsx } = options;
  const isAutomatic = jsx === ts.JsxEmit.ReactJSX || jsx === ts.JsxEmit.ReactJSXDev;
  return {
    useDefineForClassFields: options.useDefineForClassFields ?? target >= ts.ScriptTarget.ES2022,
    experimentalDecorators: options.experimentalDecorators,
    verbatimModuleSyntax: options.verbatimModuleSyntax,
    alwaysStrict: options.alwaysStrict ?? options.strict ?? false,
    jsx: isAutomatic ? jsx : ts.JsxEmit.React,
    jsxFactory: options.jsxFactory,
    jsxFragmentFactory: options.jsxFragmentFactory,
    jsxImportSource: options.jsxImportSource,
  };
}

/** `tsc` honours these too. */
export function projectSemanticsOf(options: ts.CompilerOptions): ts.CompilerOptions {
  const { target, downlevelIteration, emitDecoratorMetadata, esModuleInterop, reactNamespace } = options;
  return {
    ...semanticsOf(options),
    // Loops, spreads and subclasses of built-ins work in other ways there.
    ...(target === ts.ScriptTarget.ES5 && { target, downlevelIteration }),
    emitDecoratorMetadata,
    esModuleInterop,
    reactNamespace,
  };
}

/** Translates one file by itself, without type information, for Node.js 20. */
export function transpile(
  text: string,
  fileName: string,
  format: ModuleFormat,
  semantics: ts.CompilerOptions,
): Transpiled {
  const stripped = stripTypes(text, fileName, format, semantics);
  // JavaScript keeps its layout, which shows in the text of its functions.
  const isKept = /\.[cm]?js$/.test(fileName) && shapeOf(text) === shapeOf(stripped.code);
  const code = isKept ? text.replace(/(?<!\n)$/, '\n') : stripped.code;
  const map = isKept
    ? new MagicString(code).generateMap({ hires: 'boundary', source: 'source' }).toString()
    : stripped.map;
  let found: ReturnType<typeof findReferences> | undefined;
  // This parses the code again, so it waits until it is needed.
  const find = () =>
    (found ??= /\b(import|from|require)\b/.test(code)
      ? findReferences(code, 'emitted.js')
      : { references: [], importMetas: [] });
  return {
    code,
    map,
    problem: stripped.problem,
    get references() {
      return find().references;
    },
    get importMetas() {
      return find().importMetas;
    },
  };
}

/** The kinds of its nodes, which differ if the compiler has translated any of it. */
function shapeOf(code: string): string {
  const kinds: number[] = [];
  const pending: ts.Node[] = [
    ts.createSourceFile('shape.js', code, {
      languageVersion: ts.ScriptTarget.Latest,
      jsDocParsingMode: ts.JSDocParsingMode.ParseNone,
    }),
  ];
  for (let node = pending.pop(); node; node = pending.pop()) {
    kinds.push(node.kind);
    ts.forEachChild(node, (child) => void pending.push(child));
  }
  return kinds.join();
}

export function stripTypes(
  text: string,
  fileName: string,
  format: ModuleFormat,
  semantics: ts.CompilerOptions,
): Pick<Transpiled, 'code' | 'map' | 'problem'> {
  const {
    outputText,
    sourceMapText = '',
    diagnostics = [],
  } = ts.transpileModule(text, {
    reportDiagnostics: true,
    // A neutral extension leaves the format to `module`.
    fileName: `source${path.extname(fileName).replace(/^\.[cm]/, '.')}`,
    jsDocParsingMode: ts.JSDocParsingMode.ParseNone,
    compilerOptions: {
      target: ts.ScriptTarget.ES2023,
      ...semantics,
      // Unlike CommonJS, NodeNext leaves `import()` as it is.
      module: format === 'module' ? ts.ModuleKind.Preserve : ts.ModuleKind.NodeNext,
      moduleDetection: ts.ModuleDetectionKind.Legacy,
      newLine: ts.NewLineKind.LineFeed,
      sourceMap: true,
    },
  });
  const code = outputText.slice(0, outputText.lastIndexOf('//# sourceMappingURL='));
  const problem = diagnostics.find(({ file }) => file !== undefined)?.messageText;
  return { code, map: sourceMapText, problem: problem && ts.flattenDiagnosticMessageText(problem, ' ') };
}

export function findReferences(
  code: string,
  fileName: string,
): Pick<Transpiled, 'references' | 'importMetas'> {
  const declared: ModuleReference[] = [];
  const called: ModuleReference[] = [];
  const importMetas: ts.Node[] = [];
  const add = (list: ModuleReference[], literal: ts.Node | undefined, by: ModuleReference['by']): void => {
    if (literal && ts.isStringLiteralLike(literal)) list.push({ literal, by });
  };
  // A stack, because generated sums and chains nest deeper than recursion could follow.
  const pending: ts.Node[] = [ts.createSourceFile(fileName, code, ts.ScriptTarget.Latest, true)];
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (ts.isImportDeclaration(node) || ts.isExportDeclaration(node))
      add(declared, node.moduleSpecifier, 'import');
    else if (ts.isExternalModuleReference(node)) add(declared, node.expression, 'require');
    else if (ts.isMetaProperty(node) && node.keywordToken === ts.SyntaxKind.ImportKeyword)
      importMetas.push(node);
    else if (ts.isCallExpression(node)) {
      const callee = node.expression;
      if (callee.kind === ts.SyntaxKind.ImportKeyword) add(called, node.arguments[0], 'import');
      else if (ts.isIdentifier(callee) && callee.text === 'require')
        add(called, node.arguments[0], 'require');
    }
    ts.forEachChild(node, (child) => void pending.push(child));
  }
  return { references: [...declared.reverse(), ...called.reverse()], importMetas };
}
