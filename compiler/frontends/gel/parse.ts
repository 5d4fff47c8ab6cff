import { closest } from '../../../runtime/spelling.js';
import type { TextSpan } from '../types.js';
import {
  type Attribute,
  ATTRIBUTES,
  type GelArgument,
  type GelCall,
  type GelExpression,
  type GelImport,
  type GelJob,
  type GelName,
  type GelScript,
  LISTS,
  nameOfImport,
  type Statement,
  type Term,
  type Variable,
} from './model.js';
import { KEYWORDS, SyntaxProblem, type Token, tokenize } from './tokens.js';

export const MOST_NESTING = 50;
export const MOST_TERMS = 100;
export const MOST_JOBS = 500;
export const MOST_CALLS = 2000;

/** Throws a `SyntaxProblem` for the first mistake. */
export function parse(text: string): GelScript {
  return new Parser(tokenize(text)).script();
}

function spanOf({ start, end }: TextSpan): TextSpan {
  return { start, end };
}

function describe({ kind, value }: Token): string {
  if (kind === 'end') return 'the end of the file';
  if (kind === 'string') return 'a string';
  return kind === 'variable' ? `$${value}` : `"${value}"`;
}

class Parser {
  #at = 0;
  #depth = 0;
  #calls = 0;
  /** The words that the open statements wait for. */
  readonly #closers: string[] = [];

  constructor(private readonly tokens: readonly Token[]) {}

