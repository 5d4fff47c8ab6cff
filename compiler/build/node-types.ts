// The types of Node.js that we bring along, for the analysis. Most of their text declares modules that a program never uses.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { ownTypeRoot } from './own-package.js';

const FOLDER = `${ownTypeRoot().replaceAll(path.sep, '/')}/node/`;
export const NODE_TYPES_INDEX = `${FOLDER}index.d.ts`;
export const NODE_TYPES_MANIFEST = `${FOLDER}package.json`;

const REFERENCE = /^\/\/\/ <reference path="(.+)" \/>/gm;
const MODULE = /^declare module ["']([^"']+)["'] \{(?:.*\}$|[^]*?^\})/gm;
const GLOBAL_BLOCK = /^ {4}global \{[^]*?^ {4}\}/gm;
const IMPORT = /^ {4}import [^;]*;/gm;
const MEMBER = /^ {4}(?:export )?(?:namespace|class|interface|type|function|const|var|let) (\w+)/gm;

interface NodeTypes {
  /** By file name. The index leaves out the modules that nothing else adds to, but not the globals in them. */
  readonly texts: Map<string, string>;
  /** The files of those modules, by their names. */
  readonly files: Map<string, string>;
}

let split: NodeTypes | undefined;

/** Comments are three quarters of the text. */
function read(fileName: string): string {
  return readFileSync(fileName, 'latin1').replace(/^ *\/\*\*[^]*?\*\//gm, '');
}

/** A module of another name with only the `global` blocks, which imports the members that they mention. */
function globalsOf(module: string, name: string): string {
  const blocks = module.match(GLOBAL_BLOCK)?.join('\n');
  if (blocks === undefined) return '';
  const mentioned = new Set(blocks.match(/\w+/g));
  const members = [...module.matchAll(MEMBER)]
    .map((match) => match[1])
    .filter((each) => mentioned.delete(each));
  const imports = [...(module.match(IMPORT) ?? []), `import { ${members.join(', ')} } from "${name}";`];
  return `declare module "${name} globals" {\n${imports.join('\n')}\n${blocks}\n}`;
}

function splitIndex(): NodeTypes {
  const whole = read(NODE_TYPES_INDEX);
  const texts = new Map(
    [...whole.matchAll(REFERENCE)].map(([, name]) => [FOLDER + name, read(FOLDER + name)]),
  );
  const namesIn = (text: string): string[] => [
    ...new Set([...text.matchAll(MODULE)].map((match) => match[1])),
  ];
  const declared = [...texts.values()].flatMap(namesIn);
  const isOwn = (name: string): boolean => declared.indexOf(name) === declared.lastIndexOf(name);
  const files = new Map<string, string>();
  const index = whole.replace(REFERENCE, (line, file: string) => {
    const text = texts.get(FOLDER + file)!;
    const names = namesIn(text);
    // Beside `export =`, a module's members cannot be imported.
    const isBound = text.includes('\n    global {') && /^ {4}export = /m.test(text);
    if (names.length === 0 || isBound || !names.every(isOwn)) return line;
    for (const name of names) files.set(name, FOLDER + file);
    const rest = text.replace(MODULE, globalsOf).replace(/^\s*\/\/.*/gm, '');
    if (rest.trim() === '') return '';
    const restFile = file.replace(/d\.ts$/, 'globals.d.ts');
    texts.set(FOLDER + restFile, rest);
    return line.replace(file, restFile);
  });
  return { texts: texts.set(NODE_TYPES_INDEX, index), files };
}

export function isNodeTypes(fileName: string): boolean {
  return (
    fileName.startsWith(FOLDER) &&
    fileName.endsWith('.d.ts') &&
    !fileName.includes('/node_modules/', FOLDER.length - 1)
  );
}

export function nodeTypesText(fileName: string): string {
  const { texts } = (split ??= splitIndex());
  if (!texts.has(fileName)) texts.set(fileName, read(fileName));
  return texts.get(fileName)!;
}

/** The file that declares a built-in module, if the index leaves it out. */
export function fileOfBuiltIn(name: string): string | undefined {
  return (split ??= splitIndex()).files.get(name);
}
