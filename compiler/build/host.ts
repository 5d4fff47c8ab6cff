import { ts } from '../typescript.js';
import type { BuildInputs } from './inputs.js';
import { LIBRARY_FOLDER, libraryText } from './library.js';
import { isNodeTypes, NODE_TYPES_MANIFEST, nodeTypesText } from './node-types.js';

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
  const isAnalysis = variant === 'analysis';

  function readFile(fileName: string): string | undefined {
    // Some packages ask for the types of browsers, which are four times the rest of the library and not true of Node.
    const inLibrary = libraryText(fileName, isAnalysis);
    if (inLibrary !== undefined) return inLibrary;
    if (fileName === generated?.fileName) return generated.text;
    if (isAnalysis && isNodeTypes(fileName)) {
      // They change only with their version.
      inputs.willRead(NODE_TYPES_MANIFEST);
      return nodeTypesText(fileName);
    }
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
    fileExists: (fileName) => libraryText(fileName, isAnalysis) !== undefined || inputs.isFile(fileName),
    directoryExists: (directory) => inputs.isDirectory(directory),
    realpath: (fileName) => inputs.realPath(fileName),
    readDirectory: (...query) => ts.sys.readDirectory(...query),
    getDirectories: (directory) => ts.sys.getDirectories(directory),
    getDefaultLibFileName: (options) => `${LIBRARY_FOLDER}/${ts.getDefaultLibFileName(options)}`,
    getDefaultLibLocation: () => LIBRARY_FOLDER,
    getCurrentDirectory: () => process.cwd(),
    getCanonicalFileName: (fileName) =>
      ts.sys.useCaseSensitiveFileNames ? fileName : fileName.toLowerCase(),
    useCaseSensitiveFileNames: () => ts.sys.useCaseSensitiveFileNames,
    getNewLine: () => '\n',
    writeFile() {
      throw new Error('Output is collected by the caller of emit.');
    },
    jsDocParsingMode: isAnalysis
      ? ts.JSDocParsingMode.ParseForTypeInfo
      : ts.JSDocParsingMode.ParseForTypeErrors,
  };
}
