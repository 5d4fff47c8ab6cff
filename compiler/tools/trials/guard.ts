// What comes between the main thread of a trial and the world. `what` always completes "The program ...".
import type { ChildProcess } from 'node:child_process';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import path from 'node:path';
import threads from 'node:worker_threads';
import { listenTo, listenToFiles, listenToPrograms } from '../../../runtime/effects/files/hook.js';
import { isChange, operandsOf, spellingOf, usesFiles } from '../../../runtime/effects/files/operands.js';
import { onBuiltInModule } from '../../../runtime/effects/io/allow-list/loading.js';
import { builtFile } from '../../build/own-package.js';
import { isWithin } from './copy.js';

function realPath(file: string, followsLast: boolean): string {
  const parent = path.dirname(file);
  if (parent === file) return file;
  const place = path.join(realPath(parent, true), path.basename(file));
  if (!followsLast) return place;
  try {
    return fs.realpathSync.native(place);
  } catch (error) {
    // A write through a broken link makes its target.
    const isBroken =
      (error as NodeJS.ErrnoException).code === 'ENOENT' && fs.lstatSync(place, { throwIfNoEntry: false });
    return isBroken ? realPath(path.resolve(path.dirname(place), fs.readlinkSync(place)), true) : place;
  }
}

/** Calls `stop` before this thread changes anything outside `folders` through `node:fs`. */
export function guardFiles(folders: readonly string[], stop: (what: string) => never): void {
  function check(name: string, target: unknown, followsLast: boolean): void {
    const spelling = spellingOf(target);
    if (spelling === undefined) return;
    const given = path.resolve(spelling);
    const isHarmless =
      /^\/dev\/(null|tty|std\w+|fd\/\d+)$/.test(given) || (name === 'mkdir' && fs.existsSync(given));
    const file = realPath(given, followsLast);
    if (isHarmless || folders.some((folder) => isWithin(folder, file))) return;
    stop(`writes to ${file}, outside the copy of the working directory`);
  }

  listenToFiles(usesFiles, ({ name, args }, proceed) => {
    for (const { given, follows } of operandsOf(name, args).filter(isChange)) check(name, given, follows);
    // A second name inside the copy would let it change the file itself.
    if (name === 'link') check(name, args[0], true);
    return proceed();
  });
}

/** The runtime starts threads and programs of its own. */
function isCalledByRuntime(callee: Function): boolean {
  const holder = { stack: '' };
  Error.captureStackTrace(holder, callee);
  const caller = `${holder.stack}`.split('\n').find((line) => /^\s*at (?!.*\bnode:)/.test(line));
  return caller?.includes(builtFile('runtime')) === true;
}

/** Calls `notice` before the program starts code that no hook sees, and `noticeSignal` before it signals a stranger. */
export function guardUnseenCode(notice: (what: string) => void, noticeSignal: (what: string) => void): void {
  const children = new Set<number | undefined>([process.pid]);
  listenToPrograms(({ args: [command], form, receiver, callee }, proceed) => {
    const name = typeof command === 'string' ? command : (command as { file: string }).file;
    if (!isCalledByRuntime(callee)) notice(`runs ${name}`);
    const result = proceed();
    if (form === 'callback') children.add((receiver as ChildProcess).pid);
    return result;
  });
  listenTo(process, 'kill', 'sync', ({ args: [pid, signal] }, proceed) => {
    if (signal !== 0 && !children.has(Math.abs(Number(pid)))) noticeSignal('signals another process');
    return proceed();
  });
  listenTo(process, 'dlopen', 'sync', ({ args }, proceed) => {
    notice(`loads the add-on ${path.basename(String(args[1]))}`);
    return proceed();
  });
  function construct(target: typeof threads.Worker, args: unknown[], newTarget: Function): object {
    if (!isCalledByRuntime(construct)) notice('starts a thread');
    return Reflect.construct(target, args, newTarget) as object;
  }
  Object.assign(threads, { Worker: new Proxy(threads.Worker, { construct }) });
  syncBuiltinESMExports();
  onBuiltInModule((name) => {
    if (name === 'sqlite' || name === 'wasi') notice(`uses node:${name}`);
  });
}
