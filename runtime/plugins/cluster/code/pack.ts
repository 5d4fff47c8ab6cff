import { hash } from 'node:crypto';
import fs from 'node:fs';
import { isBuiltin } from 'node:module';
import { dirname, join, relative } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import type { Manifest } from '../../../manifest.js';
import { takesPlugIns } from '../../../values/plug-ins.js';
import { ClusterProblem, messageOf } from '../problem.js';
import { Gatherer, specifiersIn } from './gather.js';
import { GLOBAL_FOLDERS, type Inventory, statOf } from './inventory.js';
import { OWN_CODE } from './paths.js';
import { readPreamble } from './preamble.js';
import { type Archive, ArchiveStaging } from './staging.js';
import type { PackedCode, CodeLayout } from './types.js';

const MAY_IMPORT = /\bimport\s*\((?!["']node:)/;

/** The task module, and its source map if that is a file beside it. */
function filesOfModule(file: string): Map<string, fs.Stats> {
  const present = [file, `${file}.map`].filter((each) => statOf(each));
  return new Map(present.map((each) => [relative(dirname(file), each), fs.statSync(each)]));
}

function addOnAmong(needs: readonly string[], { packages }: Inventory): string | undefined {
  for (const owner of needs) {
    const name = [...(packages.get(owner)?.keys() ?? [])].find((each) => each.endsWith('.node'));
    if (name !== undefined) return join(owner, name);
  }
  return undefined;
}

function writePlan(plan: CodeLayout, folder: string): Archive {
  const bytes = Buffer.from(JSON.stringify(plan));
  const file = join(folder, 'plan.json');
  fs.writeFileSync(file, bytes);
  return { digest: hash('sha256', bytes), size: bytes.length, file };
}

async function pack(
  { taskModule, tasks }: Manifest,
  folder: string,
  plugInFiles: readonly string[],
): Promise<PackedCode> {
  const file = fileURLToPath(taskModule);
  const source = fs.readFileSync(file, 'utf8');
  const preamble = readPreamble(source);
  const pathOf = (module: string): string => fileURLToPath(new URL(module, taskModule));
  const uses = tasks.flatMap(({ code }) => code?.packages ?? []);
  const modules = [...new Set([...(preamble?.modules ?? []), ...uses.map(({ from }) => from)])].map(pathOf);
  const gatherer = new Gatherer([file, ...modules]);

  const entries = new Map<string, string[]>();
  // A bundler has put some packages inside the task module, and may have renamed the others.
  const specifiers = preamble
    ? [...preamble.specifiers, ...uses.map(({ specifier }) => specifier)]
    : specifiersIn(source);
  for (const specifier of new Set(specifiers)) {
    const users = uses.filter((use) => use.specifier === specifier).map(({ from }) => pathOf(from));
    const owners: string[] = [];
    for (const parent of isBuiltin(specifier) ? [] : new Set([file, ...(users.length > 0 ? users : modules)]))
      owners.push(...(await gatherer.enter(specifier, parent)));
    entries.set(specifier, [...new Set(owners)]);
  }
  const plugIns: string[] = [];
  for (const each of plugInFiles.filter((path) => statOf(path)))
    plugIns.push(...(await gatherer.enter(pathToFileURL(each).href, file)));
  const needs = tasks.map((task) => {
    const { code } = task;
    const used = code?.packages.map(({ specifier }) => specifier) ?? [];
    const named = preamble || used.length === 0 ? used : [file, ...entries.keys()];
    const owners = named.flatMap((specifier) => entries.get(specifier) ?? []);
    return [...named, ...gatherer.closureOf(takesPlugIns(task) ? [...owners, ...plugIns] : owners)];
  });

  const { inventory } = gatherer;
  const contents = [...inventory.packages, [dirname(file), filesOfModule(file)] as const];
  fs.mkdirSync(folder, { recursive: true });
  const staging = new ArchiveStaging(folder);
  const archives: Archive[] = [];
  for (const [place, files] of contents) archives.push(await staging.archiveOf(place, files));
  const plan: CodeLayout = {
    taskModule: file,
    cwd: process.cwd(),
    places: contents.map(([place]) => place),
    links: Object.fromEntries(inventory.links),
    own: OWN_CODE,
    scanned: Object.fromEntries(inventory.scanned),
    foldsCase: statOf(file.toUpperCase()) !== undefined,
    globalFolders: GLOBAL_FOLDERS,
    imports:
      plugIns.length > 0 ||
      specifiers.some((specifier) => !isBuiltin(specifier)) ||
      (!preamble && MAY_IMPORT.test(source)),
    entries: Object.fromEntries(entries),
    needs,
  };
  archives.push(writePlan(plan, folder));
  return {
    code: {
      taskModule,
      archives: archives.map(({ digest, size }) => ({ digest, size })),
      addOns: needs.map((each) => addOnAmong(each, inventory)),
    },
    files: new Map(archives.map((archive) => [archive.digest, archive.file])),
    sources: [...inventory.packages].flatMap(([place, files]) =>
      [...files.keys()].map((name) => join(place, name)),
    ),
  };
}

/** On the master. `folder` is private to the run, and goes with it. */
export async function packCode(
  manifest: Manifest,
  folder: string,
  plugInFiles: readonly string[] = [],
): Promise<PackedCode> {
  // The main thread gives Node's warnings about packages, as it loads them.
  process.noDeprecation ||= true;
  try {
    return await pack(manifest, folder, plugInFiles);
  } catch (error) {
    if (!(error instanceof Error && 'syscall' in error)) throw error;
    throw new ClusterProblem(`The tasks' code cannot be packed for the workers (${messageOf(error)}).`);
  }
}
