// Parsing a package costs more than loading it does, so what is learnt is kept in the user's cache folder.
import { createRequire } from 'node:module';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { threadId } from 'node:worker_threads';
import { disk } from '../files/store/disk.js';
import type * as Scopes from './scopes.js';
import { sweepDaily } from './sweep.js';

/** Grows with each change to `ScriptFacts`, or to how they are found. */
const FORMAT = 7;

const root = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'superscalar');
const folder = join(root, `scopes-${FORMAT}`);
let hasSwept = false;

function attempt<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** `parser` is the bundle of `scopes.ts`. Only a package's files are kept. Undefined if the script cannot be parsed. */
export function factsOf(
  source: string,
  { url, isModule }: { url: string; isModule: boolean },
  parser: URL,
): Scopes.ScriptFacts | undefined {
  const isPackage = url.includes('node_modules');
  const parse = (): Scopes.ScriptFacts =>
    (createRequire(parser)(fileURLToPath(parser)) as typeof Scopes).describeScript(
      source,
      isModule,
      isPackage,
    );
  if (!isPackage) return attempt(parse);
  const digest = process.getBuiltinModule('node:crypto').hash('sha256', source);
  const file = join(folder, `${digest}.${isModule ? 'module' : 'script'}.json`);
  const kept = attempt(() => JSON.parse(disk.readFileSync(file, 'utf8')) as Scopes.ScriptFacts);
  const facts = kept ?? attempt(parse);
  if (facts && !kept) {
    attempt(() => {
      const draft = `${file}.${process.pid}-${threadId}`;
      disk.mkdirSync(folder, { recursive: true, mode: 0o700 });
      disk.writeFileSync(draft, JSON.stringify(facts));
      disk.renameSync(draft, file);
      // A task's clock may be a mock.
      if (!hasSwept) sweepDaily(root, 'scopes-', disk.lstatSync(file).mtimeMs);
      hasSwept = true;
    });
  }
  return facts;
}

/** The text of the file that a script's URL names, if there is one. */
export function fileAt(url: string): string | undefined {
  return attempt(() => disk.readFileSync(fileURLToPath(url), 'utf8'));
}

/** The real URL of the folder in which the module at `url` finds the package of that name, if it does. */
export function folderOfPackage(name: string, url: string): string | undefined {
  return attempt(() => {
    for (let path = fileURLToPath(url); path !== dirname(path); path = dirname(path)) {
      const candidate = join(dirname(path), 'node_modules', name);
      if (disk.existsSync(candidate)) return `${pathToFileURL(disk.realpathSync(candidate)).href}/`;
    }
    return undefined;
  });
}
