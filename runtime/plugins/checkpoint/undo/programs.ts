// What can be known of the files of a program that the main thread starts.

import type { ChildProcess } from 'node:child_process';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { listenToPrograms } from '../../../effects/files/hook.js';
import { descriptorOf, descriptors, locate, type UndoChange } from './changes.js';

const WORD = /"([^"]*)"|'([^']*)'|([^\s<>|;&()]+)/.source;
const WORDS = new RegExp(WORD, 'g');
const REDIRECTIONS = new RegExp(`(>>?)\\s*(?:${WORD})`, 'g');
const SHELL = /(^|\/)(ba|da|z|k)?sh$/;

export interface ProgramStart {
  /** The paths that its command may name. */
  readonly named: readonly string[];
  /** Those that its output is sent to. */
  readonly outputs: readonly UndoChange[];
}

function describe(
  texts: unknown[],
  options: { cwd?: unknown; stdio?: unknown; shell?: unknown },
): ProgramStart {
  const cwd = options.cwd instanceof URL ? fileURLToPath(options.cwd) : options.cwd;
  const pathsOf = (word: string): string[] => locate(resolve(typeof cwd === 'string' ? cwd : '', word));
  const words = texts.filter((text) => typeof text === 'string');
  const script = options.shell || SHELL.test(words[0] ?? '') ? words.join(' ') : '';
  const inScript = Array.from(script.matchAll(WORDS), (match) => match[1] ?? match[2] ?? match[3]);
  const redirected = [...script.matchAll(REDIRECTIONS)].flatMap(([, sign, ...spellings]) =>
    pathsOf(spellings.join('')).map((path): UndoChange => [path, sign === '>' ? 'replaces' : 'adds']),
  );
  const streams = Array.isArray(options.stdio) ? (options.stdio as unknown[]) : [];
  const inherited = streams.map((stream) => descriptors.get(descriptorOf(stream) ?? -1));
  return {
    named: [...words, ...inScript].filter((word) => /^[^\0\n]{1,255}$/.test(word)).flatMap(pathsOf),
    outputs: [...redirected, ...inherited.filter((change) => change !== undefined)],
  };
}

/** `begin` is called before each program starts, and what it gives after that program's end. */
export function watchPrograms(begin: (describe: () => ProgramStart) => () => void): void {
  listenToPrograms(({ exported, receiver, args }, proceed) => {
    const options = args.find((arg) => typeof arg === 'object' && arg !== null && !Array.isArray(arg));
    if (exported === 'spawn') {
      const end = begin(() => describe((options as { args?: unknown[] }).args ?? [], options as object));
      (receiver as ChildProcess).once('close', end);
      return proceed();
    }
    const end = begin(() =>
      describe(args.flat(), { shell: exported === 'execSync', ...(options as object) }),
    );
    try {
      return proceed();
    } finally {
      end();
    }
  });
}
