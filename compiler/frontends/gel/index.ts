import type { FrontEnd } from '../types.js';
import { describe } from './describe.js';
import { draw } from './draw.js';
import { generate } from './generate.js';
import type { GelScript } from './model.js';
import { parse } from './parse.js';
import { SyntaxProblem } from './tokens.js';
import { validate } from './validate.js';

export const frontEnd: FrontEnd<GelScript> = {
  read(source) {
    try {
      const script = parse(source.text);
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
