// The types of Node.js that we bring along, for the analysis. Most of their text declares modules that a program never uses.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { ownTypeRoot } from './own-package.js';

const FOLDER = `${ownTypeRoot().replaceAll(path.sep, '/')}/node/`;
export const NODE_TYPES_INDEX = `${FOLDER}index.d.ts`;
export const NODE_TYPES_MANIFEST = `${FOLDER}package.json`;

const REFERENCE = /^\/\/\/ <reference path="(.+)" \/>/gm;

interface NodeTypes {
  /** The index, without the files that declare nothing but modules of their own. */
  readonly index: string;
  /** Those files, by the names of their modules. */
  readonly files: ReadonlyMap<string, string>;
}

let split: NodeTypes | undefined;
const texts = new Map<string, string>();

/** Comments are three quarters of the text. */
function read(fileName: string): string {
  if (!texts.has(fileName))
    texts.set(fileName, readFileSync(fileName, 'latin1').replace(/^ *\/\*\*[^]*?\*\//gm, ''));
  return texts.get(fileName)!;
}

function splitIndex(): NodeTypes {
  const whole = read(NODE_TYPES_INDEX);
  const parts = [...whole.matchAll(REFERENCE)].map(([, name]) => {
    const text = readFileSync(FOLDER + name, 'latin1');
    const modules = [...text.matchAll(/^declare module ["']([^"']+)/gm)].map((match) => match[1]);
    const hasGlobals = /^( *(declare )?global \{|declare (?!module )|interface |type )/m.test(text);
    return { name, modules, hasGlobals };
  });
  const declared = parts.flatMap(({ modules }) => [...new Set(modules)]);
  const isOwn = (module: string): boolean => declared.indexOf(module) === declared.lastIndexOf(module);
  const apart = parts.filter(
    ({ modules, hasGlobals }) => !hasGlobals && modules.length > 0 && modules.every(isOwn),
  );
  return {
    index: whole.replace(REFERENCE, (line, name) => (apart.some((part) => part.name === name) ? '' : line)),
    files: new Map(apart.flatMap(({ name, modules }) => modules.map((module) => [module, FOLDER + name]))),
  };
}

export function isNodeTypes(fileName: string): boolean {
  return (
    fileName.startsWith(FOLDER) &&
    fileName.endsWith('.d.ts') &&
    !fileName.includes('/node_modules/', FOLDER.length - 1)
  );
}

export function nodeTypesText(fileName: string): string {
  return fileName === NODE_TYPES_INDEX ? (split ??= splitIndex()).index : read(fileName);
}

/** The file that declares a built-in module, if the index leaves it out. */
export function fileOfBuiltIn(name: string): string | undefined {
  return (split ??= splitIndex()).files.get(name);
}
