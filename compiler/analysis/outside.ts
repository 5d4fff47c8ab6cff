// What the source shows of a task's outside effects. It only predicts: the guards of the runtime decide.
import type { TaskAnnotation } from '../annotations/types.js';
import { obstacleAt } from '../diagnostics/obstacles.js';
import { findOwn, inner, isAsync, placeOf, walk, type Fn } from '../syntax.js';
import type { Obstacle } from '../types.js';
import { ts } from '../typescript.js';
import type { Analysis } from './analysis.js';
import { dotted } from './builtins.js';
import { whatCannotTravel } from './travel.js';

const EFFECTS: readonly [RegExp, string][] = [
  [
    /^(fetch|WebSocket|https?\.(get|request)|(http2|net|tls)\.(connect|createConnection))$/,
    'uses the network',
  ],
  [/^(dgram\.createSocket|dns(.promises)?\.(lookup|resolve|reverse)\w*)$/, 'uses the network'],
  [/^sqlite\.(DatabaseSync|backup)$/, 'uses a database'],
  [/^process\.kill$/, 'sends a signal'],
  [/^worker_threads\.Worker$/, 'starts a thread'],
];

/** Node's own classes that its types describe as interfaces. */
const WEB_TYPES = /^(Response|Request|Headers|FormData|Blob|File|(Readable|Writable)Stream|WebSocket)$/;

function calledBuiltIn(node: ts.Node, { symbols }: Analysis): string {
  const foreign = (ts.isCallExpression(node) || ts.isNewExpression(node)) && symbols.foreign(node.expression);
  return foreign ? dotted(foreign) : '';
}

/** The first outside effect in this code, if it makes the task's calls wait. */
export function findOrderedEffect(
  { unordered }: Pick<TaskAnnotation, 'unordered'>,
  roots: readonly ts.Node[],
  analysis: Analysis,
): Obstacle | undefined {
  let obstacle: Obstacle | undefined;
  for (const root of unordered ? [] : roots) {
    walk(root, (node) => {
      const name = calledBuiltIn(node, analysis);
      const what = EFFECTS.find(([names]) => names.test(name))?.[1];
      if (what === undefined) return;
      obstacle ??= obstacleAt(placeOf(node), 'needsTurn', `${what}, and so waits for its turn`);
    });
  }
  return obstacle;
}

/** Without the types of Node, `fetch` is known only by its name. */
function returnsResponse(node: Fn, analysis: Analysis): boolean {
  const isResponse = (value: ts.Node | undefined): boolean => {
    const bare = value && inner(value);
    if (bare === undefined) return false;
    return ts.isAwaitExpression(bare)
      ? isResponse(bare.expression)
      : calledBuiltIn(bare, analysis) === 'fetch';
  };
  return (
    isResponse(node.body) ||
    findOwn(node.body, ts.isReturnStatement).some(({ expression }) => isResponse(expression))
  );
}

/** A call whose result cannot come back is made again, which must not follow an outside effect on a worker. */
export function findStrandedResult(annotation: TaskAnnotation, analysis: Analysis): Obstacle | undefined {
  const { unordered, retries, timeoutMs, place } = annotation;
  if (!unordered && !retries && timeoutMs === undefined) return undefined;
  const { checker } = analysis.symbols;
  const node = annotation.node as Fn;
  const describe = (type: ts.Type): string | undefined => {
    const declaration = type.symbol?.declarations?.[0];
    const isWebType = declaration && !analysis.symbols.isOwn(declaration) && WEB_TYPES.test(type.symbol.name);
    return isWebType ? `a ${type.symbol.name}` : whatCannotTravel(type, analysis);
  };
  const returned = checker.getSignatureFromDeclaration(node)?.getReturnType();
  const result = returned && (isAsync(node) ? checker.getAwaitedType(returned) : returned);
  const options = result?.isUnion() ? result.types : result ? [result] : [];
  const what =
    options.map(describe).find(Boolean) ?? (returnsResponse(node, analysis) ? 'a Response' : undefined);
  if (what === undefined) return undefined;
  return obstacleAt(place, what === 'a Promise' ? 'promise' : 'result', what);
}
