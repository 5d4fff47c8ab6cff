import { MOST_BRANCHES, WHOLE_NUMBER } from '../../../runtime/workflows/gel/limits.js';
import { closest } from '../../../runtime/spelling.js';
import { REQUIREMENT } from '../requirement.js';
import type { TextSpan, WorkflowSource } from '../types.js';
import {
  attributeOf,
  type GelCall,
  type GelExpression,
  type GelJob,
  type GelName,
  type GelScript,
  type Statement,
  termsOf,
} from './model.js';

type Reporter = Pick<WorkflowSource, 'error' | 'warn'>;

/** The value of an expression that is a single string or number. */
export function constantOf({ first, rest }: GelExpression): string | undefined {
  return first.kind === 'variable' || rest.length > 0 ? undefined : first.value;
}

/** Reports what is wrong with a model, wherever it came from. */
export function validate(script: GelScript, reporter: Reporter): void {
  new Validator(script, reporter).validate();
}

class Validator {
  constructor(
    private readonly script: GelScript,
    private readonly reporter: Reporter,
  ) {}

  validate(): void {
    const { variables, jobs, body } = this.script;
    const globals = variables.map(({ name }) => name);
    this.#requireDistinct(variables, 'The variable');
    this.#requireDistinct(jobs, 'The job');
    variables.forEach(({ value }, i) => this.#expression(value, globals.slice(0, i)));
    for (const job of jobs) this.#job(job, globals);
    this.#statement(body, globals);
  }

  #error(code: string, span: TextSpan, message: string, fix: string): void {
    this.reporter.error({ code, span, message, fix });
  }

  #requireDistinct(names: readonly GelName[], what: string): void {
    const seen = new Set<string>();
    for (const { name, span } of names) {
      if (seen.has(name))
        this.#error(
          'defined-twice',
          span,
          `${what} ${name} is given twice.`,
          'Remove or rename one of them.',
        );
      seen.add(name);
    }
  }

  #expression(expression: GelExpression, scope: readonly string[]): void {
    for (const term of termsOf(expression)) {
      if (term.kind !== 'variable' || scope.includes(term.name)) continue;
      const meant = closest(term.name, scope);
      this.#error(
        'unknown-variable',
        term.span,
        `There is no variable ${term.name} here.`,
        meant
          ? `Did you mean $${meant}?`
          : `Define it above, as in ${term.name} = "text". A job gets a loop's variable through a parameter.`,
      );
    }
  }

  #job(job: GelJob, globals: readonly string[]): void {
    this.#requireDistinct(job.parameters, 'The parameter');
    this.#requireDistinct(job.attributes, 'The attribute');
    if (attributeOf(job, 'exec').length === 0)
      this.#error('missing-exec', job.span, `Job ${job.name} names no program.`, 'Add exec = "program".');
    const scope = [...globals, ...job.parameters.map(({ name }) => name)];
    for (const { name, values } of job.attributes) {
      if (name !== 'requires') {
        for (const value of values) this.#expression(value, scope);
      } else if (!REQUIREMENT.test(constantOf(values[0]) ?? '')) {
        this.#error(
          'bad-requirement',
          values[0].span,
          'requires needs one string, which holds conditions on the host.',
          `Write, for example, requires = "host.memoryGb >= 8 && host.tags.includes('blast')".`,
        );
      }
    }
  }

  #call({ name, args, span }: GelCall, scope: readonly string[]): void {
    const { jobs } = this.script;
    const job = jobs.find((each) => each.name === name);
    if (!job) {
      const meant = closest(
        name,
        jobs.map((each) => each.name),
      );
      const fix = meant ? `Did you mean ${meant}?` : `Define it at the top: ${name} := { exec = "program" }.`;
      this.#error('unknown-job', span, `There is no job ${name}.`, fix);
    } else if (job.parameters.length !== args.length) {
      const wanted = job.parameters.map((parameter) => parameter.name);
      this.#error(
        'argument-count',
        span,
        `Job ${name} takes ${wanted.length} argument${wanted.length === 1 ? '' : 's'}, and is given ${args.length}.`,
        wanted.length > 0 ? `Give a value for each of: ${wanted.join(', ')}.` : `Write just ${name}.`,
      );
    }
    for (const arg of args) this.#expression(arg, scope);
  }

  #statement(statement: Statement, scope: readonly string[]): void {
    switch (statement.kind) {
      case 'call':
        return this.#call(statement, scope);
      case 'sequence':
      case 'parallel':
        return statement.parts.forEach((part) => this.#statement(part, scope));
      case 'if':
        this.#call(statement.test, scope);
        this.#statement(statement.yes, scope);
        return statement.no && this.#statement(statement.no, scope);
      case 'while':
        this.#call(statement.test, scope);
        return this.#statement(statement.body, scope);
      case 'pforeach':
        this.#expression(statement.pattern, scope);
        break;
      default:
        this.#range(statement, scope);
    }
    this.#statement(statement.body, [...scope, statement.variable.name]);
  }

  #range({ kind, from, to }: Extract<Statement, { from: unknown }>, scope: readonly string[]): void {
    const [first, last] = [from, to].map((bound) => {
      this.#expression(bound, scope);
      const text = constantOf(bound);
      if (text === undefined || WHOLE_NUMBER.test(text)) return Number(text);
      this.#error(
        'bad-bound',
        bound.span,
        "The loop's bound is not a whole number.",
        'Give one of at most 15 digits.',
      );
      return NaN;
    });
    const span = { start: from.span.start, end: to.span.end };
    const count = last - first + 1;
    if (count < 1)
      this.reporter.warn({
        code: 'empty-range',
        span,
        message: 'The loop has no rounds.',
        fix: 'Put the lower bound first.',
      });
    if (kind === 'pfor' && count > MOST_BRANCHES)
      this.#error(
        'limit',
        span,
        `The loop would have ${count} parallel rounds, and the limit is ${MOST_BRANCHES}.`,
        'Give each job more of the work.',
      );
  }
}
