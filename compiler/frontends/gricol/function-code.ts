// Finds all the code that a block's functions load, so that an edit of any of it makes their runs stale.
import { hash } from 'node:crypto';
import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import path from 'node:path';
import type { FunctionCode } from '../../../runtime/workflows/gricol/modules.js';
import { ts } from '../../typescript.js';

const MAY_BE_PATH = /^(?!\.*\/?$)[^\n\0:*?<>|]{1,200}$/;

const HOST = {
  fileExists: (file: string) => statSync(file, { throwIfNoEntry: false })?.isFile() === true,
  readFile: (file: string) => readFileSync(file, 'utf8'),
  realpath: (file: string) => realpathSync(file),
};

function optionsFor(file: string): ts.CompilerOptions {
  const config = ts.findConfigFile(path.dirname(file), HOST.fileExists);
  const host = { ...HOST, useCaseSensitiveFileNames: true, readDirectory: () => [] };
  const stated =
    config &&
    ts.parseJsonConfigFileContent(
      ts.readConfigFile(config, HOST.readFile).config,
      host,
      path.dirname(config),
    );
  const moduleResolution = ts.ModuleResolutionKind.Bundler;
  return {
    ...(stated && stated.options),
    moduleResolution,
    allowJs: true,
    resolveJsonModule: true,
    noDtsResolution: true,
  };
}

/** An installed package counts by its package.json, which has its version. */
function standInFor(file: string): string {
  const root = /^.*\/node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0];
  return root !== undefined && existsSync(`${root}/package.json`) ? `${root}/package.json` : file;
}

function stringsIn(node: ts.Node, found: Set<string>): void {
  if (ts.isImportDeclaration(node)) return;
  if ((ts.isStringLiteralLike(node) || ts.isTemplateHead(node)) && MAY_BE_PATH.test(node.text))
    found.add(node.text);
  node.forEachChild((child) => stringsIn(child, found));
}

/** `entries` are relative to `home`, and so are the files that `readFile` is asked for. */
export function inferFunctionCode(
  entries: readonly string[],
  home: string,
  readFile: (name: string) => Buffer | undefined,
): FunctionCode {
  const files = new Set(entries.map((entry) => path.resolve(home, entry)));
  const options = optionsFor([...files][0]);
  const mentions = new Set<string>();
  const texts: string[] = [];
  for (const file of files) {
    const text = readFile(path.relative(home, file))?.toString() ?? '';
    texts.push(text);
    if (!/\.[cm]?[jt]sx?$/.test(file)) continue;
    for (const { fileName } of ts.preProcessFile(text, true, true).importedFiles) {
      const found = ts.resolveModuleName(fileName, file, options, HOST).resolvedModule;
      if (found && found.packageId?.name !== 'superscalar') files.add(standInFor(found.resolvedFileName));
    }
    const strings = new Set<string>();
    stringsIn(ts.createSourceFile(file, text, ts.ScriptTarget.Latest), strings);
    for (const name of strings)
      mentions.add(name).add(path.relative(home, path.resolve(path.dirname(file), name)) || '.');
  }
  return {
    files: [...files].map((file) => path.relative(home, file)),
    digest: hash('sha256', JSON.stringify(texts)),
    // Most strings are no paths, and each would be looked for after every run.
    mentions: [...mentions].filter((name) => /\.\w+$/.test(name) || existsSync(path.resolve(home, name))),
  };
}
