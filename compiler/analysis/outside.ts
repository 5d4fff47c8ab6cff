// What the source shows of a task's outside effects. It only predicts: the guards of the runtime decide.
import type { TaskAnnotation } from '../annotations/types.js';
import { obstacleAt } from '../diagnostics/obstacles.js';
import {
  changeOf,
  findOwn,
  inner,
  isAccess,
  isAsync,
  isReference,
  placeOf,
  walk,
  type Fn,
} from '../syntax.js';
import type { Obstacle } from '../types.js';
import { ts } from '../typescript.js';
import type { Analysis } from './analysis.js';
import { dotted, isReplayable, outsideEffectOf } from './builtins.js';
import { isPackage } from './symbols.js';
import { whatCannotTravel } from './travel.js';

const CHANGES_PROCESS = /^process\.(env\.|exitCode|title|argv)/;
/** The best known of the built-ins that keep a call in place. */
const ONLY_ON_MAIN = new RegExp(
  '^(process\\.(exit|abort|chdir|stdin|on|once|emitWarning)|(perf_hooks\\.)?performance\\.(mark|measure)|' +
    'fs(\\.promises)?\\.(cp|glob|opendir|link|[lf]?utimes|[lf]?chown|statfs|watch|watchFile)(Sync)?)$',
);

/** Node's own classes that its types describe as interfaces. */
const WEB_TYPES = /^(Response|Request|Headers|FormData|Blob|File|(Readable|Writable)Stream|WebSocket)$/;

function calledBuiltIn(node: ts.Node, { symbols }: Analysis): string {
  const foreign = (ts.isCallExpression(node) || ts.isNewExpression(node)) && symbols.foreign(node.expression);
  return foreign ? dotted(foreign) : '';
}

/** The first outside effect in this code, if it makes the task's calls wait. */
export function findOrderedEffect(
  { unordered, retries, timeoutMs, requires }: Partial<TaskAnnotation>,
  roots: readonly ts.Node[],
  analysis: Analysis,
): Obstacle | undefined {
  let obstacle: Obstacle | undefined;
  const isBoundToWorker = retries || timeoutMs !== undefined || requires;
  for (const root of unordered && isBoundToWorker ? [] : roots) {
    walk(root, (node) => {
      const name = calledBuiltIn(node, analysis);
      const what = outsideEffectOf(name);
      if (what === undefined || (unordered && isReplayable(name))) return;
      obstacle ??= obstacleAt(
        placeOf(node),
        unordered ? 'cannotReplay' : 'needsTurn',
        unordered ? what : `${what}, and so waits for its turn`,
      );
    });
  }
  return obstacle;
}

/** Whether the use of a built-in by this name changes the process. */
export function changesProcess(node: ts.Node, name: string): boolean {
  return name === 'process.chdir' || (CHANGES_PROCESS.test(name) && changeOf(node) !== undefined);
}

/** Whether this code has a use of a built-in at which a worker gives its call up. */
export function mayNeedMain(roots: readonly ts.Node[], { symbols }: Analysis): boolean {
  let isFound = false;
  for (const root of roots) {
    walk(root, (node) => {
      const foreign = isAccess(node) || isReference(node) ? symbols.foreign(node) : undefined;
      const name = foreign ? dotted(foreign) : '';
      isFound ||= ONLY_ON_MAIN.test(name) || changesProcess(node, name);
    });
  }
  return isFound;
}

/** The packages that the program names anywhere but in this code. */
export function packagesNamedOutside(roots: ReadonlySet<ts.Node>, { symbols }: Analysis): Set<string> {
  const packages = new Set<string>();
  for (const file of symbols.files) {
    walk(file, (node) => {
      if (roots.has(node) || ts.isImportDeclaration(node) || ts.isExportDeclaration(node)) return false;
      const foreign = isReference(node) || ts.isCallExpression(node) ? symbols.foreign(node) : undefined;
      if (foreign && isPackage(foreign)) packages.add(foreign.module);
      return true;
    });
  }
  return packages;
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
