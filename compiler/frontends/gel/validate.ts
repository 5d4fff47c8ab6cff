import { wantedInstead } from '../../../runtime/workflows/component-parts.js';
import { describeBadSetting, type SettingName, SETTINGS } from '../../../runtime/workflows/gel/settings.js';
import { MOST_BRANCHES, WHOLE_NUMBER } from '../../../runtime/workflows/gel/limits.js';
import { closest } from '../../../runtime/spelling.js';
import { REQUIREMENT } from '../requirement.js';
import type { TextSpan, WorkflowSource } from '../types.js';
import {
  attributeOf,
  constantOf,
  type GelCall,
  type GelExpression,
  type GelJob,
  type GelName,
  type GelScript,
  HOLE,
  type Statement,
  type Term,
  termsOf,
  valuesFor,
} from './model.js';

type Reporter = Pick<WorkflowSource, 'error' | 'warn'>;
/** The variables that can be seen. That of a loop over a table holds a row. */
type Scope = ReadonlyMap<string, 'text' | 'row'>;

function withTexts(scope: Scope, names: readonly GelName[]): Scope {
  return new Map([...scope, ...names.map(({ name }) => [name, 'text'] as const)]);
}

/** Reports what is wrong with a model, wherever it came from. */
export function validate(script: GelScript, reporter: Reporter): void {
  new Validator(script, reporter).validate();
}

function exportedBy(job: GelJob | undefined): string[] {
  return (job ? attributeOf(job, 'env') : []).flatMap(({ first }) =>
    first.kind === 'string' ? first.value.split('=', 1) : [],
  );
}

class Validator {
  constructor(
    private readonly script: GelScript,
    private readonly reporter: Reporter,
  ) {}

