import path from 'node:path';
import remapping, { type DecodedSourceMap, type SourceMapInput } from '@jridgewell/remapping';
import MagicString from 'magic-string';
import { Failure } from '../diagnostics/failure.js';
import { displayPath } from '../diagnostics/format.js';
import { resolveOrigins } from '../emit/origins.js';
import type { Compilation } from '../types.js';
import { ts } from '../typescript.js';
import type { ProgramLayout } from './layout.js';
import type { Module, LoadedProgram } from './load.js';
import type { OutputFile, SourceMap } from './output.js';
import { relativeSpecifier } from './specifiers.js';
import { findReferences, type ModuleReference, stripTypes, transpile, type Transpiled } from './transpile.js';

const IMPORT_META_IN_COMMONJS =
  "({ url: module.require('node:url').pathToFileURL(module.filename).href, filename: module.filename, dirname: module.path })";

/** Joins the maps of successive edits, the last edit first. */
export function chainMaps(maps: readonly SourceMapInput[]): SourceMap {
  const { sources, names, mappings } = remapping([...maps], () => null, { excludeContent: true });
  return { version: 3, sources: sources.map((source) => source ?? ''), names, mappings: mappings as string };
}

export function mapOfEdits(edits: MagicString): string {
  return edits.generateMap({ hires: 'boundary', source: 'source' }).toString();
}

const editedModules = new WeakMap<MagicString, Transpiled>();

/** The result is kept, since it is checked before it is written. */
export function transpileEdited(
  { file, format }: Module,
  edits: MagicString,
  sources: LoadedProgram,
): Transpiled {
  if (!editedModules.has(edits))
    editedModules.set(edits, transpile(edits.toString(), file.fileName, format, sources.semantics));
  return editedModules.get(edits)!;
}

/** One of the program's files as JavaScript that Node can load from the place where it runs. */
export function emitModule(
  module: Module,
  edits: MagicString | undefined,
  sources: LoadedProgram,
  layout: ProgramLayout,
): OutputFile {
  const { file, format } = module;
  const place = layout.placement.runsAt(file.fileName);
  const transpiled = edits ? transpileEdited(module, edits, sources) : module.transpiled;
  const { code, map } = transpiled;

  const linked = renameImports(code, () => transpiled.references, module, layout);
  if (format === 'commonjs' && module.transpiled.importMetas.length > 0) {
    for (const meta of transpiled.importMetas)
      linked.update(meta.getStart(), meta.end, IMPORT_META_IN_COMMONJS);
  }

  const maps = [mapOfEdits(linked), map, ...(edits ? [mapOfEdits(edits)] : [])];
  return { path: place, text: linked.toString(), map: { ...chainMaps(maps), sources: [file.fileName] } };
}

/** The edited TypeScript, for reading. It keeps the place and the imports that its JavaScript would have. */
export function emitTypeScript(
  module: Module,
  edits: MagicString | undefined,
  layout: ProgramLayout,
): OutputFile {
  const { fileName, text } = module.file;
  const code = edits?.toString() ?? text;
  const place = layout.placement.runsAt(fileName);
  const language = /[jt]sx?$/.exec(fileName)![0];
  const linked = renameImports(code, () => findReferences(code, fileName).references, module, layout);
  return { path: place.replace(/jsx?$/, language), text: linked.toString() };
}

function renameImports(
  code: string,
  referencesIn: () => readonly ModuleReference[],
  module: Module,
  layout: ProgramLayout,
): MagicString {
  const { file } = module;
  const place = layout.placement.runsAt(file.fileName);
  const linked = new MagicString(code);
  const written = new Set(module.transpiled.references.map(({ literal }) => literal.text));
  const isRenamed = ({ literal: { text }, by }: ModuleReference): boolean =>
    layout.rename(file, text, by, place) !== text;
  if (!module.transpiled.references.some(isRenamed)) return linked;
  for (const { literal, by } of referencesIn().filter((reference) => written.has(reference.literal.text))) {
    const specifier = layout.rename(file, literal.text, by, place);
    if (specifier === literal.text) continue;
    // What was JSON is now an ES module, so its import attributes must go.
    const end = by === 'import' && literal.text.endsWith('.json') ? endOfAttributes(literal) : literal.end;
    linked.update(literal.getStart(), end, JSON.stringify(specifier));
  }
  return linked;
}

