// The line of the user's source that a stack points at. It is read from the disk, since it can be in any function.
import { readFileSync } from 'node:fs';
import { SourceMap, type SourceMapPayload, type SourceMapping } from 'node:module';
import { dirname, relative, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Excerpt, Outline } from './run.js';

const LINES_AROUND = 2;
const LONGEST_LINE = 160;
const FRAME = /^ +at (?:async )?(?:.*? \()?((?:file:|\/|[A-Z]:\\).*):(\d+):(\d+)\)?$/gm;
const RUNTIME = fileURLToPath(new URL('../..', import.meta.url));

interface SourceFile {
  readonly lines: readonly string[];
  readonly map: SourceMap | undefined;
}

function pathOf(name: string, folder = ''): string {
  return name.startsWith('file:') ? fileURLToPath(name) : resolve(folder, name);
}

function load(file: string): SourceFile | undefined {
  try {
    const text = readFileSync(file, 'utf8');
    const link = /^\/\/# sourceMappingURL=(\S+)\s*$/m.exec(text)?.[1];
    const json = link?.startsWith('data:')
      ? Buffer.from(link.slice(link.indexOf(',') + 1), 'base64').toString()
      : link && readFileSync(resolve(dirname(file), decodeURIComponent(link)), 'utf8');
    const map = json ? new SourceMap(JSON.parse(json) as SourceMapPayload) : undefined;
    return { lines: text.split(/\r?\n/), map };
  } catch {
    // A built program may run without its sources or their maps.
    return undefined;
  }
}

export class ThrowSites {
  readonly #names: readonly string[];
  readonly #folder = process.cwd();
  readonly #files = new Map<string, SourceFile | undefined>();

  constructor({ sources }: Outline) {
    this.#names = sources.map(({ file }) => file);
  }

  /** The innermost frame that is not Node's, a package's or ours. */
  find(stack: string): Excerpt | undefined {
    for (const [, name, line, column] of stack.matchAll(FRAME)) {
      const [file, number] = this.#original(pathOf(name), Number(line), Number(column));
      if (file.startsWith(RUNTIME) || file.split(sep).includes('node_modules')) continue;
      const first = Math.max(1, number - LINES_AROUND);
      const near = this.#read(file)?.lines.slice(first - 1, number + LINES_AROUND) ?? [];
      const lines = near.map((text, i) => [first + i, text.slice(0, LONGEST_LINE).trimEnd()] as const);
      const known = this.#names.find((each) => file.replaceAll(sep, '/').endsWith(`/${each}`));
      return { file: known ?? relative(this.#folder, file), line: number, lines };
    }
    return undefined;
  }

  #read(file: string): SourceFile | undefined {
    if (!this.#files.has(file)) this.#files.set(file, load(file));
    return this.#files.get(file);
  }

  #original(file: string, line: number, column: number): [file: string, line: number] {
    const entry = this.#read(file)?.map?.findEntry(line - 1, column - 1) as
      Partial<SourceMapping> | undefined;
    return entry?.originalSource === undefined
      ? [file, line]
      : [pathOf(entry.originalSource, dirname(file)), entry.originalLine! + 1];
  }
}
