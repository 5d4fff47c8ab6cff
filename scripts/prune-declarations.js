// tsc writes a declaration file for every module, and users can reach only those that the package's exports lead to.
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const declarationOf = (file) => file.replace(/\.([cm]?)js$/, '.d.$1ts');

export function pruneDeclarations() {
  const { exports } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  const reached = new Set(Object.values(exports).map((file) => declarationOf(join(root, file))));
  for (const file of reached) {
    const text = existsSync(file) ? readFileSync(file, 'utf8') : '';
    for (const [, name] of text.matchAll(/['"](\.\.?\/[^'"]+\.[cm]?js)['"]/g))
      reached.add(declarationOf(join(file, '..', name)));
  }
  for (const name of readdirSync(join(root, 'dist'), { recursive: true, encoding: 'utf8' })) {
    const file = join(root, 'dist', name);
    if (/\.d\.[cm]?ts$/.test(name) && !reached.has(file)) rmSync(file);
  }
}
