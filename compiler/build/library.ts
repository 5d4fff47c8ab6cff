// TypeScript's `lib.*.d.ts` files, which ts-morph holds in one script of three megabytes.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type * as Common from '@ts-morph/common';
import { requireScript } from './bytecode.js';
import { builtFile } from './own-package.js';

/** It is not on the disk. */
export const LIBRARY_FOLDER = '/node_modules/typescript/lib';

const IN_LIBRARY = new RegExp(`^${LIBRARY_FOLDER}/(lib\\.[\\w.]*d\\.ts)$`);

/** Those that describe the language itself. Our build copies them out, since most builds need no others. */
export const OF_LANGUAGE = /^lib\.(es|decorators)(?!.*\bfull\b)/;

let ofLanguage: Record<string, string> | undefined;
let whole: Record<string, string> | undefined;

export function wholeLibrary(): Record<string, string> {
  const common = createRequire(import.meta.url).resolve('@ts-morph/common');
  return (whole ??= Object.fromEntries(
    (requireScript(common) as typeof Common).getLibFiles().map(({ fileName, text }) => [fileName, text]),
  ));
}

/** Undefined if it is no file of the library. With `languageOnly`, those about browsers are empty. */
export function libraryText(fileName: string, languageOnly: boolean): string | undefined {
  const name = IN_LIBRARY.exec(fileName)?.[1];
  if (name === undefined) return undefined;
  if (!OF_LANGUAGE.test(name)) return languageOnly ? '' : wholeLibrary()[name];
  ofLanguage ??= JSON.parse(readFileSync(builtFile('compiler', 'library.json'), 'utf8')) as typeof whole;
  return ofLanguage![name];
}
