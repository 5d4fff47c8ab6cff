import { createUnplugin, type UnpluginInstance } from 'unplugin';
import { esbuildHooks } from './esbuild.js';
import { rollupHooks } from './rollup.js';

export interface PluginOptions {
  /** The files that start the program. By default, the bundler's own entry points. */
  readonly entry?: string | readonly string[];
}

type Plugins = Pick<UnpluginInstance<PluginOptions | undefined, false>, 'esbuild' | 'rollup' | 'vite'>;

const superscalar: Plugins = createUnplugin<PluginOptions | undefined, false>(
  (options: PluginOptions | undefined) => {
    const entries = options?.entry === undefined ? undefined : [options.entry].flat();
    return {
      name: 'superscalar',
      enforce: 'pre',
      esbuild: esbuildHooks(entries),
      rollup: rollupHooks(entries),
      vite: { ...rollupHooks(entries), apply: 'build' },
    };
  },
);

export default superscalar;
