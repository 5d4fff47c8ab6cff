// Hooks for `import`. On Node.js 20 they run on a thread of their own, which calls `initialize` first.
import { existsSync } from 'node:fs';
import type { LoadFnOutput, ResolveFnOutput } from 'node:module';
import { fileURLToPath } from 'node:url';
import type { CompiledProgram } from './cache.js';
import { Registry } from './registry.js';

let registry: Registry;

export function initialize(known: CompiledProgram['modules'] | Registry): void {
  registry = known instanceof Registry ? known : new Registry(known);
}

/** Literal names were resolved by the compiler. This serves computed ones, as in import(`./${name}.js`). */
export function resolve<Context extends { parentURL?: string | undefined }, Result>(
  specifier: string,
  context: Context,
  next: (specifier: string, context: Context) => Result,
): Result | ResolveFnOutput {
  if (!/^(\.\.?\/|file:)/.test(specifier) || !context.parentURL?.startsWith('file:'))
    return next(specifier, context);
  const url = new URL(specifier, context.parentURL);
  if (registry.has(fileURLToPath(url)) && !existsSync(url)) return { url: url.href, shortCircuit: true };
  const exists = (name: string): boolean => existsSync(new URL(name, context.parentURL));
  const candidates = [specifier.replace(/\.([cm]?)js$/, '.$1ts'), `${specifier}.ts`];
  return next(exists(specifier) ? specifier : (candidates.find(exists) ?? specifier), context);
}

export function load<Context, Result>(
  url: string,
  context: Context,
  next: (url: string, context: Context) => Result,
): Result | LoadFnOutput {
  const module = url.startsWith('file:') ? registry.find(fileURLToPath(url)) : undefined;
  if (!module) return next(url, context);
  // Without a source, Node hands a CommonJS module to `require`, which gives it the whole of CommonJS.
  return {
    format: module.format,
    source: module.format === 'module' ? module.code : undefined,
    shortCircuit: true,
  };
}
