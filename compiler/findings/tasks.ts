import type { Analysis } from '../analysis/analysis.js';
import { dotted } from '../analysis/builtins.js';
import { findOrderedEffect } from '../analysis/outside.js';
import { patchesIn } from '../analysis/set-up.js';
import { whatCannotTravel } from '../analysis/travel.js';
import type { TaskPlan } from '../plan/tasks/types.js';
import { changeOf, isAccess, isAssignment, placeOf, walk } from '../syntax.js';
import type { Obstacle } from '../types.js';
import { ts } from '../typescript.js';

const CHANGES_PROCESS = /^process\.(env\.|exitCode|title|argv)/;

/** Why the task's calls will run on the main thread, as far as the source shows. The run's report has the rest. */
export function obstacleOfTask(
  plan: TaskPlan,
  settings: ReadonlySet<ts.Node>,
  analysis: Analysis,
): Obstacle | undefined {
  return (
    plan.mainOnly ??
    obstacleInValues(plan, analysis) ??
    [...plan.reach.parts].map((part) => part.obstacle).find(Boolean) ??
    obstacleInProcess(plan, analysis) ??
    obstacleInPatches(plan, settings, analysis) ??
    findOrderedEffect(
      plan.annotation,
      [...plan.reach.parts].map(({ root }) => root).filter((root) => !ts.isClassLike(root)),
      analysis,
    )
  );
}

function obstacleInValues(plan: TaskPlan, analysis: Analysis): Obstacle | undefined {
  const { annotation, parameters, captured, variables, info } = plan;
  const { checker } = analysis.symbols;
  const isPortable = (type: ts.Type): boolean => analysis.functionValues.travels(type);
  for (const [index, symbol] of [...parameters, ...captured, ...variables].entries()) {
    const what = whatCannotTravel(
      checker.getTypeOfSymbol(symbol),
      analysis,
      info.partial?.[index + 1],
      isPortable,
    );
    if (what === undefined) continue;
    const isParameter = index < parameters.length;
    return {
      place: placeOf(analysis.symbols.declarationOf(symbol)!),
      reason: `${symbol.name} holds ${what}, which cannot go to a worker`,
      fix: isParameter
        ? 'Pass plain data, or a function that changes no outer variable.'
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

/** Workers then lack the patch, which the comparison of the threads' built-ins shows. */
function obstacleInPatches(
  { reach }: TaskPlan,
  settings: ReadonlySet<ts.Node>,
  { symbols }: Analysis,
): Obstacle | undefined {
  let obstacle: Obstacle | undefined;
  for (const file of symbols.files) {
    for (const node of file.statements) {
      if (!ts.isExpressionStatement(node) || !isAssignment(node.expression) || settings.has(node)) continue;
      if (!patchesIn(node, symbols).some((name) => reach.has(`name:${name}`))) continue;
      const { line } = file.getLineAndCharacterOfPosition(node.getStart());
      obstacle ??= {
        place: placeOf(node),
        reason: `it may depend on a setting that a worker cannot repeat (line ${line + 1})`,
        fix: 'Make the setting from constants alone, or pass the options or the seed to the task.',
      };
    }
  }
  return obstacle;
}
