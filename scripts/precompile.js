// Every run starts several threads, and each would parse and compile its bundle before the first call could start.
// V8 can load a script's bytecode from a cache, but Node offers none for an ES module. So a bundle becomes a script.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';

const IMPORT = /^import ([^;]+) from "(node:[\w/]+)";$/gm;
const EXPORTS = /^export (\{[^}]*\});$/m;

const built = (name) => new URL(`../dist/runtime/${name}`, import.meta.url);

/** A function with the body of a bundle that imports only Node's own modules. It returns the exports. */
function asFunction(bundle, awaits) {
  const imports = [];
  const body = bundle
    .replace(IMPORT, (_, names, id) => {
      imports.push(`const ${names.replaceAll(' as ', ': ')} = process.getBuiltinModule("${id}");`);
      return '';
    })
    .replace(EXPORTS, (_, names) => `return ${names.replace(/(\w+) as (\w+)/g, '$2: $1')};`)
    .replaceAll('import.meta.url', '$url')
    .replace(/(?<=[\s(])import\(/g, '$$import(');
  return `(${awaits ? 'async ' : ''}function ($url, $import) {\n"use strict";\n${imports.join('\n')}\n${body}})\n`;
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
  return script.runInThisContext()(url, importModule);
}

/** Turns `NAME.js` into `NAME.body.js` and `NAME.bytecode`, and gives an expression for its exports. */
function precompile(bundle, url, { awaits = false } = {}) {
  const source = asFunction(readFileSync(built(`${bundle}.js`), 'utf8'), awaits);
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
    'index.js': `export const { ${names} } = ${precompile('index', 'import.meta.url')}`,
    'entries/job-entry.cjs': `module.exports = ${precompile('entries/job', ownUrl)}.default`,
    'entries/scout.cjs': precompile('entries/scout', ownUrl),
    'entries/coordinator.cjs': precompile('entries/coordinator', ownUrl, { awaits: true }),
  };
  for (const [name, text] of Object.entries(entries)) writeFileSync(built(name), `${text};\n`);
}
