// Every run starts several threads, and each would parse and compile its bundle before the first call could start.
import { rmSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';
import { asFunction } from './as-function.js';

const built = (name) => new URL(`../dist/runtime/${name}`, import.meta.url);
const { PLATFORM, PRECOMPILED_BUNDLES } = await import(built('bytecode.js').href);
const { compileWhole } = await import(built('../compiler/build/bytecode.js').href);
const folder = fileURLToPath(built(''));

/** Turns `NAME.js` into `NAME.body.js` and `NAME.bytecode`. */
async function precompile(bundle) {
  const source = await asFunction(`import * as all from './${bundle}.js'; $exports = all;`, folder, {
    awaits: bundle === 'entries/coordinator',
    // Each thread that starts the inspector hashes the whole text. Names stay, since programs can see some of them.
    minifyWhitespace: true,
    lineLimit: 200,
  });
  rmSync(built(`${bundle}.js`));
  writeFileSync(built(`${bundle}.body.js`), source);
  // Stack traces show the name that is given here, wherever the package is installed.
  const script = compileWhole(source, `superscalar/dist/runtime/${bundle}.body.js`);
  writeFileSync(built(`${bundle}.bytecode`), script.createCachedData());
}

/** Replaces the bundles that every run loads. The threads' entries are CommonJS, which Node starts sooner. */
export async function precompileRuntime() {
  const names = Object.keys(await import(built('index.js').href)).join(', ');
  for (const bundle of PRECOMPILED_BUNDLES) await precompile(bundle);
  writeFileSync(built('platform.txt'), PLATFORM);

  const loader = await asFunction(
    "import { loadBundle } from './bytecode.js'; $exports = loadBundle;",
    folder,
  );
  const exportsOf = (bundle, url = "require('node:url').pathToFileURL(__filename).href") =>
    `${loader.trimEnd()}()(${url}, '${basename(bundle)}', '${PLATFORM}', (specifier) => import(specifier))`;
  const entries = {
    'index.js': `export const { ${names} } = ${exportsOf('index', 'import.meta.url')}`,
    'entries/job-entry.cjs': `module.exports = ${exportsOf('entries/job')}.default`,
    'entries/scout.cjs': exportsOf('entries/scout'),
    'entries/coordinator.cjs': exportsOf('entries/coordinator'),
  };
  for (const [name, text] of Object.entries(entries)) writeFileSync(built(name), `${text};\n`);
}
