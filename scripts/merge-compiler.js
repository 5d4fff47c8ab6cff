// Every build loads two hundred of the compiler's modules, and Node takes over a millisecond for each. This merges them
// into one script, whose bytecode can be cached. Each leaves a file in its place that gives its exports.
import { readdirSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { asFunction, standIn } from './as-function.js';

const dist = fileURLToPath(new URL('../dist', import.meta.url));
const compiler = join(dist, 'compiler');
const TYPESCRIPT = join(compiler, 'typescript.js');
const ROOTS = ['build/build.js', 'build/project.js', 'build/loader/compile-program.js'];
const MERGED_PACKAGES = ['@jridgewell/remapping', 'import-meta-resolve'];

/** Of ts-morph we use only its copy of TypeScript, and the rest would take a third as long again to load. */
const ONLY_TYPESCRIPT = `
  import { createRequire } from 'node:module';
  import { requireScript } from './build/bytecode.js';
  const common = createRequire(createRequire(import.meta.url).resolve('ts-morph')).resolve('@ts-morph/common');
  export const ts = { ...requireScript(createRequire(common).resolve('./typescript')) };`;

const specifierOf = (file, folder) => `./${relative(folder, file).replaceAll(sep, '/')}`;

/** What each of our modules imports of the others, and the names of its exports. */
async function readModules() {
  const files = ['bin', 'compiler'].flatMap((folder) =>
    readdirSync(join(dist, folder), { recursive: true, encoding: 'utf8' })
      .filter((name) => name.endsWith('.js') && !/^merged\.|hooks-thread/.test(name))
      .map((name) => join(dist, folder, name)),
  );
  const { metafile } = await build({
    absWorkingDir: dist,
    entryPoints: files,
    outdir: 'unwritten',
    write: false,
    format: 'esm',
    metafile: true,
  });
  const modules = new Map();
  for (const { entryPoint, imports, exports } of Object.values(metafile.outputs)) {
    const file = join(dist, entryPoint);
    const own = file === TYPESCRIPT ? [] : imports.filter(({ path }) => path.startsWith('.'));
    modules.set(file, { exports, imports: own.map(({ path }) => resolve(dirname(file), path)) });
  }
  return modules;
}

/** Leaves out what other modules can use without TypeScript, so that they need not load it. */
function chooseMerged(modules) {
  const closureOf = (starts, follows = () => true) => {
    const found = new Set(starts);
    for (const file of found)
      for (const next of modules.get(file)?.imports ?? []) if (follows(next)) found.add(next);
    return found;
  };
  const loaded = closureOf(ROOTS.map((name) => join(compiler, name)));
  const others = [...modules.keys()].filter((file) => !loaded.has(file));
  const apart = closureOf(others, (file) => !closureOf([file]).has(TYPESCRIPT));
  return [...loaded].filter((file) => modules.has(file) && !apart.has(file));
}

async function copyLibrary() {
  const { OF_LANGUAGE, wholeLibrary } = await import(pathToFileURL(join(compiler, 'build/library.js')).href);
  const texts = Object.entries(wholeLibrary()).filter(([name]) => OF_LANGUAGE.test(name));
  const notice =
    'From TypeScript. Copyright Microsoft Corporation, under https://www.apache.org/licenses/LICENSE-2.0.';
  writeFileSync(join(compiler, 'library.json'), JSON.stringify({ notice, ...Object.fromEntries(texts) }));
}

/** On Node 20, every `run` starts a thread that loads these before the program can start. */
async function bundleHooks() {
  const folder = join(compiler, 'build/loader');
  await build({
    entryPoints: [join(folder, 'hooks.js')],
    outfile: join(folder, 'hooks-thread.js'),
    bundle: true,
    platform: 'node',
    format: 'esm',
  });
}

export async function mergeCompiler() {
  await copyLibrary();
  await bundleHooks();
  const modules = await readModules();
  const merged = chooseMerged(modules);
  const imported = [];
  const othersApart = {
    name: 'others-apart',
    setup({ onResolve, onLoad }) {
      onResolve({ filter: /^/ }, ({ path, resolveDir, importer }) => {
        if (MERGED_PACKAGES.includes(path) || !(importer === '<stdin>' || merged.includes(importer)))
          return undefined;
        const file = path.startsWith('.') ? resolve(resolveDir, path) : undefined;
        if (merged.includes(file)) return { path: file };
        return { path: file ? specifierOf(file, compiler) : path, namespace: 'apart' };
      });
      onLoad({ filter: /^/, namespace: 'apart' }, async ({ path }) => {
        imported.push(path);
        const url = path.startsWith('.') ? pathToFileURL(join(compiler, path)).href : path;
        return { contents: standIn(`$apart['${path}']`, Object.keys(await import(url))) };
      });
      onLoad({ filter: /typescript\.js$/ }, ({ path }) =>
        path === TYPESCRIPT ? { contents: ONLY_TYPESCRIPT } : undefined,
      );
    },
  };
  const contents = [
    ...merged.map((file, index) => `import * as $${index} from '${specifierOf(file, compiler)}';`),
    `$exports = [${merged.map((_, index) => `$${index}`).join(', ')}];`,
  ].join('\n');
  writeFileSync(
    join(compiler, 'merged.body.js'),
    await asFunction(contents, compiler, {
      plugins: [othersApart],
      parameter: '$apart',
      platform: 'node',
      mainFields: ['module', 'main'],
    }),
  );

  imported.sort((a, b) => a.localeCompare(b));
  const loader = [
    `import { runScript } from './build/bytecode.js';`,
    ...imported.map((specifier, index) => `import * as $${index} from '${specifier}';`),
    `const apart = { ${imported.map((specifier, index) => `'${specifier}': $${index}`).join(', ')} };`,
    `const file = process.getBuiltinModule('node:url').fileURLToPath(new URL('merged.body.js', import.meta.url));`,
    `export default runScript(file)(import.meta.url, apart);\n`,
  ];
  writeFileSync(join(compiler, 'merged.js'), loader.join('\n'));
  for (const [index, file] of merged.entries()) {
    const from = specifierOf(join(compiler, 'merged.js'), dirname(file));
    const names = modules.get(file).exports.join(', ');
    writeFileSync(file, `import merged from '${from}';\nexport const { ${names} } = merged[${index}];\n`);
  }
}
