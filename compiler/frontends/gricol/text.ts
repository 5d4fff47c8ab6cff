// Reads a study's YAML, and checks its shape. Only this file knows where things stand in the text.
import {
  CST,
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  Lexer,
  parseDocument,
  visit,
  type YAMLError,
} from 'yaml';
import type { z } from 'zod';
import { closest } from '../../../runtime/spelling.js';
import { asWritten, fromText, NUMERAL, plainOf, type Value } from '../../../runtime/workflows/values.js';
import type { TextSpan, WorkflowSource } from '../types.js';
import type { Complain, KeyPath } from './model.js';
import { jsonSchema, study, type StudyText } from './schema.js';

const DEEPEST_BRACKETS = 64;
const DEEPEST_INDENT = 200;
const MOST_ALIASES = 1000;

const KINDS: Readonly<Record<string, string>> = {
  array: 'a list',
  boolean: 'true or false',
  int: 'a whole number',
  number: 'a number',
  object: 'a mapping',
  record: 'a mapping',
  string: 'text',
};

/** Where a study has values for its programs, by the keys that lead there. `#` is a place in a list. */
const VALUE_PLACE =
  /^(constants\/\w+|(blocks\/\w+\/(cycle\/)?)+((parameters|zip(\/#)?)\/\w+(\/#)?|(start|next)\/\w+|receive\/\w+\/default|compute(\/#)?\/(command\/#|(env|with)\/\w+)))$/;

/** A scalar that YAML has read as a number or a truth value. */
class TypedScalar {
  constructor(
    readonly source: string,
    readonly value: number | boolean,
  ) {}

  asValue(): Value {
    const { source, value } = this;
    if (NUMERAL.test(source)) return fromText(source);
    return typeof value === 'number' && !Number.isFinite(value) ? source : asWritten(source, value);
  }
}

/** Gives values the spelling that they have in the file, as `spell` makes it, and all other scalars their YAML values. */
function settle(data: unknown, spell: (value: Value) => Value, place = ''): unknown {
  if (data instanceof TypedScalar)
    return VALUE_PLACE.test(place.slice(1)) ? spell(data.asValue()) : data.value;
  if (Array.isArray(data)) return data.map((each) => settle(each, spell, `${place}/#`));
  if (typeof data !== 'object' || data === null || Object.getPrototypeOf(data) !== Object.prototype)
    return data;
  return Object.fromEntries(
    Object.entries(data).map(([key, each]) => [key, settle(each, spell, `${place}/${key}`)]),
  );
}

function adviseOnSyntax({ code, pos }: YAMLError, text: string): string {
  const line = text.slice(text.lastIndexOf('\n', pos[0] - 1) + 1).split('\n', 1)[0];
  if (code === 'DUPLICATE_KEY') return 'Rename one of the two, or remove it.';
  if (code === 'MULTIPLE_DOCS') return 'Keep one study in each file.';
  if (line.includes('\t')) return 'Indent with spaces.';
  if (/[[{].*\$\{/.test(line))
    return "Inside [ ] or { }, put quotes round text that holds ${...}: '${name}'.";
  return 'Check the indentation, and put quotes round text that holds ": " or " #", or starts with a sign.';
}

/** The keys that the schema allows in the mapping at `path`. */
function keysAt(path: readonly PropertyKey[]): string[] {
  type Schema = z.core.JSONSchema.JSONSchema;
  const root = jsonSchema();
  const options = (schema: unknown): Schema[] => {
    if (typeof schema !== 'object') return [];
    const { $ref, anyOf, allOf } = schema as Schema;
    if ($ref) return options((root.definitions as Record<string, Schema>)[$ref.split('/').at(-1)!]);
    return (anyOf ?? allOf)?.flatMap(options) ?? [schema as Schema];
  };
  const found = path.reduce(
    (schemas, key) =>
      schemas.flatMap((each) =>
        options(
          typeof key === 'number'
            ? each.items
            : (each.properties?.[String(key)] ?? each.additionalProperties),
        ),
      ),
    [root],
  );
  return found.flatMap(({ properties = {} }) => Object.keys(properties)).filter((key) => key !== '$schema');
}

export class StudyFile {
  hasErrors = false;
  readonly #source: WorkflowSource;
  #document: Document | undefined;

  constructor(source: WorkflowSource) {
    this.#source = source;
  }

  readonly complain: Complain = (path, code, message, fix, isKey) => {
    this.#error(this.spanOf(path, isKey), code, message, fix);
  };

  /** Undefined if it is not YAML, or not in the shape of a study. Its values are as written, which its type does not show. */
  read(): StudyText | undefined {
    const data = this.#parse();
    if (this.hasErrors) return undefined;
    const { error } = study.safeParse(settle(data, plainOf), { reportInput: true });
    for (const issue of error?.issues ?? []) this.#explain(issue, []);
    return error ? undefined : (settle(data, (value) => value) as StudyText);
  }

  /** Of the deepest part of the path that the text has. A mapping or a list is shown by its key. */
  spanOf(path: KeyPath, isKey = false): TextSpan {
    let node: unknown = this.#document?.contents;
    let shown: unknown;
    for (const [depth, step] of path.entries()) {
      if (isAlias(node)) node = node.resolve(this.#document!);
      const pair = isMap(node)
        ? node.items.find(({ key }) => isScalar(key) && String(key.value) === String(step))
        : undefined;
      const child = pair ? pair.value : isSeq(node) ? node.items[Number(step)] : undefined;
      // One item may stand for a list of one.
      if (!pair && child === undefined && step === 0) continue;
      if (!pair && child === undefined) break;
      const wantsKey = (isKey && depth === path.length - 1) || !isScalar(child) || child.value === null;
      shown = pair && wantsKey ? pair.key : child;
      node = child;
    }
    const [start = 0, end = 0] = (isNode(shown) && shown.range) || [];
    return { start, end };
  }

  #error(span: TextSpan, code: string, message: string, fix: string): void {
    this.hasErrors = true;
    this.#source.error({ code, span, message, fix });
  }

  #parse(): unknown {
    const { text } = this.#source;
    const deep = tooDeepAt(text);
    if (deep !== undefined)
      return this.#error(
        { start: deep, end: deep + 1 },
        'too-deep',
        'The study is nested too deeply here.',
        'Make it flatter.',
      );
    const document = (this.#document = parseDocument(text, { merge: true, prettyErrors: false }));
    // Later errors mostly follow from the first.
    const [error] = [...document.errors, ...document.warnings];
    if (error) {
      const message = `This is not valid YAML: ${error.message.replace(/[;.].*$/s, '')}.`;
      return this.#error(
        { start: error.pos[0], end: error.pos[1] },
        'yaml',
        message,
        adviseOnSyntax(error, text),
      );
    }
    visit(document, {
      Scalar: (role, node) => {
        const span = { start: node.range![0], end: node.range![1] };
        if (role === 'key' && node.value === '__proto__')
          this.#error(span, 'bad-value', '__proto__ cannot be a name.', 'Choose another.');
        if (role !== 'key' && (typeof node.value === 'number' || typeof node.value === 'boolean'))
          node.value = new TypedScalar(node.source!, node.value);
      },
      Alias: (_, node, ancestors) => {
        const target = node.resolve(document);
        if (target && !ancestors.includes(target)) return;
        const problem = target ? 'stands inside what it names' : 'names no earlier anchor';
        this.#error(
          { start: node.range![0], end: node.range![1] },
          'yaml',
          `The alias *${node.source} ${problem}.`,
          'Put quotes round text that starts with *.',
        );
      },
    });
    try {
      return this.hasErrors ? undefined : (document.toJS({ maxAliasCount: MOST_ALIASES }) ?? {});
    } catch (failure) {
      this.#error(
        { start: 0, end: 0 },
        'yaml',
        `This YAML cannot be used: ${(failure as Error).message}.`,
        'Write the parts out, with fewer aliases.',
      );
    }
  }

  #explain(issue: z.core.$ZodIssue, above: KeyPath): void {
    const path = [...above, ...issue.path] as KeyPath;
    const subject = path.length === 0 ? 'A study' : `"${path.findLast((key) => typeof key === 'string')}"`;
    if (issue.code === 'unrecognized_keys') {
      const known = keysAt(path);
      for (const key of issue.keys) {
        const guess = closest(key, known);
        const fix = guess ? `Did you mean "${guess}"?` : `The keys here are ${known.join(', ')}.`;
        this.complain([...path, key], 'unknown-key', `${subject} has no key "${key}".`, fix, true);
      }
    } else if (issue.code === 'invalid_key') {
      this.complain(path, 'bad-value', `${subject} cannot be a name here.`, issue.issues[0].message, true);
    } else if (issue.input === undefined) {
      this.complain(path, 'missing-key', `The key ${subject} is missing.`, `Add "${path.at(-1)}:" here.`);
    } else {
      const meant =
        issue.code === 'invalid_union'
          ? issue.errors.find(([first]) => first.path.length > 0 || kindsWanted(first).length === 0)
          : undefined;
      if (meant) return meant.forEach((each) => this.#explain(each, path));
      const kinds = [...new Set(kindsWanted(issue))];
      const found =
        issue.input === null
          ? 'empty'
          : typeof issue.input === 'object'
            ? KINDS[Array.isArray(issue.input) ? 'array' : 'object']
            : JSON.stringify(issue.input).replace('null', 'infinite');
      const example = path.at(-1) === 'command' ? ", such as [program, --flag, '${name}']" : '';
      const fix = kinds.length > 0 ? `Give ${kinds.join(', or ')}${example}.` : adviseOnBounds(issue);
      this.complain(path, 'bad-value', `${subject} cannot be ${found}.`, fix);
    }
  }
}

/** Empty if the value is of the right kind, and is wrong in some other way. */
function kindsWanted(issue: z.core.$ZodIssue): string[] {
  if (issue.code === 'invalid_type') return [KINDS[issue.expected]];
  if (issue.code === 'invalid_value') return issue.values.map(String);
  if (issue.code !== 'invalid_union') return [];
  const each = issue.errors.map(([first]) => (first.path.length > 0 ? [] : kindsWanted(first)));
  return each.some((kinds) => kinds.length === 0) ? [] : each.flat();
}

function adviseOnBounds(issue: z.core.$ZodIssue): string {
  if (issue.message.endsWith('.')) return issue.message;
  return issue.code === 'too_big'
    ? `Give at most ${issue.maximum}.`
    : `Give at least ${(issue as z.core.$ZodIssueTooSmall).minimum}.`;
}

/** The parser recurses, so depth is measured on the tokens first. */
function tooDeepAt(text: string): number | undefined {
  let [offset, lineStart, brackets] = [0, 0, 0];
  for (const token of new Lexer().lex(text)) {
    const type = CST.tokenType(token);
    if (type === 'flow-map-start' || type === 'flow-seq-start') brackets++;
    if (type === 'flow-map-end' || type === 'flow-seq-end') brackets--;
    const opensBlock =
      brackets <= 0 && (type === 'seq-item-ind' || type === 'explicit-key-ind' || type === 'map-value-ind');
    if (brackets > DEEPEST_BRACKETS || (opensBlock && offset - lineStart > DEEPEST_INDENT)) return offset;
    if (type === 'doc-mode' || type === 'scalar' || type === 'flow-error-end') continue;
    if (token.includes('\n')) lineStart = offset + token.lastIndexOf('\n') + 1;
    offset += token.length;
  }
  return undefined;
}
