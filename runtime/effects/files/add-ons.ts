import { resolve } from 'node:path';
import { abandon } from '../io/abandon.js';
import { exists } from './calls/reading.js';
import type { Scope } from './calls/scope.js';
import { isWithin } from './store/disk.js';
import { childOf } from './store/resolve.js';

export function observeRealTree(scope: Scope, spelling: string): void {
  const { files } = scope;
  if (!exists(scope, spelling)) return;
  const { path, kind } = scope.find(spelling);
  if (files.own(path) || files.observer.lower.overlay.get(path)) {
    abandon(`may hand a native add-on ${path}, which is not on the disk yet`);
  }
  if (kind === 'file') files.content(path);
  else for (const name of files.list(path)) observeRealTree(scope, childOf(path, name));
}

/** Native code goes round the view, so it may run ahead only if the real disk has the inputs and there is no output. */
export function admitAddOns(scope: Scope): void {
  scope.guarded(() => {
    if (scope.files.revision > 0) abandon('may hand a native add-on a file that it has just changed');
    for (const { path, direction } of scope.options.declared) {
      if (direction !== 'in') abandon(`may have a native add-on write ${path}`);
      if (!scope.files.observer.lower.isLocal)
        abandon(`may hand a native add-on ${path}, which is on another machine`);
      observeRealTree(scope, path);
      for (const overlaid of scope.files.observer.lower.overlay.keys()) {
        if (isWithin(overlaid, resolve(scope.options.cwd(), path))) {
          abandon(`may hand a native add-on ${path}, which is about to change`);
        }
      }
    }
  });
}
