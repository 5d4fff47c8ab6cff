import { createRequire } from 'node:module';
import { builtFile } from '../../build/own-package.js';
import type { FrontEnd } from '../types.js';
import { describe } from './describe.js';
import { draw } from './draw.js';
import { generate } from './generate.js';
import type * as Imports from './imports.js';
import type { GelScript } from './model.js';
import { parse } from './parse.js';
import { SyntaxProblem } from './tokens.js';
import { validate } from './validate.js';

/** Loaded only when it is needed, with its libraries. */
function importer(): typeof Imports {
  return createRequire(import.meta.url)(
    builtFile('compiler', 'frontends', 'gel', 'imports.js'),
  ) as typeof Imports;
}

export const frontEnd: FrontEnd<GelScript> = {
  read(source) {
    try {
      const parsed = parse(source.text);
      const script = parsed.imports ? importer().resolveImports(parsed, source) : parsed;
      validate(script, source);
      return script;
    } catch (error) {
      if (!(error instanceof SyntaxProblem)) throw error;
      source.error(error.problem);
      return undefined;
    }
  },
  generate,
  draw,
  describe,
  needsNoTypes: true,
};
