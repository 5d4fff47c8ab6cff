import type { ProbedCode } from '../../../runtime/plugins/suggest/types.js';
import { THIS, type Root } from '../../analysis/aliases.js';
import type { Analysis } from '../../analysis/analysis.js';
import { isPrimitive } from '../../analysis/builtins.js';
import { touchedProperties } from '../../analysis/trusted/partial.js';
import { describeStatement, readTask } from '../../annotations/read.js';
import { canBeTask, functionAt, workAt } from '../../annotations/targets.js';
import type { SourceRange } from '../../annotations/types.js';
import {
  ancestorsOf,
  boundNames,
  findOwn,
  isAsync,
  isFn,
  isInvocation,
  isLoop,
  isStatic,
  parametersOf,
  placeOf,
  usesOfThis,
  walk,
  type Fn,
} from '../../syntax.js';
import { ts } from '../../typescript.js';

/** A function or a loop of the program that might be a task. Its index among them all is its number in a profile. */
export interface Subject {
  readonly id: number;
  readonly node: Fn | ts.IterationStatement;
  /** The one that it would have as a task. */
  readonly name: string;
  readonly place: SourceRange;
  readonly probed: ProbedCode;
  /** Where its tags go, unless that is the function itself. */
  readonly statement?: ts.Statement | undefined;
  /** Of a loop with inputs: the statement of its body before which they are all set. */
  readonly firstWork?: ts.Statement | undefined;
}

export function findSubjects(analysis: Analysis): Subject[] {
  const isSlight = slightness(analysis);
  const subjects: Subject[] = [];
  for (const file of analysis.symbols.files) {
    walk(file, (node) => {
      if (isFn(node) && !isSlight(node))
        subjects.push(describeFunction(node, subjects.length, analysis, statementOfRounds(node, isSlight)));
      else if (isLoop(node) && !(isSlight(node.statement) && ancestorsOf(node).some(isLoop)))
        subjects.push(describeLoop(node, subjects.length, analysis));
    });
  }
  return subjects;
}

/** Whether code is a few steps of arithmetic. That is never a task, and a probe would slow it several times over. */
function slightness({ callees }: Analysis): (code: ts.Node) => boolean {
  const known = new Map<ts.Node, boolean>();
  const takesTime = (node: ts.Node): boolean => {
    if (!isInvocation(node)) return isLoop(node) || isPause(node) || ts.isTaggedTemplateExpression(node);
    const called = callees.of(node);
    return called.length > 0 ? !called.every(isSlight) : !/^Math\.\w+$/.test(node.expression.getText());
  };
  const isSlight = (code: ts.Node): boolean => {
    // A recursion meets the first answer.
    if (!known.has(code))
      known.set(code, false).set(code, findOwn(isFn(code) ? code.body : code, takesTime).length === 0);
    return known.get(code)!;
  };
  return isSlight;
}

export function isPause(node: ts.Node): node is ts.AwaitExpression | ts.YieldExpression {
  return ts.isAwaitExpression(node) || ts.isYieldExpression(node);
}

/** Whether the compiler's name for a task is that of the subject, or of a piece of it. */
export function isTaskOf({ name }: Subject, task: string): boolean {
  return task === name || task.replace(/\.\d+$/, '') === name;
}

/** With its labels. */
export function wholeStatement(statement: ts.Statement): ts.Statement {
  return ts.isLabeledStatement(statement.parent) ? wholeStatement(statement.parent) : statement;
}

/**
 * The statement that is `list.map(fn)` or `list.forEach(fn)`, or goes on from there with no other work. A tag on it
 * means the same calls, and lets the runtime treat them as the rounds of a loop.
 */
function statementOfRounds(fn: Fn, isSlight: (code: ts.Node) => boolean): ts.Statement | undefined {
  const call = fn.parent;
  if (!ts.isCallExpression(call) || call.arguments.length !== 1 || fn.asteriskToken) return undefined;
  const callee = call.expression;
  if (!ts.isPropertyAccessExpression(callee) || !/^(map|forEach)$/.test(callee.name.text)) return undefined;
  const statement = ts.findAncestor(call, ts.isStatement)!;
  const isSimple =
    ts.isExpressionStatement(statement) ||
    ts.isVariableStatement(statement) ||
    ts.isReturnStatement(statement);
  const isChained = (other: ts.Node): boolean =>
    other.getStart() === call.getStart() && other.end >= call.end;
  const functions = findOwn(statement, isFn);
  const isAlone =
    functions.includes(fn) &&
    functions.every((other) => other === fn || isSlight(other)) &&
    findOwn(statement, isInvocation).every(isChained);
  const token = statement.getFirstToken()!;
  return isSimple && isAlone && workAt(token) === statement && !functionAt(token) ? statement : undefined;
}

