import Module, { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import { builtFile } from '../own-package.js';
import type { CompiledProgram } from './cache.js';
import * as hooks from './hooks.js';
import { Registry } from './registry.js';

interface Compilable extends NodeJS.Module {
  _compile(code: string, fileName: string, format: string): void;
}

/** Since Node.js 22.15. It replaces `register`, and needs no thread. */
const { registerHooks } = Module as { registerHooks?: (hooks: object) => void };

/** Makes this thread load compiled modules in place of their sources. */
export function installLoader(known: CompiledProgram['modules']): void {
  process.setSourceMapsEnabled(true);
  const registry = new Registry(known);

  const { extensions } = createRequire(import.meta.url);
  const loadScript = extensions['.js'];
  for (const extension of ['.js', '.ts', '.cts', '.mts', '.tsx']) {
    extensions[extension] = (module, fileName): unknown => {
      const compiled = registry.find(fileName);
      return compiled
        ? (module as Compilable)._compile(compiled.code, fileName, compiled.format)
        : loadScript(module, fileName);
    };
  }

  if (registerHooks) {
    hooks.initialize(registry);
    registerHooks({ resolve: hooks.resolve, load: hooks.load });
  } else {
    Module.register(pathToFileURL(builtFile('compiler', 'build', 'loader', 'hooks.js')), { data: known });
  }
}
