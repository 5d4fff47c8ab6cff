import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  realpathSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { Failure } from '../diagnostics/failure.js';
import { displayPath } from '../diagnostics/format.js';
import { relativeSpecifier } from './specifiers.js';

export interface SourceMap {
  readonly version: 3;
  /** Absolute paths. */
  readonly sources: readonly string[];
  readonly names: readonly string[];
  readonly mappings: string;
}

export interface OutputFile {
  readonly path: string;
  readonly text: string;
  readonly map?: SourceMap;
  /** It is a symbolic link, and `text` is where it leads. */
  readonly isLink?: boolean;
}

export function withInlineMap({ text, map }: OutputFile): string {
  if (!map) return text;
  const json = JSON.stringify({ ...map, sources: map.sources.map((source) => pathToFileURL(source).href) });
  return `${text}\n//# sourceMappingURL=data:application/json;base64,${Buffer.from(json).toString('base64')}\n`;
}

/** The output and, as a file of its own, its map. */
export function withMapFile({ path: file, text, map }: OutputFile): OutputFile[] {
  if (!map) return [{ path: file, text }];
  const name = path.basename(file);
  const sources = map.sources.map((source) => relativeSpecifier(file, source, 'import'));
  return [
    { path: file, text: `${text}//# sourceMappingURL=${encodeURIComponent(name)}.map\n` },
    { path: `${file}.map`, text: JSON.stringify({ ...map, file: name, sources }) },
  ];
}

/** Refuses outputs that would destroy a source or each other. */
export function validateOutputs(outputs: readonly OutputFile[], sources: readonly string[]): void {
  const protectedFiles = new Set(sources.map((source) => realpathSync.native(source)));
  const seen = new Set<string>();
  for (const { path: file } of outputs.filter(({ isLink }) => !isLink)) {
    if (existsSync(file) && protectedFiles.has(realpathSync.native(file))) {
      throw new Failure(
        `The build would overwrite its source ${displayPath(file)}.`,
        'Choose another output folder.',
      );
    }
    if (seen.has(file)) {
      throw new Failure(
        `Two files of the program would both become ${displayPath(file)}.`,
        'Rename one of them.',
      );
    }
    seen.add(file);
  }
}

export function writeOutputs(outputs: readonly OutputFile[]): void {
  for (const { path: file, text, isLink } of outputs) {
    try {
      mkdirSync(path.dirname(file), { recursive: true });
      if (!isLink) writeFileSync(file, text);
      else if (!lstatSync(file, { throwIfNoEntry: false })) symlinkSync(text, file);
      if (text.startsWith('#!')) chmodSync(file, 0o755);
    } catch (error) {
      const reason = error instanceof Error ? error.message : String(error);
      throw new Failure(
        `Cannot write ${displayPath(file)}: ${reason}`,
        'Choose a folder that you can write to.',
      );
    }
  }
}
