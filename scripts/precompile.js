// Every run starts several threads, and each would parse and compile its bundle before the first call could start.
// V8 can load a script's bytecode from a cache, but Node offers none for an ES module. So a bundle becomes a script.
import { rmSync, writeFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { build } from 'esbuild';

const built = (name) => new URL(`../dist/runtime/${name}`, import.meta.url);

/**
 * Stands in for each of Node's modules. An import keeps the value that it had when the bundle loaded, as the runtime
 * needs once it has put its guards on them. esbuild drops the members that the bundle does not use.
 */
const builtIns = {
  name: 'built-ins',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^node:/ }, ({ path }) => ({ path, namespace: 'built-in' }));
    onLoad({ filter: /^/, namespace: 'built-in' }, ({ path }) => ({
      contents: [
        `import { member } from 'member';`,
        `const all = process.getBuiltinModule('${path}');`,
        'export default all;',
        ...Object.keys(process.getBuiltinModule(path)).map(
          (name, index) =>
            `const $${index} = /* @__PURE__ */ member(all, '${name}'); export { $${index} as '${name}' };`,
        ),
      ].join('\n'),
    }));
    onResolve({ filter: /^member$/ }, ({ path }) => ({ path, namespace: 'member' }));
    onLoad({ filter: /^/, namespace: 'member' }, () => ({
      contents: 'export const member = (all, name) => all[name];',
    }));
  },
};

/** A function with the body of a bundle that imports only Node's own modules. It returns the exports. */
async function asFunction(file, awaits) {
  const { outputFiles } = await build({
    stdin: {
      contents: `import * as all from './${basename(file)}'; $exports = all;`,
      resolveDir: dirname(file),
    },
    bundle: true,
    write: false,
    format: 'esm',
    target: 'node20',
    plugins: [builtIns],
    define: { 'import.meta.url': '$url' },
    // A script cannot import, so each `import(name)` becomes a promise of `require(name)`.
    supported: { 'dynamic-import': false },
    banner: { js: `(${awaits ? 'async ' : ''}function ($url, require) {\n'use strict';\nlet $exports;` },
    footer: { js: 'return $exports;\n})' },
  });
  return outputFiles[0].text;
}

/** Stack traces show the name that is given here, wherever the package is installed. */
function bytecodeOf(source, filename) {
  setFlagsFromString('--no-lazy');
  const script = new Script(source, { filename });
  // A cache holds only for the flags under which it was written.
  setFlagsFromString('--lazy');
  return script.createCachedData();
}

/** Its text goes into each entry file. V8 checks the version and flags of a cache, but not the processor. */
function load(url, name, platform, importModule) {
  const fs = process.getBuiltinModule('node:fs');
  const vm = process.getBuiltinModule('node:vm');
  const body = new URL(`${name}.body.js`, url);
  const fits = platform === `${process.version} ${process.arch}`;
  const cachedData = fits ? fs.readFileSync(new URL(`${name}.bytecode`, url)) : undefined;
  const script = new vm.Script(fs.readFileSync(body, 'utf8'), { filename: body.href, cachedData });
  return script.runInThisContext()(url, (specifier) => ({
    // oxlint-disable-next-line unicorn/no-thenable -- esbuild copies what `require` gives, which would break a promise.
    then: (resolve, reject) => importModule(specifier).then(resolve, reject),
  }));
}

/** Turns `NAME.js` into `NAME.body.js` and `NAME.bytecode`, and gives an expression for its exports. */
async function precompile(bundle, url, { awaits = false } = {}) {
  const source = await asFunction(fileURLToPath(built(`${bundle}.js`)), awaits);
  rmSync(built(`${bundle}.js`));
  writeFileSync(built(`${bundle}.body.js`), source);
  writeFileSync(
    built(`${bundle}.bytecode`),
    bytecodeOf(source, `superscalar/dist/runtime/${bundle}.body.js`),
  );
  const platform = `${process.version} ${process.arch}`;
  return `(${load.toString()})(${url}, '${basename(bundle)}', '${platform}', (specifier) => import(specifier))`;
}

/** Replaces the bundles that every run loads. The threads' entries are CommonJS, which Node starts sooner. */
export async function precompileRuntime() {
  const names = Object.keys(await import(built('index.js').href)).join(', ');
  const ownUrl = "require('node:url').pathToFileURL(__filename).href";
  const entries = {
    'index.js': `export const { ${names} } = ${await precompile('index', 'import.meta.url')}`,
    'entries/job-entry.cjs': `module.exports = ${await precompile('entries/job', ownUrl)}.default`,
    'entries/scout.cjs': await precompile('entries/scout', ownUrl),
    'entries/coordinator.cjs': await precompile('entries/coordinator', ownUrl, { awaits: true }),
  };
  for (const [name, text] of Object.entries(entries)) writeFileSync(built(name), `${text};\n`);
}
