import fs from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import { withMetaMapped } from './meta.js';
import { breathe } from './pace.js';
import { placeUnder, unpackArchive } from './archive.js';
import { foldersUp, lookupFolders, OWN_CODE, PLAN_FILE } from './paths.js';
import { guardPreamble, readPreamble } from './preamble.js';
import type { Code, CodeLayout } from './types.js';

function rewrite(file: string, change: (source: string) => string): void {
  const source = fs.readFileSync(file, 'utf8');
  const changed = change(source);
  if (changed !== source) fs.writeFileSync(file, changed);
}

function namesIn(folder: string): string[] {
  try {
    return fs.readdirSync(folder);
  } catch {
    return []; // Most folders have no node_modules.
  }
}

/** The packages that Node would find above `root`. It asks no hook about the imports of a required ES module. */
function packagesAbove(root: string): string[] {
  return lookupFolders(dirname(fs.realpathSync(root))).flatMap((folder) =>
    namesIn(folder).flatMap((name) =>
      name.startsWith('@') ? namesIn(join(folder, name)).map((inner) => join(name, inner)) : name,
    ),
  );
}

/** Links come last, and none is made through another, so nothing is ever written outside `root`. */
function makeLinks({ links, own, imports }: CodeLayout, root: string): void {
  const targets = new Map(
    Object.entries(links).map(([path, target]) => {
      const link = placeUnder(root, path);
      return [link, relative(dirname(link), placeUnder(root, target)) || '.'];
    }),
  );
  targets.set(placeUnder(root, own), OWN_CODE);
  const crossesLink = (path: string): boolean => foldersUp(path).some((each) => targets.has(each));
  for (const name of imports ? packagesAbove(root) : []) {
    const screen = join(root, 'node_modules', name);
    if (!crossesLink(screen) && !fs.existsSync(screen)) fs.mkdirSync(screen, { recursive: true });
  }
  for (const [link, target] of targets) {
    if (crossesLink(dirname(link))) continue;
    fs.mkdirSync(dirname(link), { recursive: true });
    fs.symlinkSync(target, link);
  }
}

/**
 * On a worker. Lays the code out under `root`, each file at its path on the master, and gives the URL of the task
 * module there. `files` has the file of each archive, in order. `root` must be new or empty.
 */
export async function installCode(_code: Code, files: readonly string[], root: string): Promise<string> {
  const text = fs.readFileSync(files.at(-1)!, 'utf8');
  const plan = JSON.parse(text) as CodeLayout;
  const taskModule = placeUnder(root, plan.taskModule);
  fs.mkdirSync(root, { recursive: true });
  // Node's search for the package round a module must end here.
  fs.writeFileSync(`${root}/package.json`, '{}');
  for (const [index, place] of plan.places.entries()) {
    for (const file of unpackArchive(files[index], root, place)) {
      if (file === taskModule)
        rewrite(file, (source) => (readPreamble(source) ? guardPreamble(source) : withMetaMapped(source)));
      else if (/\.m?js$/.test(file) && fs.readFileSync(file).includes('import.meta'))
        rewrite(file, withMetaMapped);
      await breathe();
    }
  }
  fs.writeFileSync(root + PLAN_FILE, text);
  makeLinks(plan, root);
  return pathToFileURL(taskModule).href;
}
