import Module, { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import { INHERITED_FLAGS, inheritedEnvironment, valuesOfFlag } from '../../../runtime/node-flags.js';
import { countOwnThread, ownThreads } from '../../../runtime/shared/start.js';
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

  const url = pathToFileURL(builtFile('compiler', 'build', 'loader', 'hooks-thread.js'));
  addHooks(url, hooks, registerHooks ? registry : known);
}

/** Adds the hooks for `import` of the module at `url`, which has these exports. */
export function addHooks<Data>(
  url: URL,
  exports: { initialize(data: Data): void; resolve?: unknown; load?: unknown },
  data: Data,
): void {
  if (!registerHooks) {
    // All hooks share one thread.
    if (ownThreads() === 0) countOwnThread();
    return withoutPreloads(() => Module.register(url, { data }));
  }
  exports.initialize(data);
  registerHooks({ resolve: exports.resolve, load: exports.load });
}

/**
 * Node 20 would run each `--require` again on its thread for hooks. It takes no options for that thread, so they are
 * put on Node's own object of options as it first reads them. Every other object goes on lacking them.
 */
function withoutPreloads(register: () => void): void {
  if (valuesOfFlag('--require').length === 0 || Object.isFrozen(Object.prototype)) return register();
  const execArgv = INHERITED_FLAGS.filter((flag) =>
    /^--(no-)?(conditions|addons|preserve-|experimental-)/.test(flag),
  );
  const options = { execArgv, env: inheritedEnvironment() };
  const names = Object.keys(options);
  const withdraw = (): void => names.forEach((name) => Reflect.deleteProperty(Object.prototype, name));
  for (const name of names) {
    Reflect.defineProperty(Object.prototype, name, {
      configurable: true,
      get(this: object): unknown {
        if (!Object.hasOwn(this, 'trackUnmanagedFds')) return undefined;
        withdraw();
        return Reflect.get(Object.assign(this, options), name);
      },
      set(this: object, value: unknown) {
        Reflect.defineProperty(this, name, { value, configurable: true, enumerable: true, writable: true });
      },
    });
  }
  try {
    register();
  } finally {
    withdraw();
  }
}
