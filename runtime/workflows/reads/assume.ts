// What a job is taken to have read where nobody could watch it.
import path from 'node:path';
import { isWithin } from '../../effects/files/store/disk.js';
import { wordsOf } from '../../effects/sandbox/words.js';
import { findTool, isInstalled, scriptText, statsOf, type WorkflowPlace } from './facts.js';
import type { Use } from './uses.js';

const CODE = /\.(\w*sh|[cm]?[jt]s|py|pl|rb|[rR]|jl|lua|m|tcl|awk|jar)$/;

/**
 * The files and folders that the command names, the tools on the `PATH` that it names, and the whole folder of each
 * program or script of the user's. The text of such a script is taken for more of the command.
 */
export function assumeUses(
  command: readonly string[],
  variables: NodeJS.ProcessEnv,
  place: WorkflowPlace,
): Use[] {
  const uses = new Map<string, Use>();
  const add = (aspect: Use['aspect'], file: string): void =>
    void uses.set(`${aspect} ${file}`, { aspect, path: file });
  const expand = (text: string): string =>
    text.replace(/\$\{?(\w+)\}?/g, (all, name: string) => variables[name] ?? all);
  const texts = new Set(command);
  for (const text of texts) {
    for (const word of text.split('\n').flatMap((line) => [...(wordsOf([expand(line)]) ?? [])])) {
      const found = /^[\w.+-]+$/.test(word) ? findTool(word, variables.PATH ?? '') : word;
      if (
        !found?.startsWith('/') ||
        found.includes('\0') ||
        /^\/+((dev|proc|sys|tmp)\/*$|$|dev\/|proc\/)/.test(found)
      )
        continue;
      const file = path.resolve(found);
      const stats = statsOf(file);
      if (!stats || place.ours.some((folder) => isWithin(file, folder))) continue;
      add('entry', file);
      if (isInstalled(file, place)) continue;
      if (stats.isDirectory()) add('tree', file);
      else if (stats.mode & 0o111 || CODE.test(file)) {
        add('tree', path.dirname(file));
        // Scripts find their libraries from their own folder.
        const script = scriptText(file)?.replace(/^#!/, '') ?? '';
        texts
          .add(script)
          .add(
            Array.from(
              script.matchAll(/\.\.\/[\w./+-]+/g),
              ([name]) => `"${path.resolve(path.dirname(file), name)}"`,
            ).join('\n'),
          );
      }
    }
  }
  return [...uses.values()];
}
