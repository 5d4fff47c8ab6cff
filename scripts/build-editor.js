// The editor's page carries its libraries, so that users install none of them. It is stored compressed.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';
import { noticesOf } from './inline-libraries.js';

const { outputFiles, metafile } = await build({
  absWorkingDir: fileURLToPath(new URL('..', import.meta.url)),
  entryPoints: { page: 'bin/editor/page/main.tsx' },
  outdir: 'dist/bin/editor',
  bundle: true,
  minify: true,
  legalComments: 'none',
  metafile: true,
  write: false,
});
const folder = dirname(outputFiles[0].path);
mkdirSync(folder, { recursive: true });
for (const { path, contents } of outputFiles) writeFileSync(`${path}.gz`, gzipSync(contents));
writeFileSync(`${folder}/THIRD-PARTY-NOTICES.txt`, noticesOf(metafile));