function endOfAttributes(literal: ts.Node): number {
  const { parent } = literal;
  if (ts.isCallExpression(parent)) return parent.arguments.end;
  const isDeclaration = ts.isImportDeclaration(parent) || ts.isExportDeclaration(parent);
  return (isDeclaration ? parent.attributes?.end : undefined) ?? literal.end;
}

type Generated = NonNullable<Compilation['generated']>;

const taskModules = new WeakMap<Generated, ReturnType<typeof stripTypes> & { origins: DecodedSourceMap }>();

/** The result is kept, since it is checked before it is written. */
export function transpileTaskModule(generated: Generated, { files, semantics }: LoadedProgram) {
  if (!taskModules.has(generated)) {
    const { code, map: origins } = resolveOrigins(generated.taskModule, files);
    // It has no import declarations, so the search for unused ones is spared.
    const transpiled = stripTypes(code, 'tasks.ts', 'module', { ...semantics, verbatimModuleSyntax: true });
    taskModules.set(generated, { ...transpiled, origins });
  }
  return taskModules.get(generated)!;
}

/** The link module and the task module. */
export function emitGenerated(
  { generated }: Compilation,
  sources: LoadedProgram,
  layout: ProgramLayout,
): OutputFile[] {
  if (!generated) return [];
  const { files } = sources;
  const { code, map, origins } = transpileTaskModule(generated, sources);
  // Paths are not URLs, so they are kept from the library's resolution of sources.
  const chained = chainMaps([map, { ...origins, sources: files.map((_, index) => String(index)) }]);
  const fileNames = chained.sources.map((index) => files[Number(index)].fileName);
  return [
    { path: layout.placement.link, text: generated.link },
    { path: layout.placement.taskModule, text: code, map: { ...chained, sources: fileNames } },
  ];
}

/** The task module before it is transpiled, for reading. */
export function emitTaskSource(
  { generated }: Compilation,
  sources: LoadedProgram,
  layout: ProgramLayout,
): OutputFile[] {
  const place = layout.placement.taskModule.replace(/mjs$/, 'mts');
  return generated ? [{ path: place, text: resolveOrigins(generated.taskModule, sources.files).code }] : [];
}

/** Copies of JSON files, and facades. Call it last: the layout learns of them as modules are emitted. */
export function emitCompanions(
  sources: LoadedProgram,
  { jsonFiles, facades, placement }: ProgramLayout,
): OutputFile[] {
  const copies = [...jsonFiles]
    .filter((file) => path.relative(file, placement.runsAt(file)) !== '')
    .map((file) => ({ path: placement.runsAt(file), text: ts.sys.readFile(file) ?? '' }));
  const wrappers = [...facades].map(([facade, file]) => {
    const specifier = JSON.stringify(relativeSpecifier(facade, placement.runsAt(file), 'require'));
    const names = exportedNames(file, sources).filter((name) => name !== 'default' && name.isWellFormed());
    const lines = [
      "import { createRequire } from 'node:module';",
      `const value = createRequire(import.meta.url)(${specifier});`,
      'export default value;',
      ...names
        .map((name) => JSON.stringify(name))
        .map((name, i) => `const _${i} = value[${name}]; export { _${i} as ${name} };`),
    ];
    return { path: facade, text: `${lines.join('\n')}\n` };
  });
  return [...copies, ...wrappers];
}

function exportedNames(fileName: string, { modules, program }: LoadedProgram): string[] {
  const module = modules.get(fileName);
  if (module) {
    const checker = program.getTypeChecker();
    const symbol = checker.getSymbolAtLocation(module.file);
    const exported = symbol?.exports?.get(ts.InternalSymbolName.ExportEquals) ?? symbol;
    return exported
      ? checker
          .getTypeOfSymbol(exported)
          .getProperties()
          .map(({ name }) => name)
      : [];
  }
  try {
    const value: unknown = JSON.parse(ts.sys.readFile(fileName) ?? '');
    return typeof value === 'object' && value !== null && !Array.isArray(value) ? Object.keys(value) : [];
  } catch (error) {
    throw new Failure(
      `${displayPath(fileName)} cannot be read as JSON: ${String(error)}`,
      'Correct the file.',
    );
  }
}
