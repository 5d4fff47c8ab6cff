// Operations on imports, variables and jobs, and on the heads of steps.
import {
  ATTRIBUTES,
  type Attribute,
  type GelArgument,
  type GelCall,
  type GelExpression,
  type GelJob,
  type GelName,
  nameOfImport,
  type Statement,
  type Term,
  valuesFor,
} from '../../../../compiler/frontends/gel/model.js';
import {
  printCall,
  printExpression,
  printImport,
  printJob,
  printLoopHead,
} from '../../../../compiler/frontends/gel/print.js';
import type { TextChange } from '../changes.js';
import { type GelDocument, type GelStep, isSymbol } from './document.js';
import {
  callOf,
  usableName,
  jobNames,
  loopsAround,
  stepsCalling,
  type VariableTerm,
  variablesIn,
} from './names.js';
import {
  changed,
  endOfLine,
  erasing,
  indentAt,
  inserting,
  replacing,
  rewriting,
  startOfComments,
  startsLine,
} from './splice.js';
import { constantValue, named, NO_SPAN } from './values.js';

const KINDS = ['imports', 'variables', 'jobs'] as const;
export type DefinitionKind = (typeof KINDS)[number];

/** It goes after the last of its kind, or else where its kind usually stands. */
export function addDefinition(document: GelDocument, kind: DefinitionKind, source: string): GelDocument {
  const { text, script, root } = document;
  const earlier = KINDS.slice(0, KINDS.indexOf(kind) + 1)
    .map((each) => script[each]?.at(-1))
    .findLast(Boolean);
  if (!earlier) {
    const { start } = document.tokens[0];
    const at = startOfComments(text, start);
    const isAfterHeading = /#.*\n$/.test(text.slice(0, at));
    return changed(document, [inserting(at, `${isAfterHeading ? '\n' : ''}${source}\n\n`)]);
  }
  const last = document.definitionAt(earlier.span);
  const next = document.tokenAfter(last);
  const semicolon = isSymbol(next, ';') ? ';' : '';
  const end = semicolon ? next.end : last.end;
  const isLastOnLine = document.tokenAfter({ start: end, end }).start > endOfLine(text, end);
  const gap = script[kind]?.length ? '\n' : '\n\n';
  const isBeforeBody = document.closerAfter(last).start === root.outer.start;
  const after = isLastOnLine ? '' : isBeforeBody ? '\n\n' : '\n';
  return changed(document, [
    inserting(isLastOnLine ? endOfLine(text, end) : end, gap + source + semicolon + after),
  ]);
}

export function removeDefinition(document: GelDocument, { span }: GelName): GelDocument {
  const whole = document.definitionAt(span);
  const next = document.tokenAfter(whole);
  const [change] = erasing(document.text, isSymbol(next, ';') ? [whole, next] : [whole]);
  // One empty line is enough between its neighbours.
  const isAlone = /(^|\n\n)$/.test(document.text.slice(0, change.from)) && document.text[change.to] === '\n';
  return changed(document, [{ ...change, to: change.to + Number(isAlone) }]);
}

