import { createRequire } from 'node:module';
import { builtFile } from '../build/own-package.js';
import type { FrontEnd } from './types.js';

/** Each is a folder beside this file, whose `index.ts` exports `frontEnd`. */
const LANGUAGES = [
  { folder: 'gricol', fileName: /\.gricol\.ya?ml$/i },
  { folder: 'gel', fileName: /\.gel$/i },
] as const;

export function languageOf(file: string): (typeof LANGUAGES)[number]['folder'] | undefined {
  return LANGUAGES.find(({ fileName }) => fileName.test(file))?.folder;
}

/** Loads a language only for a file of its own, so that no other program pays for it. */
export function frontEndFor(file: string): FrontEnd | undefined {
  const language = languageOf(file);
  if (!language) return undefined;
  const module = builtFile('compiler', 'frontends', language, 'index.js');
  return (createRequire(import.meta.url)(module) as { frontEnd: FrontEnd }).frontEnd;
}