  validate(): void {
    const { imports = [], variables, jobs, body } = this.script;
    const globals = withTexts(new Map(), variables);
    this.#requireDistinct(variables, 'The variable');
    this.#requireDistinct([...imports, ...jobs], 'The job');
    variables.forEach(({ value }, i) => this.#expression(value, withTexts(new Map(), variables.slice(0, i))));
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

  /** `exported` are the names that a shell would know by itself. */
  #expression(expression: GelExpression, scope: Scope, exported: readonly string[] = []): void {
    for (const term of termsOf(expression)) {
      if (term.kind === 'variable') this.#variable(term, scope);
      else this.#warnOfVariableIn(term, expression, (name) => scope.has(name) && !exported.includes(name));
    }
  }

  #variable({ name, column, span }: Extract<Term, { kind: 'variable' }>, scope: Scope): void {
    const kind = scope.get(name);
    if (kind === undefined) {
      const meant = closest(name, [...scope.keys()]);
      this.#error(
        'unknown-variable',
        span,
        `There is no variable ${name} here.`,
        meant
          ? `Did you mean $${meant}?`
          : `Define it above, as in ${name} = "text". A job gets a loop's variable through a parameter.`,
      );
    } else if (kind === 'row' && column === undefined) {
      this.#error('bad-value', span, `$${name} is a whole row.`, `Name one of its columns: $${name}.sample.`);
    } else if (kind === 'text' && column !== undefined) {
      this.#error(
        'bad-value',
        span,
        `$${name} is no row of a table, so it has no columns.`,
        `To append text, write $${name} . ".${column}".`,
      );
    }
  }

  #warnOfVariableIn(
    { value, span }: Exclude<Term, { kind: 'variable' }>,
    whole: GelExpression,
    isOurs: (name: string) => boolean,
  ): void {
    const script = termsOf(whole)
      .map((term) => (term.kind === 'variable' ? '' : term.value))
      .join(' ');
    const isSetThere = (name: string): boolean =>
      new RegExp(String.raw`\b${name}=|\b(for|read|my|local)\b[-\w $]*\b${name}\b`).test(script);
    const name = Array.from(value.matchAll(/(?<!\\)\$\{?([A-Za-z_]\w*)/g), ([, each]) => each).find(
      (each) => isOurs(each) && !isSetThere(each),
    );
    if (name === undefined) return;
    this.reporter.warn({
      code: 'variable-in-string',
      span,
      message: `Nothing is put in for $${name} inside a string, and a shell will not know it.`,
      fix: `Join it with dots: "before" . $${name} . "after". For a shell, add env = "${name}=" . $${name}.`,
    });
  }

  #setting(name: string, value: GelExpression): void {
    const text = constantOf(value);
    const setting = Object.hasOwn(SETTINGS, name) && SETTINGS[name as SettingName];
    if (setting && text !== undefined && setting.read(text) === undefined)
      this.#error('bad-value', value.span, describeBadSetting(name as SettingName, text), setting.rule);
  }

  #job(job: GelJob, globals: Scope): void {
    this.#requireDistinct(job.parameters, 'The parameter');
    this.#requireDistinct(job.attributes, 'The attribute');
    if (attributeOf(job, 'exec').length === 0)
      this.#error('missing-exec', job.span, `Job ${job.name} names no program.`, 'Add exec = "program".');
    if (attributeOf(job, 'conda').length > 0 && attributeOf(job, 'container').length > 0)
      this.#error(
        'bad-value',
        job.span,
        `Job ${job.name} names both a conda environment and a container.`,
        'Keep one of the two.',
      );
    const scope = withTexts(globals, job.parameters);
    const exported = exportedBy(job);
    for (const { name, values } of job.attributes) {
      if (name !== 'requires') {
        for (const value of values) {
          this.#expression(value, scope, exported);
          this.#setting(name, value);
        }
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

  #call(call: GelCall, scope: Scope, isTest = false): void {
    const { name, args, span } = call;
    const { imports = [], jobs } = this.script;
    const job = jobs.find((each) => each.name === name);
    const imported = imports.find((each) => each.name === name);
    const { component } = imported ?? {};
    if (job) {
      const names = job.parameters.map((parameter) => parameter.name);
      this.#arguments(call, names, names);
    } else if (component) {
      const { parameters } = component;
      const names = Object.keys(parameters);
      this.#arguments(
        call,
        names,
        names.filter((key) => parameters[key].default === undefined && !parameters[key].optional),
      );
      for (const [key, value] of valuesFor(call, names)) {
        const text = constantOf(value);
        const wanted = names.includes(key) && text && wantedInstead(parameters[key], text);
        if (wanted)
          this.#error(
            'bad-value',
            value.span,
            `The parameter ${key} of ${name} cannot be ${JSON.stringify(text)}.`,
            `Give ${wanted}.`,
          );
      }
    } else if (!imported && HOLE.test(name)) {
      const message = `${isTest ? 'The test' : 'A step'} is still to be chosen here.`;
      this.#error('unknown-job', span, message, `Put a job in place of ${name}.`);
    } else if (!imported) {
      const meant = closest(
        name,
        [...jobs, ...imports].map((each) => each.name),
      );
      const fix = meant ? `Did you mean ${meant}?` : `Define it at the top: ${name} := { exec = "program" }.`;
      this.#error('unknown-job', span, `There is no job ${name}.`, fix);
    }
    if (isTest && (job ? attributeOf(job, 'stdout').length > 0 : (component?.stdout ?? component?.workflow)))
      this.#error(
        'bad-test',
        span,
        `A test is judged by what it prints, so it must be one program whose stdout is not redirected.`,
        'Use another job as the test.',
      );
    for (const arg of args) this.#expression(arg, scope, exportedBy(job));
  }

  #arguments(call: GelCall, names: readonly string[], required: readonly string[]): void {
    const { name, args, span } = call;
    const given = valuesFor(call, names);
    const stray = args.find(({ parameter }) => parameter && !names.includes(parameter.name))?.parameter;
    const late = args.find(({ parameter }, i) => !parameter && args[i - 1]?.parameter);
    const missing = required.filter((key) => !given.has(key));
    if (stray) {
      const meant = closest(stray.name, names);
      this.#error(
        'unknown-parameter',
        stray.span,
        `Job ${name} has no parameter ${stray.name}.`,
        meant ? `Did you mean ${meant}?` : `It has ${names.join(', ') || 'none'}.`,
      );
    } else if (late) {
      this.#error(
        'argument-count',
        late.span,
        'An argument without a name follows one with a name.',
        'Put it first, or give it its name.',
      );
    } else if (
      args.length > names.length ||
      (missing.length > 0 && required.length === names.length && given.size === args.length)
    ) {
      this.#error(
        'argument-count',
        span,
        `Job ${name} takes ${names.length} argument${names.length === 1 ? '' : 's'}, and is given ${args.length}.`,
        names.length > 0 ? `Give a value for each of: ${names.join(', ')}.` : `Write just ${name}.`,
      );
    } else if (given.size < args.length) {
      this.#error(
        'defined-twice',
        span,
        `A parameter of ${name} is given twice.`,
        'Remove one of the values.',
      );
    } else if (missing.length > 0) {
      this.#error(
        'argument-count',
        span,
        `Job ${name} needs a value for ${missing.join(' and ')}.`,
        `Add ${missing[0]} = "value".`,
      );
    }
  }

  #statement(statement: Statement, scope: Scope): void {
    switch (statement.kind) {
      case 'call':
        return this.#call(statement, scope);
      case 'sequence':
      case 'parallel':
        return statement.parts.forEach((part) => this.#statement(part, scope));
      case 'if':
        this.#call(statement.test, scope, true);
        this.#statement(statement.yes, scope);
        return statement.no && this.#statement(statement.no, scope);
      case 'while':
        this.#call(statement.test, scope, true);
        return this.#statement(statement.body, scope);
      case 'into':
        this.#expression(statement.folder, scope);
        this.#setting('into', statement.folder);
        return this.#statement(statement.body, scope);
      case 'foreach':
      case 'pforeach':
        for (const item of statement.items) this.#expression(item, scope);
        break;
      default:
        this.#range(statement, scope);
    }
    const isRow = 'over' in statement && statement.over === 'table';
    this.#statement(statement.body, new Map(scope).set(statement.variable.name, isRow ? 'row' : 'text'));
  }

  #range({ kind, from, to }: Extract<Statement, { from: unknown }>, scope: Scope): void {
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
