import { compileCached, type CompiledModule, type CompiledProgram } from './cache.js';

export const TYPESCRIPT_FILE = /\.([cm]?ts|tsx)$/;

/** The compiled modules that a process may load. A module keeps the first form that it was given. */
export class Registry {
  private readonly modules: Map<string, CompiledModule>;

  constructor(known: CompiledProgram['modules']) {
    this.modules = new Map(Object.entries(known));
  }

  has(file: string): boolean {
    return this.modules.has(file);
  }

  /** A TypeScript file that no known program imports by a literal name starts a program of its own. */
  find(file: string): CompiledModule | undefined {
    if (!this.modules.has(file) && TYPESCRIPT_FILE.test(file)) {
      const compiled = Object.entries(compileCached(file).modules);
      // Two programs cannot both have their own translation of a module that they share.
      const clashes = compiled.some(([name, { code }]) => (this.modules.get(name)?.code ?? code) !== code);
      for (const [name, module] of clashes ? Object.entries(compileCached(file, true).modules) : compiled) {
        if (!this.modules.has(name)) this.modules.set(name, module);
      }
    }
    return this.modules.get(file);
  }
}
