import { ABANDONED, isAbandoned, takeAbandonment } from '../effects/io/abandon.js';
import { takeOutput } from '../effects/io/output.js';
import { mayActOnWorker, vouchesForAddOns, type Manifest, type TaskInfo } from '../manifest.js';
import type { WorkerApi } from './api.js';
import { hideOwnCode } from './own-code.js';
import { withStores } from './stores/call-stores.js';

/** Fills `api` from the task module. If that fails, it gives the reason, which completes "The task ...". */
export async function loadTasks(manifest: Manifest, api: WorkerApi): Promise<string | undefined> {
  const { taskModule, tasks } = manifest;
  hideOwnCode(manifest, api);
  api.packages.expect(tasks);
  process.setSourceMapsEnabled(true);
  const rootsOf = (test: (task: TaskInfo) => boolean | undefined): Set<number> =>
    new Set(tasks.filter(test).flatMap(({ packages = [], locals = [] }) => [...packages, ...locals]));
  api.nativeRoots = rootsOf((task) => mayActOnWorker(task) || task.mayHandOnFiles);
  api.vouchedRoots = rootsOf(vouchesForAddOns);
  try {
    const code = (await import(taskModule)) as { worker(api: WorkerApi): Promise<void> };
    // Parsing the maps of packages would cost more than loading them does.
    process.setSourceMapsEnabled(false);
    await code.worker(api);
    for (const [id, task] of tasks.entries())
      if (task.stores) api.tasks[id] &&= withStores(task, api.tasks[id], api);
    process.setSourceMapsEnabled(true);
    // A package that has caught a refusal is not as it is on the main thread.
    if (isAbandoned()) throw ABANDONED;
    return undefined;
  } catch (error) {
    return `needs a package that cannot be loaded on a worker (${takeAbandonment() ?? String(error)})`;
  } finally {
    api.packages.noteSetUp();
    takeOutput();
    takeAbandonment();
  }
}
