// Values as a form shows them: text with `${name}` in it, as in components and studies.
import {
  type GelExpression,
  type GelName,
  type Term,
  termsOf,
} from '../../../../compiler/frontends/gel/model.js';
import { parse } from '../../../../compiler/frontends/gel/parse.js';
import { printExpression } from '../../../../compiler/frontends/gel/print.js';
import { SyntaxProblem } from '../../../../compiler/frontends/gel/tokens.js';

/** For a part that was not read from a text. */
export const NO_SPAN = { start: 0, end: 0 };
export const named = (name: string): GelName => ({ name, span: NO_SPAN });

const PIECE = /\$\$\{|\$\{([A-Za-z_]\w*)(?:\.([A-Za-z_]\w*))?(?:%([^}]+))?\}|[^]/g;

function constantTerm(value: string): Term {
  return { kind: /^-?\d+$/.test(value) ? 'number' : 'string', value, span: NO_SPAN };
}

export function constantValue(value: string): GelExpression {
  return { first: constantTerm(value), rest: [], span: NO_SPAN };
}

/** `${file%.fa}` is the variable without that ending, `${row.name}` is a cell, and `$${` stands for `${`. */
export function fromTemplate(template: string): GelExpression {
  const parts: GelExpression['rest'][number][] = [];
  let text = '';
  const endText = (): void => {
    if (text) parts.push({ operator: '.', term: { kind: 'string', value: text, span: NO_SPAN } });
    text = '';
  };
  for (const [piece, name, column, suffix] of template.matchAll(PIECE) as Iterable<(string | undefined)[]>) {
    if (name === undefined) {
      text += piece === '$${' ? '${' : piece;
      continue;
    }
    endText();
    parts.push({ operator: '.', term: { kind: 'variable', ...named(name), ...(column && { column }) } });
    if (suffix) parts.push({ operator: '%', term: constantTerm(suffix) });
  }
  if (parts.length === 0) return constantValue(text);
  endText();
  return { first: parts[0].term, rest: parts.slice(1), span: NO_SPAN };
}

/** Undefined for a value that no template of one line gives, such as one that strips a variable. */
export function toTemplate(expression: GelExpression): string | undefined {
  const terms = termsOf(expression);
  let [template, text] = ['', ''];
  const escaped = (): string => text.replaceAll('${', () => '$${');
  for (const [i, term] of terms.entries()) {
    if (expression.rest[i - 1]?.operator === '%') {
      const fits =
        term.kind !== 'variable' && /^[^}\r\n]+$/.test(term.value) && terms[i - 1].kind === 'variable';
      if (!fits) return undefined;
      template = `${template.slice(0, -1)}%${term.value}}`;
    } else if (term.kind === 'variable') {
      if (text.endsWith('$')) return undefined;
      [template, text] = [
        `${template}${escaped()}\${${term.name}${term.column ? `.${term.column}` : ''}}`,
        '',
      ];
    } else text += term.value;
  }
  template += escaped();
  return /[\r\n]/.test(template) ? undefined : template;
}

/** For showing, in one form or the other. */
export function describeValue(expression: GelExpression): string {
  return toTemplate(expression) ?? printExpression(expression);
}

/** Reads a value in the language's own syntax. Gives a message if it is none. */
export function fromSource(source: string): GelExpression | string {
  try {
    const { variables, jobs } = parse(`x = ${source}\n_`);
    return variables.length + jobs.length === 1 && variables[0] ? variables[0].value : 'Give one value.';
  } catch (error) {
    if (!(error instanceof SyntaxProblem)) throw error;
    return error.problem.fix;
  }
}
