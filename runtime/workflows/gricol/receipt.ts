// Each finished run has a receipt in its folder, which tells whether it is still the run that the study would make.
import { hash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { RunFile, RunRecord } from '../experiments/runs.js';
import { isInstalled, scriptText, statsOf } from '../reads/facts.js';
import type { WorkflowPlace } from '../reads/index.js';
import { remoteWorker } from '../remote.js';
import { RECEIPT } from './modules.js';

export interface Receipt {
  /** Version 1 has no record of what the run read. */
  readonly version: number;
  readonly run: RunRecord;
  /** The hash of its functions' code. */
  readonly code?: string | undefined;
}

const VERSION = 2;
/** The files of a folder that has been copied were all written at about the same time, in any order. */
const COPYING_MS = 2000;

export function writeReceipt(folder: string, run: RunRecord, code: string | undefined): void {
  writeFileSync(path.join(folder, RECEIPT), `${JSON.stringify({ version: VERSION, run, code })}\n`);
}

export function readReceipt(folder: string): Receipt | undefined {
  const file = path.join(folder, RECEIPT);
  // Through the view, the call would depend on the block's folder, which an earlier run is about to make.
  if (!(remoteWorker()?.has(file) ?? existsSync(file))) return undefined;
  try {
    const receipt = JSON.parse(readFileSync(file, 'utf8')) as Receipt;
    return receipt.version <= VERSION ? receipt : undefined;
  } catch (error) {
    // The machine went down before this was on the disk.
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

export function digestOfParts(parts: unknown): string {
  return hash('sha256', JSON.stringify(parts));
}

/** For two runs whose fingerprints differ. Gives words that complete "It runs because ...". */
export function differenceOf(earlier: RunRecord, wanted: RunRecord): string | undefined {
  if (String(earlier.command) !== String(wanted.command)) return 'its command has changed';
  const inputsOf = ({ files }: RunRecord): Map<string, string> =>
    new Map(files.filter(({ role }) => role === 'input').map(({ name, sha256 }) => [name, sha256]));
  const [before, now] = [inputsOf(earlier), inputsOf(wanted)];
  const name = [...now.keys(), ...before.keys()].find((each) => before.get(each) !== now.get(each));
  return (
    name && `its input ${name} ${!before.has(name) ? 'is new' : now.has(name) ? 'has changed' : 'is gone'}`
  );
}

export function lostOutput({ files }: RunRecord, folder: string): RunFile | undefined {
  return files.find(
    ({ name, role, size }) =>
      role === 'output' && statSync(path.join(folder, name), { throwIfNoEntry: false })?.size !== size,
  );
}

/** For a receipt of version 1: `named`, and the files beside them whose names their texts hold. */
export function filesMentioned(named: readonly string[], place: WorkflowPlace): string[] {
  const files = new Set(named.filter((file) => statsOf(file)?.isFile() && !isInstalled(file, place)));
  for (const file of files) {
    const words = new Set(scriptText(file)?.match(/[\w.-]+/g));
    const visit = (folder: string): void => {
      for (const name of readdirSync(folder)) {
        const found = path.join(folder, name);
        if (place.ours.includes(found) || !(words.has(name) || words.has(path.parse(name).name))) continue;
        if (statsOf(found)?.isFile()) files.add(found);
        else if (statsOf(found)?.isDirectory() && found.length < 1024) visit(found);
      }
    };
    for (const folder of new Set([path.dirname(file), place.home])) visit(folder);
  }
  return [...files];
}

/** For a receipt of version 1: the first of `files` that has been written since the run. */
export function writtenSince(
  { started, seconds = 0 }: RunRecord,
  folder: string,
  files: readonly string[],
): string | undefined {
  const { mtimeMs } = statSync(path.join(folder, RECEIPT));
  const isCopied = mtimeMs - Date.parse(started) - 1000 * seconds > COPYING_MS;
  return files.find((file) => statSync(file).mtimeMs > mtimeMs + (isCopied ? COPYING_MS : 0));
}
