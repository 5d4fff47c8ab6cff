import { createUnplugin, type UnpluginInstance, type UnpluginOptions } from 'unplugin';
import { Failure } from '../../diagnostics/failure.js';
import { esbuildHooks } from './esbuild.js';
import { rollupHooks } from './rollup.js';

export interface PluginOptions {
  /** The files that start the program. By default, the bundler's own entry points. */
  readonly entry?: string | readonly string[];
}

const SUPPORTED = ['esbuild', 'rollup', 'rolldown', 'vite'] as const;

type Plugins = Pick<UnpluginInstance<PluginOptions | undefined, false>, (typeof SUPPORTED)[number]>;

const superscalar: Plugins = createUnplugin<PluginOptions | undefined, false>((options, { framework }) => {
  // unplugin offers more bundlers, which would ignore these hooks and build a serial program.
  if (!SUPPORTED.some((name) => name === framework)) {
    const fix = `Use ${SUPPORTED.join(', ')} or \`superscalar build\`.`;
    throw new Failure(`superscalar has no plugin for ${framework}. ${fix}`, fix);
  }
  const entries = options?.entry === undefined ? undefined : [options.entry].flat();
  return {
    name: 'superscalar',
    enforce: 'pre',
    esbuild: esbuildHooks(entries),
    rollup: rollupHooks(entries),
    rolldown: rollupHooks(entries) as NonNullable<UnpluginOptions['rolldown']>,
    vite: { ...rollupHooks(entries), apply: 'build' },
  };
});

export default superscalar;
