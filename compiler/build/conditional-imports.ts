// A built program may be run with other conditions than it was built with, so Node must still be the one to choose.
import { hash } from 'node:crypto';
import { isBuiltin } from 'node:module';
import path from 'node:path';
import type { OutputFile } from './output.js';
import { type ConditionalTarget, packageNameOf } from './package-maps.js';
import { installedPackage, relativeSpecifier } from './specifiers.js';

type ImportsEntry = string | null | { readonly [condition: string]: ImportsEntry };

function shortHash(text: string): string {
  return hash('sha1', text).slice(0, 8);
}

/** The `imports` for the package.json of an output folder, and the links by which that reaches what lies outside. */
export class ConditionalImports {
  readonly entries = new Map<string, ImportsEntry>();
  readonly #links = new Map<string, OutputFile>();
  readonly #folder: string;

  constructor(folder: string) {
    this.#folder = folder;
  }

  get links(): OutputFile[] {
    return [...this.#links.values()];
  }

  /** A name for the choice. `builtAs` gives the output for an outcome that is part of the program. */
  nameOf(choice: ConditionalTarget, builtAs: (outcome: string) => string | undefined): string {
    const entryOf = (next: ConditionalTarget): ImportsEntry => {
      if (next === null) return null;
      if (typeof next !== 'string')
        return { [next.condition]: entryOf(next.met), default: entryOf(next.unmet) };
      if (isBuiltin(next)) return next.replace(/^node:/, '');
      const file = builtAs(next) ?? this.#link(`_links/${shortHash(next)}${path.extname(next)}`, next);
      return relativeSpecifier(path.join(this.#folder, '_'), file, 'import');
    };
    const entry = entryOf(choice);
    const name = `#superscalar/${shortHash(JSON.stringify(entry))}`;
    this.entries.set(name, entry);
    return name;
  }

  /** A name by which the output reaches a package that `source` sees, and it does not. */
  nameOfPackage(specifier: string, source: string): string | undefined {
    const name = packageNameOf(specifier);
    const root = installedPackage(name, path.dirname(source));
    if (root === undefined) return undefined;
    const alias = `${name}-${shortHash(root)}`;
    this.#link(`node_modules/${alias}`, root);
    return alias + specifier.slice(name.length);
  }

  #link(name: string, target: string): string {
    const file = path.join(this.#folder, name);
    this.#links.set(file, { path: file, text: path.relative(path.dirname(file), target), isLink: true });
    return file;
  }
}
