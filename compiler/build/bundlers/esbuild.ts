import path from 'node:path';
import type { UnpluginOptions } from 'unplugin';
import { withInlineMap, writeOutputs } from '../output.js';
import { jsxOptionsOf, type Resolve, translateForBundler, type Translation } from './translation.js';

type Hooks = NonNullable<UnpluginOptions['esbuild']>;
type PluginBuild = Parameters<NonNullable<Hooks['setup']>>[0];

/** Bundled CommonJS packages need it, and an ES module has none. */
const DEFINE_REQUIRE =
  "import { createRequire as superscalarRequire } from 'node:module'; const require = superscalarRequire(import.meta.url);";

/** The link stays outside the bundle. The task module is a second bundle, made with the same options. */
export function esbuildHooks(entries: readonly string[] | undefined): Hooks {
  return {
    setup(build) {
      const options = build.initialOptions;
      const root = options.absWorkingDir ?? process.cwd();
      let translation: Translation | undefined;
      options.metafile = true;

      const resolve: Resolve = async (specifier, importer, by) => {
        const kind = by === 'import' ? 'import-statement' : 'require-call';
        const found = await build.resolve(specifier, { importer, kind, resolveDir: path.dirname(importer) });
        return found.external ? null : found.namespace === 'file' ? found.path : undefined;
      };

      build.onStart(async () => {
        translation = undefined;
        const named = Object.values(options.entryPoints ?? []).map((entry: string | { in: string }) =>
          typeof entry === 'string' ? entry : entry.in,
        );
        const roots = (entries ?? named).map((entry) => path.resolve(root, entry));
        translation = await translateForBundler(roots, resolve, jsxOptionsOf(options));
        if (
          translation.generated &&
          (!options.bundle || options.write === false || !(options.outdir ?? options.outfile))
        ) {
          throw new Error(
            'A program with tasks needs "bundle", and must be written to "outdir" or "outfile".',
          );
        }
        return { warnings: translation.warnings.map((text) => ({ text })) };
      });

      build.onResolve({ filter: /\.superscalar\.mjs$/ }, ({ path: specifier }) => {
        const name = path.basename(specifier);
        const isLink = decodeURIComponent(name) === path.basename(translation?.generated?.link ?? '');
        return isLink ? { path: `./${name}`, external: true } : undefined;
      });

      build.onLoad({ filter: /\.[cm]?[jt]sx?$/, namespace: 'file' }, ({ path: file }) => {
        const output = translation?.modules.get(file);
        return output && { contents: withInlineMap(output), loader: 'js' };
      });

      build.onEnd(async ({ errors, metafile }) => {
        if (errors.length > 0 || !translation?.generated || !metafile) return;
        const holders = new Map(
          Object.entries(metafile.outputs).flatMap(([output, { inputs }]) =>
            Object.keys(inputs).map(
              (input) => [path.resolve(root, input), path.resolve(root, output)] as const,
            ),
          ),
        );
        await writeGenerated(build, translation, translation.generated, holders);
      });
    },
  };
}

/** `holders` gives the output that holds each source. */
async function writeGenerated(
  { esbuild, initialOptions: options }: PluginBuild,
  translation: Translation,
  { link, taskModule }: NonNullable<Translation['generated']>,
  holders: ReadonlyMap<string, string>,
): Promise<void> {
  const linked = [...translation.modules.keys()].flatMap((file) => holders.get(file) ?? []);
  const [folder, other] = new Set(linked.map((output) => path.dirname(output)));
  if (other !== undefined) throw new Error('The outputs that use tasks must all be in one folder.');
  if (folder === undefined) return;

  const outfile = path.join(folder, path.basename(taskModule));
  const { outputFiles } = await esbuild.build({
    ...options,
    entryPoints: undefined,
    stdin: {
      contents: withInlineMap(translation.modules.get(taskModule)!),
      resolveDir: path.dirname(taskModule),
    },
    outdir: undefined,
    outfile,
    format: 'esm',
    splitting: false,
    sourcemap: options.sourcemap && 'inline',
    banner: { js: DEFINE_REQUIRE },
    footer: undefined,
    plugins: options.plugins?.filter(({ name }) => name !== 'superscalar'),
    write: false,
  });
  const { text } = outputFiles.find((output) => output.path === outfile)!;
  writeOutputs([
    { path: path.join(folder, path.basename(link)), text: translation.modules.get(link)!.text },
    { path: outfile, text: translation.locate(text, outfile, (source) => holders.get(source)) },
  ]);
}
