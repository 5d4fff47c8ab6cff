// The first line of a task that calls tasks can make its own call again, so its body needs no code to say where it ends.
import type { SelfReference } from '../../plan/tasks/nesting.js';
import type { TaskPlan } from '../../plan/tasks/types.js';
import { isStatic, parametersOf, type Fn } from '../../syntax.js';
import { ts } from '../../typescript.js';
import type { Names } from '../names.js';
import type { Insertions } from './insertions.js';

/** What stands for `this` in the question of a bare task. */
export const BARE_RECEIVER = '$ss_this';

/** A variable of the module is quicker to test than a property of an import. It is `undefined` until this has run. */
const FOLLOW_ACTIVITY = 'var $ss_active; $ss.follow(($ss_value) => { $ss_active = $ss_value; }); ';

function rebuild(element: ts.ParameterDeclaration | ts.ArrayBindingElement): string {
  if (ts.isOmittedExpression(element)) return 'undefined';
  const { name, dotDotDotToken } = element;
  if (ts.isIdentifier(name)) return `${dotDotDotToken ? '...' : ''}${name.text}`;
  if (ts.isArrayBindingPattern(name)) return `[${name.elements.map(rebuild).join(', ')}]`;
  const property = (part: ts.BindingElement): string =>
    part.dotDotDotToken ? rebuild(part) : `${(part.propertyName ?? part.name).getText()}: ${rebuild(part)}`;
  return `{ ${name.elements.map(property).join(', ')} }`;
}

/** Whether the call must be made again with its `this`. */
function hasReceiver({ annotation, receiver }: TaskPlan): boolean {
  return receiver !== 'undefined' || ts.isMethodDeclaration(annotation.node);
}

/** `receiver` stands for `this`. */
export function callAgain(task: TaskPlan, self: SelfReference, receiver: string): string {
  const list = parametersOf(task.annotation.node as Fn).map(rebuild);
  if (self.kind === 'private') return `${receiver}.${self.name}(${list.join(', ')})`;
  const callee = self.kind === 'name' ? self.name : `$ss.methods[${task.id}]`;
  return hasReceiver(task)
    ? `$ss.apply(${callee}, ${receiver}, [${list.join(', ')}])`
    : `${callee}(${list.join(', ')})`;
}

export function registerMethod({ id }: TaskPlan, self: SelfReference, insertions: Insertions): void {
  if (self.kind !== 'method') return;
  const { members, end } = self.node.parent as ts.ClassDeclaration;
  const block = ` static { $ss.methods[${id}] = this${isStatic(self.node) ? '' : '.prototype'}.${self.name}; }`;
  insertions.wrapRange(self.node.getSourceFile(), members.pos, end - 1, block, '');
}

/**
 * Evaluates `expression` in a function of its own, which takes the variables two at a time. V8 passes so few without
 * copying them, and so the caller's frame is no larger than it was.
 */
export function outOfFrame(expression: string, variables: readonly (readonly [string, string])[]): string {
  const pairs = Array.from({ length: Math.max(1, Math.ceil(variables.length / 2)) }, (_, index) =>
    variables.slice(2 * index, 2 * index + 2),
  );
  const lists = (side: 0 | 1): string[] =>
    pairs.map((pair) => `(${pair.map((each) => each[side]).join(', ')})`);
  return `(${lists(0).join(' => ')} => ${expression})${lists(1).join('')}`;
}

/** All the code that a bare task gets. */
export function addBarePrologue(
  task: TaskPlan,
  question: string,
  { declared }: Names,
  insertions: Insertions,
): void {
  const node = task.annotation.node as Fn;
  const variables = task.parameters.map((symbol) => [declared(symbol)!, declared(symbol)!] as const);
  const given = hasReceiver(task) ? [[BARE_RECEIVER, 'this'] as const, ...variables] : variables;
  insertions.wrapInside(node.getSourceFile(), FOLLOW_ACTIVITY);
  insertions.wrapBody(
    node,
    `if ($ss_active !== false && ${outOfFrame(question, given)}) return $ss.result; `,
  );
}
