// Private copies for the support of workflows. The call does not come to depend on what they were made from.
import { constants } from 'node:fs';
import { currentScope, scopeSource } from './calls/scope.js';
import { isInline, writeContent } from './store/content.js';
import { disk } from './store/disk.js';
import type { LowerLayer } from './store/lower-layer.js';

export function copyFrom(lower: LowerLayer, path: string, to: string): void {
  const content = lower.content(path);
  const [first] = content;
  if (content.length === 1 && !isInline(first)) disk.copyFileSync(first.file, to, constants.COPYFILE_FICLONE);
  else writeContent(to, content, 'w');
  disk.chmodSync(to, lower.ask('mode', path) as number);
}

/** Gives false unless an earlier call's version stands in front of the real file. */
export function copyVersion(path: string, to: string): boolean {
  if (!scopeSource()?.isOverlaid(path)) return false;
  const scope = currentScope()!;
  scope.guarded(() => copyFrom(scope.files.observer.lower, path, to));
  return true;
}
