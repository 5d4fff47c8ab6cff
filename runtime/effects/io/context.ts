import os from 'node:os';
import { resolve } from 'node:path';
import process from 'node:process';
import type { NodeSettings } from './node-settings.js';

/** What a call sees of its process. */
export interface Context {
  argv: string[];
  execArgv: string[];
  cwd: string;
  env: Record<string, string>;
  node?: NodeSettings | undefined;
}

/** This thread's own store, which Node's native code reads. It does not keep the order of its keys. */
const threadEnv = process.env;
let firstTimeZone: string | undefined;

/** Behind `process.env`. */
const variables: Record<string, string> = {};
let entered: Context;
let latest: Context;
let cwd: string;
let changed = false;

function setVariable(name: string, value: string | undefined): void {
  for (const store of [variables, threadEnv]) {
    if (value === undefined) delete store[name];
    else store[name] = value;
  }
}

export function enterContext(context: Context): void {
  for (const name of Object.keys(threadEnv)) setVariable(name, undefined);
  for (const [name, value] of Object.entries(context.env)) setVariable(name, value);
  // In place, as modules may hold these arrays.
  process.argv.splice(0, Infinity, ...context.argv);
  process.execArgv.splice(0, Infinity, ...context.execArgv);
  cwd = context.cwd;
  entered = latest = context;
  changed = false;
}

/** For a context that was entered without them. With `isAll`, they come in their true order. */
export function learnVariables(learnt: Record<string, string>, isAll: boolean): void {
  for (const name of isAll ? Object.keys(variables) : []) setVariable(name, undefined);
  for (const [name, value] of Object.entries(learnt)) setVariable(name, value);
  entered.env = { ...variables };
}

function sameStrings(a: readonly string[], b: readonly string[]): boolean {
  if (a.length !== b.length) return false;
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false;
  return true;
}

function hasNewChanges(): boolean {
  return (
    changed || !sameStrings(process.argv, latest.argv) || !sameStrings(process.execArgv, latest.execArgv)
  );
}

export function contextHasChanged(): boolean {
  return latest !== entered || hasNewChanges();
}

/** Undoes this thread's changes since `enterContext`. */
export function restoreContext(): void {
  enterContext(entered);
}

/** The same object until something changes. */
export function currentContext(): Context {
  if (hasNewChanges()) {
    latest = {
      ...latest,
      argv: [...process.argv],
      execArgv: [...process.execArgv],
      cwd,
      env: { ...variables },
    };
    changed = false;
  }
  return latest;
}

export function nodeSettings(): NodeSettings | undefined {
  return entered.node;
}

/** Only the main thread's clock hears of a change to `TZ`. */
export function timeZoneIsStale(): boolean {
  return variables.TZ !== firstTimeZone;
}

export function changeDirectory(directory: string): void {
  cwd = resolve(cwd, directory);
  changed = true;
}

/** Makes `process` show the entered context. `beforeEnvChange` may refuse a change by throwing. */
export function installContext(beforeEnvChange: () => void): void {
  firstTimeZone = threadEnv.TZ;
  enterContext({
    argv: [...process.argv],
    execArgv: [...process.execArgv],
    cwd: process.cwd(),
    env: { ...threadEnv } as Context['env'],
  });
  const change = (name: string | symbol, value: string | undefined) => {
    if (typeof name === 'symbol') return false;
    if (variables[name] === value) return true;
    beforeEnvChange();
    setVariable(name, value);
    return (changed = true);
  };
  process.env = new Proxy(variables, {
    set: (_, name, value) => change(name, String(value)),
    defineProperty: (_, name, { value }) => change(name, String(value)),
    deleteProperty: (_, name) => change(name, undefined),
  });
  process.cwd = () => cwd;
  const { homedir } = os;
  os.homedir = () => variables[process.platform === 'win32' ? 'USERPROFILE' : 'HOME'] ?? homedir();
}
