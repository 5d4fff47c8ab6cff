// A GEL text with the place of each of its parts. It is made afresh for every text, and never changed.
import { Failure } from '../../../../compiler/diagnostics/failure.js';
import { type GelScript, HOLE, type Statement } from '../../../../compiler/frontends/gel/model.js';
import { parse } from '../../../../compiler/frontends/gel/parse.js';
import { SyntaxProblem, type Token, tokenize } from '../../../../compiler/frontends/gel/tokens.js';
import type { TextSpan } from '../../../../compiler/frontends/types.js';

export interface GelStep {
  /** Jobs and containers count from `s0` in the order of the text. Groups and holes have their own counts. */
  readonly id: string;
  readonly statement: Statement;
  /** A group is a sequence or a parallel. A hole is a place that waits for a step. */
  readonly role: 'job' | 'container' | 'group' | 'hole';
  readonly parent: GelStep | undefined;
  /** A group's parts, or a container's bodies. */
  readonly children: readonly GelStep[];
  /** All of its text, without and with the parentheses round it. */
  readonly inner: TextSpan;
  readonly outer: TextSpan;
}

export function bodiesOf(statement: Statement): readonly Statement[] {
  if (statement.kind === 'call') return [];
  if (statement.kind === 'if') return statement.no ? [statement.yes, statement.no] : [statement.yes];
  return 'parts' in statement ? statement.parts : [statement.body];
}

export class GelDocument {
  readonly script: GelScript;
  readonly tokens: readonly Token[];
  readonly root: GelStep;
  /** By their ids, in the order of the text. */
  readonly steps = new Map<string, GelStep>();
  readonly #counts = { s: 0, g: 0, h: 0 };

  /** A text that has no step yet is given a hole. Undefined for any other mistake of syntax. */
  static read(text: string): GelDocument | undefined {
    for (const ending of ['', text === '' || text.endsWith('\n') ? '_\n' : '\n_\n']) {
      try {
        const document = new GelDocument(text + ending);
        if (ending === '' || document.root.role === 'hole') return document;
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
      }
    }
    return undefined;
  }

  /** Throws a `Failure` if the text does not parse, so no operation can give such a text. */
  constructor(readonly text: string) {
    try {
      this.script = parse(text);
    } catch (error) {
      throw error instanceof SyntaxProblem ? new Failure(error.message, error.problem.fix) : error;
    }
    this.tokens = tokenize(text);
    this.root = this.#locate(this.script.body, undefined);
  }

  /** The index of the first token that starts at or after an offset. */
  indexAt(offset: number): number {
    let [low, high] = [0, this.tokens.length - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.tokens[middle].start < offset) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  tokenAfter({ end }: TextSpan): Token {
    return this.tokens[this.indexAt(end)];
  }

  tokenBefore({ start }: TextSpan): Token | undefined {
    return this.tokens[this.indexAt(start) - 1];
  }

  /** What follows a body, past its spare semicolon. */
  closerAfter(span: TextSpan): Token {
    const next = this.tokenAfter(span);
    return isSymbol(next, ';') ? this.tokenAfter(next) : next;
  }

  step(id: string): GelStep {
    const step = this.steps.get(id);
    if (!step) throw new Failure('That step is no longer there.', 'Select it again.');
    return step;
  }

  /** The job or the import of that name. */
  defines(name: string): boolean {
    return [...this.script.jobs, ...(this.script.imports ?? [])].some((each) => each.name === name);
  }

  isHole(name: string): boolean {
    return HOLE.test(name) && !this.defines(name);
  }

  /** What to write for a hole. */
  get hole(): string {
    let name = '_';
    while (this.defines(name)) name += '_';
    return name;
  }

  /** All the text of the job, the import or the variable whose name or word `import` is at `span`. */
  definitionAt({ start }: TextSpan): TextSpan {
    const { imports = [], variables } = this.script;
    const end =
      imports.find(({ span }) => span.start === start)?.span.end ??
      variables.find(({ span }) => span.start === start)?.value.span.end;
    let index = this.indexAt(start);
    while (end === undefined && !isSymbol(this.tokens[index], '}')) index++;
    return { start, end: end ?? this.tokens[index].end };
  }

  /** A call, or a container up to its `do` or `then`. */
  headOf({ role, inner, children }: GelStep): TextSpan {
    if (role !== 'container') return inner;
    return { start: inner.start, end: this.tokenBefore(this.tokenBefore(children[0].outer)!)!.end };
  }

  #locate(statement: Statement, parent: GelStep | undefined): GelStep {
    const isCall = statement.kind === 'call';
    const role =
      'parts' in statement ? 'group' : !isCall ? 'container' : this.isHole(statement.name) ? 'hole' : 'job';
    const series = role === 'group' ? 'g' : role === 'hole' ? 'h' : 's';
    const { span } = statement;
    const id = series + this.#counts[series]++;
    const step = {
      id,
      statement,
      role,
      parent,
      children: [] as GelStep[],
      inner: span,
      outer: span,
    } satisfies GelStep;
    this.steps.set(id, step);
    step.children = bodiesOf(statement).map((body) => this.#locate(body, step));
    const last = step.children.at(-1)?.outer;
    if (last && role === 'group') step.inner = { start: step.children[0].outer.start, end: last.end };
    else if (last) step.inner = { start: span.start, end: this.closerAfter(last).end };
    step.outer = step.inner;
    for (;;) {
      const [opener, closer] = [this.tokenBefore(step.outer), this.closerAfter(step.outer)];
      if (!opener || !isSymbol(opener, '(') || !isSymbol(closer, ')')) return step;
      step.outer = { start: opener.start, end: closer.end };
    }
  }
}

export function isSymbol(token: Token | undefined, symbol: string): boolean {
  return token?.kind === 'symbol' && token.value === symbol;
}

/** The step itself, then what it lies in, from the inside out. */
export function lineageOf(step: GelStep | undefined): GelStep[] {
  return step ? [step, ...lineageOf(step.parent)] : [];
}
