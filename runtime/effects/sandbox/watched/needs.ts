import { dirname } from 'node:path';
import { atOneGlance } from '../../files/store/disk.js';
import type { Transaction } from '../../files/store/transaction.js';
import { KERNEL_PATH, type UpperLayer, type LayerNeed } from './upper-layer.js';
import type { TracedAccess, Trace } from './trace.js';

/**
 * What a program reached for and its sandbox did not have right. This leaves the transaction as it is, so that the
 * program can be started again. It only predicts: the replay checks each path for itself.
 */
export function unmetNeeds(
  files: Transaction,
  layer: UpperLayer,
  { accesses }: Trace,
  tried: ReadonlySet<string>,
): Map<string, LayerNeed> {
  const needs = new Map<string, LayerNeed>();
  const made = new Set<string>();
  const targets = new Map<string, string>();
  const checked = new Set<string>();
  const check = (path: string, need: LayerNeed): void => {
    if (made.has(path) || (need === 'entry' && files.own(path)) || checked.has(`${need} ${path}`)) return;
    checked.add(`${need} ${path}`);
    if (!layer.showed(path, need) && needs.get(path) !== 'listing') needs.set(path, need);
  };
  const visit = ({ action, error, follows, flags }: TracedAccess, spelling: string): void => {
    const way: string[] = [];
    const path = layer.resolve('/', spelling, follows, (step) => way.push(step), targets);
    for (const step of way) if (step !== path) check(step, 'entry');
    if (path === undefined || KERNEL_PATH.test(path)) return;
    if (error === 'EROFS' && !tried.has(dirname(path))) needs.set(dirname(path), 'room');
    if (action === 'overwrite' && !error) made.add(path);
    check(path, action === 'list' || action === 'rmdir' ? 'listing' : 'entry');
    if (made.has(path)) return;
    if (action === 'look' && error === 'ENOENT') layer.missed.add(path);
    if (action !== 'update' || error) return;
    const mayHaveBeenThere = !flags.includes('O_EXCL') && !files.own(path) && !layer.wasAbsent(path);
    if (mayHaveBeenThere && files.observer.lower.kind(path) === 'absent') needs.set(path, 'entry');
    made.add(path);
  };
  atOneGlance(() => {
    for (const access of accesses) {
      visit(access, access.path);
      if (access.to !== undefined && access.action !== 'symlink') visit(access, access.to);
    }
  });
  return needs;
}