  script(): GelScript {
    const imports: GelImport[] = [];
    const variables: Variable[] = [];
    const jobs: GelJob[] = [];
    for (let kind; (kind = this.#definitionAhead()); this.#take(';')) {
      this.#limit(
        imports.length + jobs.length + variables.length + 1,
        MOST_JOBS,
        'definitions',
        'Give jobs parameters, and reuse them.',
      );
      if (kind === 'job') jobs.push(this.#job());
      else if (kind === 'import') imports.push(this.#import());
      else variables.push(this.#variable());
    }
    const body = this.#sequence();
    if (this.#next.kind !== 'end')
      this.#refuseAfterStatement('the end of the file', 'Remove it, or add what it should close.');
    return { ...(imports.length > 0 && { imports }), variables, jobs, body };
  }

  get #next(): Token {
    return this.tokens[this.#at];
  }

  #is(value: string, offset = 0): boolean {
    const token = this.tokens.at(this.#at + offset);
    return token?.value === value && ['symbol', 'keyword', 'name'].includes(token.kind);
  }

  #isKind(offset: number, ...kinds: Token['kind'][]): boolean {
    return kinds.includes(this.tokens.at(this.#at + offset)?.kind ?? 'end');
  }

  /** These are words of the language only where no job of that name could stand. */
  #opens(word: 'into' | 'foreach'): boolean {
    if (!this.#is(word)) return false;
    return word === 'into'
      ? this.#isKind(1, 'string', 'number', 'variable')
      : this.#isKind(1, 'name') && (this.#is('of', 2) || this.#is('in', 2));
  }

  #take(value: string): boolean {
    const found = this.#is(value);
    if (found) this.#at++;
    return found;
  }

  #expect(value: string, fix: string): void {
    if (!this.#take(value)) this.#refuse(`"${value}"`, fix);
  }

  #refuse(expected: string, fix: string): never {
    const { kind, value } = this.#next;
    const isKeyword = kind === 'name' && KEYWORDS.includes(value.toLowerCase());
    throw new SyntaxProblem(
      this.#next,
      `Expected ${expected}, but found ${describe(this.#next)}.`,
      isKeyword ? `Write ${value.toLowerCase()} in lower case.` : fix,
    );
  }

  #limit(count: number, most: number, what: string, fix: string): void {
    if (count > most) throw new SyntaxProblem(this.#next, `The limit is ${most} ${what}.`, fix, 'limit');
  }

  #since(start: number): TextSpan {
    return { start, end: this.tokens[this.#at - 1].end };
  }

  #list<Item>(item: () => Item): Item[] {
    const items = [item()];
    while (this.#take(',')) items.push(item());
    return items;
  }

  /** The items in the parentheses that follow, if any do. */
  #inParentheses<Item>(item: () => Item): Item[] {
    if (!this.#take('(')) return [];
    const items = this.#is(')') ? [] : this.#list(item);
    this.#expect(')', 'Put commas between the items, and close the list with ).');
    return items;
  }

  #name(what: string): GelName {
    const token = this.#next;
    if (token.kind === 'keyword')
      this.#refuse(what, `Choose another name: ${token.value} is a word of the language.`);
    if (token.kind !== 'name') this.#refuse(what, 'Write a name, without $ or quotes.');
    this.#at++;
    return { name: token.value, span: spanOf(token) };
  }

  #definitionAhead(): 'job' | 'variable' | 'import' | undefined {
    if (this.#is('import') && this.#isKind(1, 'string')) return 'import';
    if (this.#next.kind !== 'name' && this.#next.kind !== 'keyword') return undefined;
    if (this.#is('=', 1)) return this.#is('{', 2) ? 'job' : 'variable';
    let offset = 1;
    if (this.#next.kind === 'name' && this.#is('(', offset)) {
      while (this.#at + offset < this.tokens.length && !this.#is(')', offset)) offset++;
      offset++;
    }
    return [':=', '=', '{'].some((symbol) => this.#is(symbol, offset)) ? 'job' : undefined;
  }

  #import(): GelImport {
    const { start } = this.#next;
    const file = this.tokens[this.#at + 1].value;
    this.#at += 2;
    const isRenamed = this.#is('as') && this.#isKind(1, 'name') && this.#take('as');
    const name = isRenamed ? this.#name('a name for the component').name : nameOfImport(file);
    return { name, file, span: this.#since(start) };
  }

  #variable(): Variable {
    const name = this.#name('the name of a variable');
    this.#take('=');
    return { ...name, value: this.#expression() };
  }

  #job(): GelJob {
    const name = this.#name('the name of a job');
    const parameters = this.#inParentheses(() => this.#name('the name of a parameter'));
    const example = `Write ${name.name} := { exec = "program"; args = "a", "b" }.`;
    this.#expect(':=', example);
    this.#expect('{', example);
    const attributes = [this.#attribute()];
    while (this.#take(';') && !this.#is('}')) attributes.push(this.#attribute());
    if (!this.#take('}'))
      this.#refuse(
        '";" or "}"',
        'Put ; between attributes, a comma between args, and a dot between parts of one value.',
      );
    return { ...name, parameters, attributes };
  }

  #attribute(): Attribute {
    const token = this.#next;
    const name = ATTRIBUTES.find((each) => token.kind === 'name' && each === token.value);
    if (!name) {
      const meant = closest(token.value, ATTRIBUTES);
      this.#refuse(
        'an attribute',
        meant ? `Did you mean ${meant}?` : `Write one of ${ATTRIBUTES.join(', ')}.`,
      );
    }
    this.#at++;
    this.#expect('=', `Write ${name} = "text".`);
    const values = LISTS.includes(name) ? this.#list(() => this.#expression()) : [this.#expression()];
    return { name, values, span: spanOf(token) };
  }

  #expression(): GelExpression {
    const first = this.#term();
    const rest: GelExpression['rest'][number][] = [];
    while (this.#is('.') || this.#is('%')) {
      this.#limit(rest.length + 2, MOST_TERMS, 'terms in an expression', 'Put a part of it in a variable.');
      const operator = this.tokens[this.#at++].value as '.' | '%';
      rest.push({ operator, term: this.#term() });
    }
    return { first, rest, span: this.#since(first.span.start) };
  }

  #term(): Term {
    const { kind, value } = this.#next;
    const span = spanOf(this.#next);
    if (kind !== 'string' && kind !== 'number' && kind !== 'variable') {
      this.#refuse(
        'a value',
        kind === 'name'
          ? `Write $${value} for a variable, or "${value}" for text.`
          : 'Write a "string", a whole number or a $variable.',
      );
    }
    const before = this.tokens[this.#at - 2];
    // As a number, a dot and a number, 1.5 would silently be 15.
    if (kind === 'number' && this.#is('.', -1) && before.kind === 'number' && before.end + 1 === span.start) {
      const written = `${before.value}.${value}`;
      throw new SyntaxProblem(
        { start: before.start, end: span.end },
        `${written} is not a whole number, and the dot would join its two parts.`,
        `Write "${written}", in quotes.`,
      );
    }
    this.#at++;
    if (kind !== 'variable') return { kind, value, span };
    const [dot, column] = this.tokens.slice(this.#at, this.#at + 2);
    if (
      !this.#is('.') ||
      !this.#isKind(1, 'name', 'keyword') ||
      span.end !== dot.start ||
      dot.end !== column.start
    )
      return { kind, name: value, span };
    this.#at += 2;
    return { kind, name: value, column: column.value, span: this.#since(span.start) };
  }

  #sequence(): Statement {
    this.#limit(
      this.#depth++,
      MOST_NESTING,
      'levels of nesting',
      'Flatten the workflow, or move a part of it into a script.',
    );
    const { start } = this.#next;
    const parts = [this.#parallel()];
    while (this.#take(';') && !this.#endsStatement()) parts.push(this.#parallel());
    this.#depth--;
    return parts.length === 1 ? parts[0] : { kind: 'sequence', parts, span: this.#since(start) };
  }

  #endsStatement(): boolean {
    const { kind, value } = this.#next;
    return (
      kind === 'end' ||
      this.#is(')') ||
      this.#is(this.#closers.at(-1) ?? ')') ||
      (kind === 'keyword' && /^(end|else)/.test(value))
    );
  }

  #parallel(): Statement {
    const parts = [this.#atom()];
    const span = spanOf(this.#next);
    while (this.#take('||') || this.#take('|')) parts.push(this.#atom());
    return parts.length === 1 ? parts[0] : { kind: 'parallel', parts, span };
  }

  #atom(): Statement {
    const span = spanOf(this.#next);
    if (this.#take('(')) return this.#bodyUntil(')', '(');
    if (this.#take('if')) {
      const test = this.#call();
      this.#expect('then', 'Write if TEST then A else B endif.');
      const yes = this.#sequence();
      if (this.#take('else')) return { kind: 'if', test, yes, no: this.#bodyUntil('endif', 'if'), span };
      this.#close('endif', 'if');
      return { kind: 'if', test, yes, span };
    }
    if (this.#take('while')) {
      const test = this.#call();
      this.#expect('do', 'Write while TEST do A endwhile.');
      return { kind: 'while', test, body: this.#bodyUntil('endwhile', 'while'), span };
    }
    if (this.#take('for')) return this.#countedLoop('for', span);
    if (this.#take('pfor')) return this.#countedLoop('pfor', span);
    if (this.#opens('into') && this.#take('into')) {
      const folder = this.#expression();
      this.#expect('do', 'Write into "folder" do A endinto.');
      return { kind: 'into', folder, body: this.#bodyUntil('endinto', 'into'), span };
    }
    if (this.#opens('foreach') && this.#take('foreach')) return this.#listLoop('foreach', span);
    return this.#take('pforeach') ? this.#listLoop('pforeach', span) : this.#call();
  }

  #listLoop(kind: 'foreach' | 'pforeach', span: TextSpan): Statement {
    const example = `Write ${kind} x of "*.txt" do A end${kind}, or ${kind} x in "a", "b", or ${kind} x in table "samples.csv".`;
    const variable = this.#name('the name of a variable');
    const over = this.#take('in') ? (this.#take('table') ? 'table' : 'values') : 'files';
    if (over === 'files') this.#expect('of', example);
    const items = over === 'values' ? this.#list(() => this.#expression()) : [this.#expression()];
    this.#expect('do', example);
    return { kind, variable, over, items, body: this.#bodyUntil(`end${kind}`, kind), span };
  }

  #countedLoop(kind: 'for' | 'pfor', span: TextSpan): Statement {
    const example = `Write ${kind} i = 1 to 10 do A end${kind}.`;
    const variable = this.#name('the name of a variable');
    this.#expect('=', example);
    const from = this.#expression();
    this.#expect('to', example);
    const to = this.#expression();
    this.#expect('do', example);
    return { kind, variable, from, to, body: this.#bodyUntil(`end${kind}`, kind), span };
  }

  #bodyUntil(closer: string, opener: string): Statement {
    this.#closers.push(closer);
    const body = this.#sequence();
    this.#closers.pop();
    this.#close(closer, opener);
    return body;
  }

  #close(closer: string, opener: string): void {
    if (!this.#take(closer)) this.#refuseAfterStatement(`"${closer}"`, `Close the ${opener} with ${closer}.`);
  }

  #refuseAfterStatement(expected: string, fix: string): never {
    this.#refuseDefinition();
    const startsStatement =
      this.#next.kind === 'name' ||
      ['(', 'if', 'while', 'for', 'pfor', 'pforeach'].some((word) => this.#is(word));
    const isMisspelt = closest(this.#next.value, [expected.replaceAll('"', '')]) !== undefined;
    if (startsStatement && !isMisspelt)
      this.#refuse(
        '";" or "||"',
        'Put ; between steps that run in turn, and || between steps that run together.',
      );
    this.#refuse(expected, fix);
  }

  #refuseDefinition(): void {
    if (this.#next.kind !== 'name' || !this.#definitionAhead()) return;
    throw new SyntaxProblem(
      this.#next,
      'A definition cannot come after the first step.',
      'Move it to the top of the file.',
    );
  }

  #call(): GelCall {
    this.#limit(
      ++this.#calls,
      MOST_CALLS,
      'calls in the text of a workflow',
      'Write repeated steps as a loop.',
    );
    this.#refuseDefinition();
    if (this.#next.kind !== 'name') this.#refuse('the name of a job', 'Name a job to run here.');
    const { name, span } = this.#name('the name of a job');
    const args = this.#inParentheses(() => this.#argument());
    return { kind: 'call', name, args, span: this.#since(span.start) };
  }

  #argument(): GelArgument {
    // A component's parameter may have the name of a keyword.
    if (!this.#isKind(0, 'name', 'keyword') || !this.#is('=', 1)) return this.#expression();
    const parameter = { name: this.#next.value, span: spanOf(this.#next) };
    this.#at += 2;
    return { ...this.#expression(), parameter };
  }
}
