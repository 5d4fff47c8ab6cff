// A task first asks whether its call has been made already, and tells the monitor when its own body runs.
import type { TaskEdit } from '../../plan/edits.js';
import type { NestingPlan } from '../../plan/tasks/nesting.js';
import type { TaskPlan } from '../../plan/tasks/types.js';
import { findOwn, isAsync, isLoop, type Fn } from '../../syntax.js';
import { ts } from '../../typescript.js';
import { pathTags, receiverOf } from '../inputs.js';
import type { Names } from '../names.js';
import { partsOf } from '../requirements.js';
import type { Insertions } from './insertions.js';
import { addBarePrologue, BARE_RECEIVER, callAgain, registerMethod } from './nesting.js';
import { inlinePiece } from './pieces.js';

/** Unwatched, it looks up no property. V8 would have no feedback for one after a hot loop, and would give up its code. */
const LEAVE = '$ss_body && $ss.watch.leave($ss_body);';
const CATCH = 'catch ($ss_error) { throw $ss.threw($ss_body, $ss_error); }';
const ENTER = 'const $ss_body = $ss.watch?.enter();';

const KEYWORD_VALUES = [ts.SyntaxKind.TrueKeyword, ts.SyntaxKind.FalseKeyword, ts.SyntaxKind.NullKeyword];

/** Whether it can be written twice, on one line. */
function isSimple(node: ts.Node): boolean {
  const isLiteral = ts.isLiteralExpression(node) || KEYWORD_VALUES.includes(node.kind);
  return ts.isIdentifier(node) || (isLiteral && !/[\n\r\u2028\u2029]/.test(node.getText()));
}

export function addPrologue(
  { task, ends, followsLocals, nesting }: TaskEdit,
  names: Names,
  insertions: Insertions,
): void {
  const node = task.annotation.node as Fn;
  const ownLocals = task.locals.filter((symbol) => !names.isShared(symbol)).map(names.declared);
  const readLocals = `() => [${ownLocals.join(', ')}]`;
  const asks = questionOf(task, ownLocals.length > 0 ? readLocals : undefined, nesting, names);
  if (nesting?.self) registerMethod(task, nesting.self, insertions);
  if (nesting?.isBare) return addBarePrologue(task, asks, names, insertions);
  const follow = followsLocals ? `const $ss_followed = $ss.followLocals(${task.id}, ${readLocals}); ` : '';
  const replays = task.info.unordered;
  const enter = `${follow}${replays ? 'const $ss_replayed = $ss.replayEffects(); ' : ''}${ENTER}`;
  const leave = `${LEAVE}${followsLocals ? ' $ss_followed?.();' : ''}${replays ? ' $ss_replayed?.();' : ''}`;
  const handlers = `${CATCH} finally { ${leave} }`;
  if (task.annotation.piece === 'awaited')
    return inlinePiece(node, task.id, { asks, enter, handlers }, insertions);
  const hasLoop = findOwn(node.body, isLoop).length > 0;
  const spin = hasLoop ? `while ($ss.spins[${task.id}]) $ss.spins[${task.id}]--; ` : '';
  // The result is always read, or the first call to retire would cost the body its optimised code, on Node 20 for good.
  const prologue = isAsync(node)
    ? `for (let $ss_done = ${asks}; $ss_done; $ss_done = (await $ss_done)()) if ($ss_done === true) return $ss.result; `
    : `${spin}{ const $ss_done = ${asks}, $ss_retired = $ss.result; if ($ss_done) return $ss_retired; } `;
  if (ends === 'returns') return watchLeaf(node, prologue, insertions);
  if (ends === 'start') insertions.wrapBody(node, `${prologue}${ENTER} ${LEAVE} `);
  else insertions.wrapBody(node, `${prologue}${enter} try { `, ` } ${handlers}`);
  // It may return a promise that fails.
  if (ends === 'finally' && isAsync(node)) watchReturns(node, 'gives', 'gives', insertions);
}

function questionOf(
  task: TaskPlan,
  readLocals: string | undefined,
  nesting: NestingPlan | undefined,
  { declared, isShared, sent }: Names,
): string {
  const { id, annotation, parameters, captured, assigned, reassigned, info } = task;
  const setter = (symbol: ts.Symbol): string => `($ss_value) => { ${declared(symbol)} = $ss_value; }`;
  const setters = assigned.filter((symbol) => captured.includes(symbol)).map(setter);
  const rewinders = captured.map((symbol) => (reassigned.includes(symbol) ? setter(symbol) : ''));
  const exposed = task.exposed.filter((symbol) => !isShared(symbol)).map(declared);
  const self = nesting?.isBare ? BARE_RECEIVER : 'this';
  const surroundings = [
    exposed.length > 0 && `exposed: () => [${exposed.join(', ')}]`,
    readLocals && `locals: ${readLocals}`,
    captured.length > 0 &&
      `captured: () => [${captured.map((symbol) => sent(symbol, declared(symbol))).join(', ')}]`,
    setters.length > 0 && `setters: [${setters.join(', ')}]`,
    rewinders.some(Boolean) && `rewinders: [${rewinders.join(', ')}]`,
    annotation.files.length > 0 && `paths: () => ${pathTags(annotation.files, ({ text }) => `(${text})`)}`,
    annotation.requires && `requires: () => ${partsOf(annotation.requires.text)}`,
    nesting?.self && `again: () => ${callAgain(task, nesting.self, self)}`,
  ].filter(Boolean);
  const retire = `$ss.retire(${id}, [${[receiverOf(task, self), ...parameters.map(declared)].join(', ')}]${surroundings.length > 0 ? `, { ${surroundings.join(', ')} }` : ''})`;
  const insists = info.retries !== undefined || info.timeoutMs !== undefined;
  return insists ? retire : `$ss.active && ${retire}`;
}

function watchLeaf(task: Fn, prologue: string, insertions: Insertions): void {
  const { body } = task;
  const end = ts.isBlock(body) ? `; ${LEAVE} ` : '';
  insertions.wrapBody(task, `${prologue}const $ss_body = $ss.watch?.enter(true); `, end);
  watchReturns(task, 'left', 'leave', insertions);
  for (const exit of findOwn(body, ts.isThrowStatement)) {
    const holder = ts.findAncestor(exit, (node) => node === body || ts.isTryStatement(node));
    if (holder === body) passThrough('threw', exit, insertions);
  }
}

function passThrough(
  method: string,
  exit: ts.ReturnStatement | ts.ThrowStatement,
  insertions: Insertions,
): void {
  insertions.wrap(exit.expression!, ` $ss.${method}($ss_body, (`, '))');
  // A next line that starts with a bracket cannot continue `n++` or `x as T`, but it would continue a call.
  if (exit.expression!.end === exit.end) insertions.wrap(exit, '', ';');
}

/** `passes` is the method of `$ss` that a value goes through, and `hears` that of the monitor behind it. */
function watchReturns({ body }: Fn, passes: string, hears: string, insertions: Insertions): void {
  if (!ts.isBlock(body)) return insertions.wrap(body, ` $ss.${passes}($ss_body, (`, '))');
  for (const exit of findOwn(body, ts.isReturnStatement)) {
    const value = exit.expression;
    if (value && !isSimple(value)) passThrough(passes, exit, insertions);
    else
      insertions.wrapStatement(
        exit,
        `$ss_body && $ss.watch.${hears}($ss_body, ${value?.getText() ?? 'void 0'}); `,
      );
  }
}
