// An imported variable follows its export. Watching one takes a question to the inspector at each check, so it is
// worth finding out that no module assigns it.
import { isBuiltin } from 'node:module';
import type { ClosureOptions } from './closures.js';
import type { Script } from './inspector.js';
import type { ScriptFacts } from './scopes.js';

type Finders = Pick<ClosureOptions, 'inspector' | 'folderOf'>;

export class LiveBindings {
  readonly #finders: Finders;
  readonly #factsOf: (scriptId: string, script: Script) => ScriptFacts;
  readonly #exporters = new Map<string, readonly string[]>();
  readonly #verdicts = new Map<string, boolean>();

  constructor(finders: Finders, factsOf: (scriptId: string, script: Script) => ScriptFacts) {
    this.#finders = finders;
    this.#factsOf = factsOf;
  }

  /** For the export `name` of what the module at `url` imports by `specifier`. True if that module is not found. */
  mayChange(url: string, specifier: string, name: string): boolean {
    const key = `${url} ${specifier} ${name}`;
    if (!this.#verdicts.has(key)) this.#verdicts.set(key, this.#search(url, specifier, name, new Set()));
    return this.#verdicts.get(key)!;
  }

  #search(importer: string, specifier: string, name: string, seen: Set<string>): boolean {
    if (isBuiltin(specifier)) return false;
    const mayChangeIn = (id: string): boolean => {
      const script = this.#finders.inspector.scriptOf(id)!;
      // What CommonJS exports is copied once.
      if (!script.isModule || seen.size === seen.add(`${id} ${name}`).size) return false;
      const { assignedExports, passesOn } = this.#factsOf(id, script);
      return (
        assignedExports.some((own) => own === name || own === '*') ||
        passesOn.some(
          ([own, from, exported]) =>
            (own === name || own === '*') &&
            this.#search(script.url, from, own === '*' ? name : exported, seen),
        )
      );
    };
    const exporters = this.#exportersFor(importer, specifier);
    return exporters.length === 0 || exporters.some(mayChangeIn);
  }

  /** Node does not tell which file of a package it has chosen, so it may be any that is loaded. */
  #exportersFor(importer: string, specifier: string): readonly string[] {
    const key = `${importer} ${specifier}`;
    if (!this.#exporters.has(key) && importer.startsWith('file:')) {
      const name = /^(@[^/]+\/)?\w[\w.-]*(?=\/|$)/.exec(specifier)?.[0];
      const url = specifier.startsWith('.')
        ? new URL(specifier, importer).href
        : name && this.#finders.folderOf(name, importer);
      this.#exporters.set(key, url ? this.#finders.inspector.scriptsAt(url) : []);
    }
    return this.#exporters.get(key) ?? [];
  }
}
