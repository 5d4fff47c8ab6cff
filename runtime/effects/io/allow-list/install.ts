import { syncBuiltinESMExports } from 'node:module';
import { abandon, markAbandoned } from '../abandon.js';
import { abandonInTask } from '../leftovers.js';
import { nativeEffect } from '../native.js';
import { outsideEffect } from '../turn.js';
import { guardAsyncContext } from './async-context.js';
import { GLOBALS, MODULES, NAVIGATOR, PERFORMANCE, treatmentsOf } from './catalogue.js';
import type { ModuleEntry, Treatment } from './catalogue.js';
import { guardChannels } from './channels.js';
import { guardDatabases } from './databases.js';
import { onBuiltInModule } from './loading.js';
import {
  beginRequest,
  guardAgents,
  guardDatagrams,
  guardFetch,
  guardSessions,
  guardSockets,
  useNetwork,
} from './network.js';
import { guardMember } from './wrap.js';

const CHECKS: Record<Exclude<Treatment, 'free'>, (reason: string) => void> = {
  loading: abandonInTask,
  request: beginRequest,
  network: useNetwork,
  effect: outsideEffect,
  native: nativeEffect,
  main: abandon,
};

/** For what depends on the arguments or the receiver. */
const FINER_GUARDS: Readonly<Record<string, (exports: never) => void>> = {
  _http_agent: guardAgents,
  async_hooks: guardAsyncContext,
  dgram: guardDatagrams,
  diagnostics_channel: guardChannels,
  http2: guardSessions,
  net: guardSockets,
  sqlite: guardDatabases,
};

/** Some modules are others under a second name. */
const guardedOwners = new WeakSet<object>();
let unguarded: string | undefined;

function noteUnguarded(what: string): void {
  markAbandoned((unguarded ??= `may use ${what}, which cannot be guarded on this version of Node`));
}

/** Set once something has loaded that cannot be guarded, after which no code may run here. */
export function whyUnguarded(): string | undefined {
  return unguarded;
}

/** Guards the members that the entry names, and with `guardsRest` those that it does not. Gives how many. */
function guardMembers(owner: object, label: string, entry: ModuleEntry, guardsRest = true): number {
  if (entry.isWhollyFree || guardedOwners.has(owner)) return 0;
  guardedOwners.add(owner);
  const treatments = treatmentsOf(entry);
  let count = 0;
  for (const name of guardsRest ? Object.getOwnPropertyNames(owner) : treatments.keys()) {
    const treatment = treatments.get(name) ?? 'main';
    if (treatment === 'free') continue;
    count++;
    if (!guardMember(owner, name, () => CHECKS[treatment](`uses ${label}${name}`)))
      noteUnguarded(`${label}${name}`);
  }
  for (const [name, inner] of Object.entries(entry.within ?? {}))
    guardMembers(Reflect.get(owner, name) as object, `${label}${name}.`, inner, inner.guardsRest === true);
  return count;
}

function guardModule(name: string): void {
  const entry = MODULES[name] as ModuleEntry | undefined;
  if (entry?.isWhollyFree) return;
  const exports = process.getBuiltinModule(`node:${name}`);
  if (exports === undefined || (entry === undefined && typeof exports === 'function'))
    return noteUnguarded(`node:${name}`);
  const count = guardMembers(exports, `${name}.`, entry ?? {});
  FINER_GUARDS[name]?.(exports as never);
  if (isInstalled && (count > 0 || entry?.within || name in FINER_GUARDS)) syncBuiltinESMExports();
}

let isInstalled = false;

/** From now on, code on this thread can use only what the catalogue allows. The caller syncs the modules' exports. */
export function installAllowList(): void {
  guardMembers(globalThis, '', GLOBALS);
  guardMembers(Object.getPrototypeOf(performance) as object, 'performance.', PERFORMANCE);
  const { navigator } = globalThis as { navigator?: object };
  if (navigator) guardMembers(Object.getPrototypeOf(navigator) as object, 'navigator.', NAVIGATOR);
  guardFetch();
  // These have globals, and so are there without being loaded.
  for (const name of ['process', 'console', 'url']) guardModule(name);
  if (!onBuiltInModule(guardModule)) noteUnguarded('a built-in module');
  isInstalled = true;
}
