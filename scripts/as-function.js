// V8 can load a script's bytecode from a cache, but Node offers none for an ES module. So a bundle becomes a script.
import { build } from 'esbuild';
import { noticesOf } from './inline-libraries.js';

/**
 * The text of a module that stands in for one whose exports are the members `names` of the value of `expression`. An
 * import keeps the value that it had when the bundle loaded, as the runtime needs once it has put its guards on Node's
 * modules. esbuild drops the members that the bundle does not use.
 */
export function standIn(expression, names) {
  return [
    `import { member } from 'member';`,
    `const all = ${expression};`,
    ...(names.includes('default') ? [] : ['export default all;']),
    ...names.map(
      (name, index) =>
        `const $${index} = /* @__PURE__ */ member(all, '${name}'); export { $${index} as '${name}' };`,
    ),
  ].join('\n');
}

const builtIns = {
  name: 'built-ins',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^node:/ }, ({ path }) => ({ path, namespace: 'built-in' }));
    onLoad({ filter: /^/, namespace: 'built-in' }, ({ path }) => ({
      contents: standIn(`process.getBuiltinModule('${path}')`, Object.keys(process.getBuiltinModule(path))),
    }));
    onResolve({ filter: /^member$/ }, ({ path }) => ({ path, namespace: 'member' }));
    onLoad({ filter: /^/, namespace: 'member' }, () => ({
      contents: 'export const member = (all, name) => all[name];',
    }));
  },
};

/**
 * A function with the body of the module `contents` and all that it imports. It takes the URL for `import.meta.url`, and
 * one more argument, named `parameter`, for what is not bundled. It returns what the module assigns to `$exports`.
 */
export async function asFunction(
  contents,
  resolveDir,
  { awaits = false, plugins = [], parameter = 'require', ...options } = {},
) {
  const { outputFiles, metafile } = await build({
    stdin: { contents, resolveDir },
    bundle: true,
    write: false,
    metafile: true,
    format: 'esm',
    target: 'node20',
    plugins: [builtIns, ...plugins],
    define: { 'import.meta.url': '$url' },
    // A script cannot import, so each `import(name)` becomes a promise of `require(name)`.
    supported: { 'dynamic-import': false },
    banner: { js: `(${awaits ? 'async ' : ''}function ($url, ${parameter}) {\n'use strict';\nlet $exports;` },
    footer: { js: 'return $exports;\n})' },
    ...options,
  });
  const notices = noticesOf(metafile).trim();
  return `${outputFiles[0].text}${notices && `/* Includes:\n\n${notices}\n*/\n`}`;
}
