import { isBuiltin } from 'node:module';
import path from 'node:path';
import { hasErrors } from '../../diagnostics/catalogue.js';
import { Failure } from '../../diagnostics/failure.js';
import { formatDiagnostic, formatDiagnostics } from '../../diagnostics/format.js';
import { ts } from '../../typescript.js';
import { keepBytecode } from '../bytecode.js';
import { emitGenerated, emitModule } from '../emit.js';
import { BuildInputs } from '../inputs.js';
import { ProgramLayout } from '../layout.js';
import { findEntry, loadEntry, type LoadedProgram } from '../load.js';
import type { OutputFile } from '../output.js';
import { generatedFiles } from '../placement.js';
import { isRelative } from '../resolver.js';
import { relativeSpecifier } from '../specifiers.js';
import { analyse } from '../translate.js';
import type { ModuleReference } from '../transpile.js';

/** What a bundler must load in place of, and beside, a program's sources. */
export interface Translation {
  readonly warnings: readonly string[];
  /** The files that tasks affect and the two generated ones, by path. */
  readonly modules: ReadonlyMap<string, OutputFile>;
  /** They seem to lie beside the first entry, so that packages resolve. Absent if there is no task. */
  readonly generated?: { readonly link: string; readonly taskModule: string };
  readonly runtimeSpecifier: string;
  /** Completes the bundled task module at `place`, once it is known which output holds each source. */
  locate(code: string, place: string, outputOf: (source: string) => string | undefined): string;
}

/** Where a module will run is unknown until it has been bundled. */
class BundleLayout extends ProgramLayout {
  readonly located: string[] = [];

  override moduleUrl(file: ts.SourceFile): string {
    return `./superscalar-unlocated-${this.located.push(path.resolve(file.fileName)) - 1}`;
  }
}

export interface EsbuildJsx {
  readonly jsx?: string;
  readonly jsxDev?: boolean;
  readonly jsxFactory?: string;
  readonly jsxFragment?: string;
  readonly jsxImportSource?: string;
}

/** The options of esbuild or Vite, as a tsconfig would give them. */
export function jsxOptionsOf({
  jsx,
  jsxDev,
  jsxFactory,
  jsxFragment,
  jsxImportSource,
}: EsbuildJsx): ts.CompilerOptions {
  const automatic = jsxDev ? ts.JsxEmit.ReactJSXDev : ts.JsxEmit.ReactJSX;
  if (jsx === 'automatic') return { jsx: automatic, jsxImportSource };
  return { jsxFactory, jsxFragmentFactory: jsxFragment };
}

/** Where the bundler finds a module: null if it is external, and undefined if it is no file. */
export type Resolve = (
  specifier: string,
  importer: string,
  by: ModuleReference['by'],
) => Promise<string | null | undefined>;

/** The bundler's conditions and aliases decide which files make up the program. It cannot be asked while they load. */
async function loadAsBundled(
  roots: string[],
  inputs: BuildInputs,
  resolve: Resolve,
  jsx: ts.CompilerOptions,
): Promise<LoadedProgram> {
  const answers = new Map<string, string | null | undefined>();
  const bundled = (specifier: string, importer: string) => answers.get(`${importer}\0${specifier}`);
  for (;;) {
    const sources = loadEntry(roots[0], inputs, { roots, bundled }, jsx);
    let agrees = true;
    for (const [importer, { transpiled }] of sources.modules) {
      for (const {
        literal: { text },
        by,
      } of transpiled.references) {
        const key = `${importer}\0${text}`;
        if (isRelative(text) || isBuiltin(text) || answers.has(key)) continue;
        const before = sources.resolver.ownFile(text, importer, by);
        answers.set(key, await resolve(text, importer, by));
        agrees &&= before === sources.resolver.ownFile(text, importer, by);
      }
    }
    if (agrees) return sources;
  }
}

/** Throws an error that is ready to print if the program has errors. */
export async function translateForBundler(
  entries: readonly string[],
  resolve: Resolve,
  jsx: ts.CompilerOptions = {},
): Promise<Translation> {
  if (entries.length === 0) {
    throw new Failure(
      'The bundle has no entry file.',
      'Name one, or pass { entry } to the superscalar plugin.',
    );
  }
  const inputs = new BuildInputs();
  const roots = entries.map((entry) => findEntry(entry, inputs));
  const sources = await loadAsBundled(roots, inputs, resolve, jsx);
  const generated = generatedFiles(path.dirname(roots[0]), path.parse(roots[0]).name);
  const layout = new BundleLayout(sources, {
    ...generated,
    runsAt: (file) => path.resolve(file),
    facadeOf: () => undefined,
  });
  const compilation = analyse(sources, layout);
  if (hasErrors(compilation.diagnostics)) throw new Error(formatDiagnostics(compilation.diagnostics));

  const edited = [...compilation.edits].map(([file, edits]) =>
    emitModule(sources.modules.get(file.fileName)!, edits, sources, layout),
  );
  const outputs = [...edited, ...emitGenerated(compilation, sources, layout)];
  keepBytecode();
  return {
    warnings: compilation.diagnostics.map(formatDiagnostic),
    modules: new Map(outputs.map((output) => [output.path, output])),
    generated: compilation.generated && generated,
    runtimeSpecifier: layout.runtimeSpecifier,
    locate: (code, place, outputOf) =>
      code.replace(/\.\/superscalar-unlocated-(\d+)/g, (_, index: string) => {
        const url = relativeSpecifier(place, outputOf(layout.located[Number(index)]) ?? place, 'import');
        // It stands between quotes of the bundler's choice.
        return url.replace(/["'`$]/g, '\\$&');
      }),
  };
}