/** Gives the name under which the file is imported, which it may be already. */
export function addImport(document: GelDocument, file: string): { document: GelDocument; name: string } {
  const known = document.script.imports?.find((each) => each.file.replace(/^\.\//, '') === file);
  const name = known?.name ?? usableName(nameOfImport(file), jobNames(document));
  return {
    name,
    document: known ? document : addDefinition(document, 'imports', printImport({ name, file })),
  };
}

export function setValue(document: GelDocument, old: GelExpression, value: GelExpression): GelDocument {
  return changed(document, [rewriting(document.text, old.span, printExpression(value))]);
}

/** A call, or a container up to its `do` or `then`. */
export function printHead(statement: Statement): string {
  if ('variable' in statement) return printLoopHead(statement);
  if ('test' in statement) return `${statement.kind} ${printCall(statement.test)}`;
  return statement.kind === 'into'
    ? `into ${printExpression(statement.folder)}`
    : printCall(statement as GelCall);
}

/** The bodies stay. A loop may become another kind of loop. */
export function setHead(document: GelDocument, id: string, statement: Statement): GelDocument {
  const step = document.step(id);
  const closer = step.role === 'container' ? [document.closerAfter(step.children.at(-1)!.outer)] : [];
  return changed(document, [
    rewriting(document.text, document.headOf(step), printHead(statement)),
    ...closer.map((span) => replacing(span, `end${statement.kind}`)),
  ]);
}

/** Replaces a step's call, or its test. */
export function setCall(document: GelDocument, id: string, call: GelCall): GelDocument {
  return changed(document, [rewriting(document.text, callOf(document.step(id))!.span, printCall(call))]);
}

/** `names` are all the parameters, in order. Without a value the argument is left out. */
export function withArgument(
  call: GelCall,
  names: readonly string[],
  name: string,
  value: GelExpression | undefined,
  isByName = false,
): GelCall {
  const given = valuesFor(call, names).get(name);
  if (given && value)
    return {
      ...call,
      args: call.args.map((arg) => (arg === given ? { ...value, parameter: arg.parameter } : arg)),
    };
  if (given) {
    const at = call.args.indexOf(given);
    // Those after it would move up to other parameters.
    const label = (arg: GelArgument, i: number): GelArgument =>
      i > at && !arg.parameter && names[i] ? { ...arg, parameter: named(names[i]) } : arg;
    return { ...call, args: call.args.map(label).toSpliced(at, 1) };
  }
  const isNext =
    !isByName && names[call.args.length] === name && call.args.every(({ parameter }) => !parameter);
  return value
    ? { ...call, args: [...call.args, { ...value, parameter: isNext ? undefined : named(name) }] }
    : call;
}

function rewritingJob(document: GelDocument, old: GelJob, job: GelJob): TextChange {
  const { text } = document;
  const span = document.definitionAt(old.span);
  const { start } = old.attributes.at(-1)!.span;
  const source = printJob(job, startsLine(text, start) ? indentAt(text, start) : undefined);
  const hasSpare = isSymbol(document.tokenBefore({ start: span.end - 1, end: span.end }), ';');
  return rewriting(text, span, hasSpare ? source.replace(/\s\}$/, ';$&') : source);
}

function valueOf(term: Term): GelExpression {
  return { first: term, rest: [], span: NO_SPAN };
}

/** Gives a job other parameters, and each of its calls the arguments for them. */
function changeJob(
  document: GelDocument,
  old: GelJob,
  job: GelJob,
  argumentFor: (name: string, step: GelStep) => GelExpression,
): GelDocument {
  const [before, after] = [old, job].map(({ parameters }) => parameters.map(({ name }) => name));
  const calls = stepsCalling(document, old.name).map((step) => {
    const call = callOf(step)!;
    const gone = before.filter((name) => !after.includes(name));
    const kept: GelCall = {
      ...call,
      args: call.args.filter(({ parameter }, i) => !gone.includes(parameter?.name ?? before[i])),
    };
    const added = after.filter((name) => !before.includes(name));
    const fitted = added.reduce(
      (current, name) => withArgument(current, after, name, argumentFor(name, step)),
      kept,
    );
    return gone.length + added.length > 0 ? [rewriting(document.text, call.span, printCall(fitted))] : [];
  });
  return changed(document, [rewritingJob(document, old, job), ...calls.flat()]);
}

export function setParameters(document: GelDocument, job: GelJob, names: readonly string[]): GelDocument {
  return changeJob(document, job, { ...job, parameters: names.map(named) }, () => constantValue(''));
}

/**
 * A job cannot see a loop's variable. So each variable of `values` that only the loops have becomes a parameter.
 * Gives the values with those parameters in them, and what each new parameter stands for.
 */
export function passLoopVariables(
  document: GelDocument,
  parameters: readonly GelName[],
  values: readonly GelExpression[],
  loops: readonly string[],
  call?: GelCall,
): { values: GelExpression[]; passed: Map<string, VariableTerm> } {
  const own = parameters.map(({ name }) => name);
  const taken = [...own, ...document.script.variables.map(({ name }) => name)];
  const passed = new Map<string, VariableTerm>();
  const given = [...(call ? valuesFor(call, own) : [])].filter(
    ([name, { rest }]) => name !== undefined && rest.length === 0,
  );
  const pass = (term: Term): Term => {
    if (term.kind !== 'variable' || !loops.includes(term.name) || (own.includes(term.name) && !term.column))
      return term;
    const isSame = (other: Term): boolean =>
      other.kind === 'variable' && other.name === term.name && other.column === term.column;
    const known =
      given.find(([, { first }]) => isSame(first)) ?? [...passed].find(([, other]) => isSame(other));
    const name = known?.[0] ?? usableName(term.column ?? term.name, [...taken, ...passed.keys()]);
    if (!known) passed.set(name, term);
    return { kind: 'variable', ...named(name) };
  };
  return {
    values: values.map(({ first, rest, span }) => ({
      first: pass(first),
      rest: rest.map((each) => ({ ...each, term: pass(each.term) })),
      span,
    })),
    passed,
  };
}

/** Without values the attribute is removed. `step` is the call from which the job is being edited. */
export function setAttribute(
  document: GelDocument,
  job: GelJob,
  name: Attribute['name'],
  given: readonly GelExpression[],
  step?: GelStep,
): GelDocument {
  const loopsOf = (each?: GelStep): string[] =>
    each ? loopsAround(each).map(({ variable }) => variable.name) : [];
  const old = job.attributes.find((each) => each.name === name);
  // What the job had meant its own variables, even where a loop has one of the same name.
  const meant = variablesIn(old?.values ?? []).map((term) => term.name);
  const loops = loopsOf(step).filter(
    (loop) => !meant.includes(loop) || !document.script.variables.some((each) => each.name === loop),
  );
  const { values, passed } = passLoopVariables(document, job.parameters, given, loops, step && callOf(step));
  const attribute = values.length > 0 ? [{ name, values, span: NO_SPAN }] : [];
  const at = old
    ? job.attributes.indexOf(old)
    : job.attributes.findLastIndex((each) => ATTRIBUTES.indexOf(each.name) < ATTRIBUTES.indexOf(name)) + 1;
  const next = {
    ...job,
    parameters: [...job.parameters, ...[...passed.keys()].map(named)],
    attributes: job.attributes.toSpliced(at, old ? 1 : 0, ...attribute),
  };
  return changeJob(document, job, next, (parameter, caller) => {
    const term = passed.get(parameter)!;
    return loopsOf(caller).includes(term.name) ? valueOf(term) : constantValue('');
  });
}

/** Defines a job, and gives a call of it for a place within these loops. */
export function addJob(
  document: GelDocument,
  wish: string,
  given: Partial<Record<Attribute['name'], readonly GelExpression[]>>,
  loops: readonly string[] = [],
): { document: GelDocument; call: GelCall } {
  const name = usableName(wish, jobNames(document));
  const { values, passed } = passLoopVariables(document, [], Object.values(given).flat(), loops);
  const attributes = Object.entries(given).map(([key, { length }]) => ({
    name: key as Attribute['name'],
    values: values.splice(0, length),
    span: NO_SPAN,
  }));
  const job = {
    ...named(name),
    parameters: [...passed.keys()].map(named),
    attributes: attributes.filter((each) => each.values.length > 0),
  };
  return {
    document: addDefinition(document, 'jobs', printJob(job)),
    call: { kind: 'call', ...named(name), args: [...passed.values()].map(valueOf) },
  };
}

/** Gives one step a job of its own, which starts as a copy of the one that it shares. */
export function separateJob(document: GelDocument, id: string, job: GelJob): GelDocument {
  const name = usableName(job.name, jobNames(document));
  const { start, end } = document.definitionAt(job.span);
  const copied = addDefinition(document, 'jobs', name + document.text.slice(start + job.name.length, end));
  return setCall(copied, id, { ...callOf(copied.step(id))!, name });
}
