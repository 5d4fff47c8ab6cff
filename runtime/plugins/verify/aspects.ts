import { createHash } from 'node:crypto';
import { bytesOf } from '../../effects/files/store/content.js';
import type { Entry } from '../../effects/files/types.js';
import type { Realm } from '../../values/realm.js';
import { isScratch, shownPath } from './files.js';
import { digest } from './graphs.js';
import type { WatchedTask } from './protocol.js';
import type { Trial } from './trial.js';

/** Digests of all that the program could see of a run, by the phrase that names each part. */
export type Aspects = ReadonlyMap<string, string>;

export const PRINTED = 'the printed output';

export function aspectsOf(trial: Trial, task: WatchedTask, realm: Realm): Aspects {
  const aspects = new Map([['the result', digest([trial.threw, trial.value], realm)]]);
  task.inputs.forEach(({ name, mayChange }, index) => {
    if (mayChange) aspects.set(`the new value of ${name}`, digest([trial.values[index]], realm));
  });
  for (const [path, entry] of trial.files?.entries ?? []) {
    if (!isScratch(path, entry)) aspects.set(`the file ${shownPath(path, trial.cwd!)}`, digestOfEntry(entry));
  }
  return aspects.set(PRINTED, digest([trial.output?.actions, trial.output?.data], realm));
}

/** The first aspect in which two runs differ. What they print comes last. */
export function difference(a: Aspects, b: Aspects): string | undefined {
  const differing = [...a.keys(), ...b.keys()].filter((aspect) => a.get(aspect) !== b.get(aspect));
  return differing.find((aspect) => aspect !== PRINTED) ?? differing[0];
}

function digestOfEntry(entry: Entry): string {
  if (entry.kind !== 'file') return JSON.stringify(entry);
  return createHash('sha1').update(bytesOf(entry.content)).digest('base64');
}