/** The variables that a loop's tags can name: its own, and the strings that its body makes before any work. */
function pathsOfRound(loop: ts.IterationStatement, { symbols, effects }: Analysis) {
  const isString = ({ name }: ts.VariableDeclaration): boolean =>
    (symbols.checker.getTypeAtLocation(name).flags & ts.TypeFlags.StringLike) !== 0;
  const makesPaths = (statement: ts.Statement): statement is ts.VariableStatement =>
    ts.isVariableStatement(statement) &&
    statement.declarationList.declarations.every(isString) &&
    findOwn(statement, isPause).length === 0 &&
    !effects.of(statement).readsFiles;
  const body = ts.isBlock(loop.statement) ? loop.statement.statements : [loop.statement];
  const firstWork = body.find((statement) => !makesPaths(statement));
  const lists = [
    ...(ts.isForOfStatement(loop) && ts.isVariableDeclarationList(loop.initializer)
      ? [loop.initializer]
      : []),
    ...body
      .filter((statement) => firstWork && statement.pos < firstWork.pos)
      .map((each) => (each as ts.VariableStatement).declarationList),
  ];
  const names = lists.flatMap(({ declarations }) => declarations.flatMap(({ name }) => boundNames(name)));
  // The body may hide the loop's own variable, which cannot be read before that declaration.
  const isSet = (name: ts.Identifier): boolean =>
    firstWork !== undefined &&
    symbols.checker.resolveName(name.text, firstWork, ts.SymbolFlags.Value, true) === symbols.named(name);
  return { firstWork, names: names.filter(isSet).map(({ text }) => text) };
}

function describeLoop(node: ts.IterationStatement, id: number, analysis: Analysis): Subject {
  const has = (test: (part: ts.Node) => boolean): boolean => findOwn(node, test).length > 0;
  const awaits = has((part) => isPause(part) || (ts.isForOfStatement(part) && !!part.awaitModifier));
  const kind = has(ts.isYieldExpression) ? 'generator' : awaits ? 'async' : 'plain';
  const statement = wholeStatement(node);
  const { name } = describeStatement(statement, []);
  const place = placeOf(node.getFirstToken()!);
  const { firstWork, names } = pathsOfRound(node, analysis);
  const inputs = names.map((name) => ({ name, isChanged: false, keys: undefined }));
  return { id, node, name, place, probed: { kind, isLoop: true, inputs }, statement, firstWork };
}

function describeFunction(
  node: Fn,
  id: number,
  { symbols, effects }: Analysis,
  statement: ts.Statement | undefined,
): Subject {
  const thisUses = usesOfThis(node);
  // Before `super()` has returned there is no `this` to look at, and that of a static method is not sent.
  const hasThis =
    thisUses.length > 0 && !isStatic(node) && !ts.findAncestor(node, ts.isConstructorDeclaration);
  const names = parametersOf(node).flatMap(({ name }) => boundNames(name));
  const inputs: Root[] = [
    ...(hasThis ? [THIS as Root] : []),
    ...names.flatMap((name) => symbols.named(name) ?? []),
  ];
  const keysOf = (root: Root): readonly string[] | undefined => {
    if (root === THIS) return touchedProperties(thisUses, symbols);
    const type = symbols.checker.getTypeOfSymbol(root);
    const isRecord = !isPrimitive(type) && type.getNumberIndexType() === undefined;
    return isRecord ? touchedProperties(symbols.referencesTo(root), symbols) : undefined;
  };
  const { writes } = effects.summaryOf(node);
  const owner = ts.isConstructorDeclaration(node) ? node.parent : node;
  const { name, place } = statement
    ? describeStatement(statement, [])
    : canBeTask(node)
      ? readTask(node, [], symbols.files, symbols.checker, () => undefined)
      : { name: owner.name?.getText() ?? 'anonymous', place: placeOf(owner.name ?? node.getFirstToken()!) };
  return {
    id,
    node,
    name,
    place,
    statement,
    probed: {
      kind: node.asteriskToken ? 'generator' : isAsync(node) ? 'async' : 'plain',
      isLoop: false,
      inputs: inputs.map((root) => ({
        name: root === THIS ? THIS : root.name,
        isChanged: writes.some((write) => write.root === root && !write.weak),
        keys: keysOf(root),
      })),
    },
  };
}
