// Users install only `dependencies`. Any other library that the built code imports is copied into it, which keeps the
// parts that we use and leaves out the library's other formats, types and source maps.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));
const CHUNKS = 'runtime/libraries';
const read = (...path) => readFileSync(join(root, ...path), 'utf8');
const { dependencies, peerDependencies, devDependencies } = JSON.parse(read('package.json'));
const installed = Object.keys({ ...dependencies, ...peerDependencies });
const inlined = Object.keys(devDependencies).filter((name) => !installed.includes(name));

/** Our own modules stay apart, since they find files from their own place. */
const ownModules = {
  name: 'own-modules',
  setup({ onResolve }) {
    onResolve({ filter: /^\./ }, ({ path, importer, kind }) =>
      kind === 'entry-point' || !importer.startsWith(join(root, 'dist'))
        ? undefined
        : { path, external: true },
    );
  },
};

function noticeOf(folder) {
  const { name, version, license } = JSON.parse(read(folder, 'package.json'));
  const files = readdirSync(join(root, folder)).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  return [`${name} ${version} (${license})`, ...files.map((file) => read(folder, file).trim())].join('\n\n');
}

/** The licences of the packages that went into a bundle. */
export function noticesOf(metafile) {
  const folders = Object.keys(metafile.inputs).flatMap(
    (file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? [],
  );
  const notices = [...new Set(folders)].toSorted((a, b) => a.localeCompare(b)).map(noticeOf);
  return `${notices.join('\n\n----\n\n')}\n`;
}

export async function inlineLibraries() {
  rmSync(join(root, 'dist', CHUNKS), { recursive: true, force: true });
  const importsOne = new RegExp(`(\\bfrom |\\bimport\\()['"](${inlined.join('|')})['"/]`);
  const { metafile } = await build({
    absWorkingDir: root,
    entryPoints: readdirSync(join(root, 'dist'), { recursive: true, encoding: 'utf8' })
      .map((file) => `./dist/${file}`)
      .filter((file) => file.endsWith('.js') && importsOne.test(read(file))),
    outbase: 'dist',
    outdir: 'dist',
    allowOverwrite: true,
    bundle: true,
    splitting: true,
    chunkNames: `${CHUNKS}/[hash]`,
    // BullMQ's serialiser tries this add-on, and does without it.
    external: [...installed, 'superscalar', 'msgpackr-extract'],
    plugins: [ownModules],
    platform: 'node',
    mainFields: ['module', 'main'],
    format: 'esm',
    target: 'node20',
    banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
    legalComments: 'none',
    metafile: true,
  });
  writeFileSync(join(root, 'dist/runtime/THIRD-PARTY-NOTICES.txt'), noticesOf(metafile));
}
