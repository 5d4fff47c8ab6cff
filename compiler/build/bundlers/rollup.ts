import path from 'node:path';
import type { RollupPlugin } from 'unplugin';
import {
  type EsbuildJsx,
  jsxOptionsOf,
  type Resolve,
  translateForBundler,
  type Translation,
} from './translation.js';

/** For Rollup, Rolldown and Vite. The link and the task module become chunks at the top of the output folder. */
export function rollupHooks(
  entries: readonly string[] | undefined,
): Partial<RollupPlugin> & { configResolved(config: { esbuild?: EsbuildJsx | false }): void } {
  let jsx: EsbuildJsx = {};
  let translation: Translation | undefined;
  const isGenerated = (id: string): boolean => Object.values(translation?.generated ?? {}).includes(id);

  return {
    configResolved({ esbuild }) {
      jsx = esbuild || {};
    },

    async buildStart({ input }) {
      const resolve: Resolve = async (specifier, importer) => {
        const found = await this.resolve(specifier, importer);
        return found?.external ? null : found && path.isAbsolute(found.id) ? found.id : undefined;
      };
      translation = await translateForBundler(entries ?? Object.values(input), resolve, jsxOptionsOf(jsx));
      for (const warning of translation.warnings) this.warn(warning);
      for (const id of Object.values(translation.generated ?? {})) {
        this.emitFile({ type: 'chunk', id, fileName: path.basename(id), preserveSignature: 'strict' });
      }
    },

    resolveId(specifier, importer) {
      // The runtime starts threads from its own files, so it cannot be bundled.
      if (specifier === translation?.runtimeSpecifier) return { id: specifier, external: true };
      const id = path.resolve(path.dirname(importer ?? '.'), specifier);
      return isGenerated(id) ? id : undefined;
    },

    load(id) {
      const output = translation?.modules.get(path.resolve(id));
      if (output && !isGenerated(output.path)) this.addWatchFile(id);
      return output && { code: output.text, map: output.map && JSON.stringify(output.map) };
    },

    renderStart({ format }) {
      if (translation?.generated && format !== 'es')
        this.error('A bundle with tasks needs the output format "es".');
    },

    generateBundle(_, bundle) {
      const chunks = Object.values(bundle).filter((output) => output.type === 'chunk');
      const outputOf = (source: string): string | undefined =>
        chunks.find(({ moduleIds }) => moduleIds.some((id) => path.resolve(id) === source))?.fileName;
      const tasks = chunks.find(
        ({ fileName }) => fileName === path.basename(translation?.generated?.taskModule ?? ''),
      );
      if (tasks) tasks.code = translation!.locate(tasks.code, tasks.fileName, outputOf);
    },
  };
}
