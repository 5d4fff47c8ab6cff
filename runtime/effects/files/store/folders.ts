import type { Observation } from '../types.js';
import { folderOf } from './path-map.js';

/**
 * Most of what a call observes is that the names on the way to its files are directories. One question about the
 * deepest says the same, and takes one system call.
 */
export function foldFolders(observations: readonly Observation[]): readonly Observation[] {
  const ways = new Set(['/']);
  const deepest = new Set<string>();
  // A path is resolved from the root, so a directory comes after the one that holds it.
  for (const { question, path, answer } of observations) {
    const above = question === 'kind' && answer === 'dir' ? folderOf(path) : undefined;
    if (above === undefined || !ways.has(above)) continue;
    ways.add(path);
    deepest.add(path).delete(above);
  }
  const isImplied = ({ question, path, answer }: Observation): boolean =>
    ((question === 'kind' && answer === 'dir') || (question === 'link' && answer === '')) && ways.has(path);
  return [
    ...Array.from(deepest, (path): Observation => ({ question: 'folder', path, answer: true })),
    ...observations.filter((observation) => !isImplied(observation)),
  ];
}
