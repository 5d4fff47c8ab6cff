import { ts } from 'ts-morph';
import type { Analysis } from '../analysis/analysis.js';
import { dotted, isPrimitive } from '../analysis/builtins.js';
import { changeOf, isAccess, placeOf, walk } from '../analysis/syntax.js';
import type { TaskPlan } from '../emit/tasks.js';
import type { Obstacle } from '../types.js';

const HIDDEN_STATE = /^(Promise|Weak(Map|Set|Ref)|(Async)?Generator|SharedArrayBuffer)$/;
const CHANGES_PROCESS = /^process\.(env\.|exitCode|title|argv)/;

/** Why the task's calls will run on the main thread, as far as the source shows. The run's report has the rest. */
export function obstacleOfTask(plan: TaskPlan, analysis: Analysis): Obstacle | undefined {
  return (
    plan.mainOnly ??
    obstacleInValues(plan, analysis) ??
    [...plan.reach.parts].map((part) => part.obstacle).find(Boolean) ??
    obstacleInProcess(plan, analysis)
  );
}

function obstacleInValues(plan: TaskPlan, analysis: Analysis): Obstacle | undefined {
  const { annotation, parameters, captured, variables, info } = plan;
  const { checker } = analysis.symbols;
  for (const [index, symbol] of [...parameters, ...captured, ...variables].entries()) {
    const what = whatCannotTravel(checker.getTypeOfSymbol(symbol), analysis, info.partial?.[index + 1]);
    if (what === undefined) continue;
    const isParameter = index < parameters.length;
    return {
      place: placeOf(analysis.symbols.declarationOf(symbol)!),
      reason: `${symbol.name} holds ${what}, which cannot go to a worker`,
      fix: isParameter
        ? 'Pass plain data, and let the task call a top-level function.'
        : `Add @local ${symbol.name} if each worker can have its own, or make it inside the task.`,
    };
  }
  const returned = checker.getSignatureFromDeclaration(annotation.node)?.getReturnType();
  const result = returned && (info.isAsync ? checker.getAwaitedType(returned) : returned);
  const what = result && whatCannotTravel(result, analysis);
  if (what === undefined) return undefined;
  return {
    place: annotation.place,
    reason: `its result holds ${what}, which cannot come back from a worker`,
    fix: what === 'a Promise' ? 'Declare the task async.' : 'Return plain data.',
  };
}

/** Only what every value of the type must hold is reported. */
function whatCannotTravel(
  type: ts.Type,
  analysis: Analysis,
  keys?: readonly string[],
  depth = 0,
): string | undefined {
  const { symbols } = analysis;
  const { checker } = symbols;
  if (isPrimitive(type) || type.isUnion() || depth > 3) return undefined;
  if (type.getCallSignatures().length > 0 || type.getConstructSignatures().length > 0) return 'a function';
  const name = type.symbol?.name ?? '';
  const declaration = type.symbol?.declarations?.[0];
  if (declaration === undefined) return undefined;
  if (checker.isArrayType(type))
    return whatCannotTravel(type.getNumberIndexType()!, analysis, undefined, depth + 1);
  if (!symbols.isOwn(declaration)) {
    if (HIDDEN_STATE.test(name)) return `a ${name}`;
    return ts.isClassDeclaration(declaration) && name !== 'URL' ? `an instance of ${name}` : undefined;
  }
  const fields = type
    .getProperties()
    .filter(
      (field) =>
        !(field.flags & (ts.SymbolFlags.Optional | ts.SymbolFlags.Accessor)) &&
        (keys?.includes(field.name) ?? true),
    );
  // The methods of a class stay with the class, and an interface may describe one.
  const own = fields.filter(
    ({ valueDeclaration }) =>
      !valueDeclaration ||
      !(
        ts.isMethodSignature(valueDeclaration) ||
        (ts.isMethodDeclaration(valueDeclaration) && ts.isClassLike(valueDeclaration.parent))
      ),
  );
  return own
    .map((field) => whatCannotTravel(checker.getTypeOfSymbol(field), analysis, undefined, depth + 1))
    .find(Boolean);
}

function obstacleInProcess({ annotation }: TaskPlan, { symbols }: Analysis): Obstacle | undefined {
  let obstacle: Obstacle | undefined;
  walk(annotation.node, (node) => {
    const foreign = isAccess(node) ? symbols.foreign(node) : undefined;
    const name = foreign ? dotted(foreign) : '';
    const changes = name === 'process.chdir' || (CHANGES_PROCESS.test(name) && changeOf(node) !== undefined);
    if (!changes && name !== 'process.stdin') return;
    obstacle ??= {
      place: placeOf(node),
      reason: changes
        ? 'it changes the process, which only the main thread can do'
        : 'it reads stdin, which only the main thread can do',
      fix: 'Do that in the main program, before or after the call.',
    };
  });
  return obstacle;
}
