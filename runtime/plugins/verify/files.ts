// Holds the record that the file view makes of a run against the task's file tags.
import { relative } from 'node:path';
import { SYSTEM_FOLDER } from '../../effects/files/store/lower-layer.js';
import { disk, isWithin, lstatIfPresent } from '../../effects/files/store/disk.js';
import { resolvePath, type PathTree } from '../../effects/files/store/resolve.js';
import type { Entry, FileRecord, Observation } from '../../effects/files/types.js';
import { literalFor, PathNames } from './path-names.js';
import type { Breach, ExaminedCall, WatchedTask } from './protocol.js';
import type { Trial } from './trial.js';

const REAL_DISK: PathTree = {
  linkTarget: (path) => (lstatIfPresent(path)?.isSymbolicLink() ? disk.readlinkSync(path) : ''),
  enter() {},
};

/** What a run did at one path. */
interface FileUse {
  /** It relied on the old contents. */
  reads?: boolean;
  /** It asked whether the file is there, how large it is, or what the directory holds. */
  looks?: boolean;
  writes?: boolean;
}

export function shownPath(path: string, cwd: string): string {
  return isWithin(path, cwd) ? relative(cwd, path) || '.' : path;
}

/** Whether the run made it and removed it again. */
export function isScratch(path: string, entry: Entry): boolean {
  return entry.kind === 'absent' && lstatIfPresent(path) === undefined;
}

export function fileBreaches({ files, cwd, input }: Trial, task: WatchedTask, call: ExaminedCall): Breach[] {
  if (files === undefined || cwd === undefined) return [];
  const resolve = (path: string, followLast = true): string => resolvePath(REAL_DISK, cwd, path, followLast);
  const declared = call.declared.flatMap((paths, tag) =>
    paths.map(({ path, direction }) => ({ tag, direction, roots: [resolve(path), resolve(path, false)] })),
  );
  let names: PathNames | undefined;

  return [...usesIn(files)].flatMap(([path, { reads, looks, writes }]): Breach[] => {
    const shown = shownPath(path, cwd);
    const tags = declared.filter(({ roots }) => roots.some((root) => isWithin(path, root)));
    if (tags.length > 0) {
      const allAre = (direction: string): boolean => tags.every((tag) => tag.direction === direction);
      if (writes && allAre('in')) return [{ kind: 'changed-file', tag: tags[0].tag, path: shown }];
      return reads && allAre('out') ? [{ kind: 'read-file', tag: tags[0].tag, path: shown }] : [];
    }
    // Programs read their own code and settings, wherever those are installed.
    const isTools = Boolean(files.programs?.length) && !isWithin(path, cwd);
    if (!writes && (!(reads || looks) || isTools || isInstalled(path, cwd))) return [];
    const kind = lstatIfPresent(path)?.isDirectory() ? '{dir}' : '{file}';
    const fixedItem = `${kind} ${literalFor(shown)}`;
    names ??= new PathNames(task.inputs, input.roots, resolve);
    const item = names.itemFor(kind, path, shown) ?? fixedItem;
    const direction = !writes ? 'in' : reads ? 'inout' : 'out';
    return [{ kind: 'undeclared-file', path: shown, direction, item, fixedItem }];
  });
}

/** Files of packages and of the system, which no program is expected to write. */
function isInstalled(path: string, cwd: string): boolean {
  return (
    /(^|\/)node_modules\//.test(shownPath(path, cwd)) || (SYSTEM_FOLDER.test(path) && !isWithin(path, cwd))
  );
}

function isLook({ question, answer }: Observation): boolean {
  return question === 'listing' || question === 'size' || (question === 'kind' && answer === 'file');
}

function usesIn({ observations, entries }: FileRecord): Map<string, FileUse> {
  const uses = new Map<string, FileUse>();
  const note = (path: string, use: FileUse): unknown => uses.set(path, { ...uses.get(path), ...use });
  for (const observation of observations) {
    const { path, question } = observation;
    if (question === 'content' || question === 'stamp') note(path, { reads: true });
    else if (isLook(observation)) note(path, { looks: true });
  }
  for (const [path, entry] of entries) {
    // Any task may make sure of the directories that its files need.
    if (entry.kind === 'dir' || isScratch(path, entry)) continue;
    note(path, { writes: true });
    if (entry.kind === 'file' && entry.appends && lstatIfPresent(path)?.size) note(path, { reads: true });
  }
  return uses;
}
