import type { ModuleApi } from '../effects/modules.js';
import { TrackedState } from '../effects/packages/state.js';
import { readersOnPoolThread } from '../effects/packages/threads.js';
import { PLUG_IN } from '../values/plug-ins.js';
import { LOST, NotKnown } from './future.js';

/** Lets the scout read the instances of the packages that it has loaded, and hand on those of any other. */
export function admitPackageValues(api: ModuleApi, instanceRoots: readonly number[] = []): void {
  let state: TrackedState | undefined;
  api.packageValues.search = () => {
    const roots = api.roots.read(instanceRoots).filter((root) => root !== undefined);
    return roots.length > 0 ? (state ??= new TrackedState(readersOnPoolThread(api), [])).walks(roots) : [];
  };
  api.functions.defineStandIns([PLUG_IN], () => {
    throw new NotKnown(LOST);
  });
  api.packageValues.standIn = () => () => {
    throw new NotKnown(LOST);
  };
}
