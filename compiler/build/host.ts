import { createRequire } from 'node:module';
import type * as Common from '@ts-morph/common';
import { ts } from '../typescript.js';
import type { BuildInputs } from './inputs.js';

// An `import` would make Node scan three megabytes for the names of exports.
const { getLibFiles, libFolderInMemoryPath } = createRequire(import.meta.url)(
  '@ts-morph/common',
) as typeof Common;

const LIBRARY = new Map(
  getLibFiles().map(({ fileName, text }) => [`${libFolderInMemoryPath}/${fileName}`, text]),
);

/** Parsing the standard library and `@types/node` is most of a build, so later builds reuse them. */
const parsedDeclarations = new Map<string, ts.SourceFile>();

/**
 * A view of the disk for one build. `variant` names the options that affect how declaration files are parsed
 * and bound: only builds of the same variant share them. Binding sets the nodes' parents too.
 */
export function createHost(
  inputs: BuildInputs,
  variant: string,
  generated?: { readonly fileName: string; readonly text: string },
  setsParents = true,
): ts.CompilerHost {
  const parsed = new Map<string, ts.SourceFile>();

  function readFile(fileName: string): string | undefined {
    if (LIBRARY.has(fileName)) return LIBRARY.get(fileName);
    if (fileName === generated?.fileName) return generated.text;
    inputs.willRead(fileName);
    return inputs.texts.get(fileName) ?? ts.sys.readFile(fileName);
  }

  return {
    getSourceFile(fileName, options) {
      const text = parsed.get(fileName)?.text ?? readFile(fileName);
      if (text === undefined) return undefined;
      const isShared = /\.d\.[cm]?ts$/.test(fileName);
      const [files, key] = isShared ? [parsedDeclarations, `${variant} ${fileName}`] : [parsed, fileName];
      if (files.get(key)?.text !== text)
        files.set(key, ts.createSourceFile(fileName, text, options, !isShared && setsParents));
      return files.get(key);
    },
    readFile,
    fileExists: (fileName) => LIBRARY.has(fileName) || inputs.isFile(fileName),
    directoryExists: (directory) => inputs.isDirectory(directory),
    realpath: (fileName) => inputs.realPath(fileName),
    readDirectory: (...query) => ts.sys.readDirectory(...query),
    getDirectories: (directory) => ts.sys.getDirectories(directory),
    getDefaultLibFileName: (options) => `${libFolderInMemoryPath}/${ts.getDefaultLibFileName(options)}`,
    getDefaultLibLocation: () => libFolderInMemoryPath,
    getCurrentDirectory: () => process.cwd(),
    getCanonicalFileName: (fileName) =>
      ts.sys.useCaseSensitiveFileNames ? fileName : fileName.toLowerCase(),
    useCaseSensitiveFileNames: () => ts.sys.useCaseSensitiveFileNames,
    getNewLine: () => '\n',
    writeFile() {
      throw new Error('Output is collected by the caller of emit.');
    },
    jsDocParsingMode:
      variant === 'analysis' ? ts.JSDocParsingMode.ParseForTypeInfo : ts.JSDocParsingMode.ParseForTypeErrors,
  };
}
