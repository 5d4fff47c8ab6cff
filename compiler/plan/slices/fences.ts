import type { Analysis } from '../../analysis/analysis.js';
import type { CodeEffects } from '../../analysis/effects.js';
import { isBetweenPieces } from '../../analysis/pieces.js';
import { searchesIn } from '../../annotations/searches.js';
import { obstacleAt } from '../../diagnostics/obstacles.js';
import {
  ancestorsOf,
  calledName,
  contains,
  findOwn,
  isAssignment,
  isLoop,
  placeOf,
  scopeOf,
} from '../../syntax.js';
import type { Obstacle } from '../../types.js';
import { ts } from '../../typescript.js';

export interface Fence extends Obstacle {
  /** The statement changes nothing that the scout could not foresee. It only has to come first. */
  readonly onlyOrders?: boolean;
}

/** Why the scout must not run past a statement that has these effects of its own, if it must not. */
export function fenceAt(
  statement: ts.Node,
  effects: CodeEffects,
  analysis: Analysis,
  settings: ReadonlySet<ts.Node>,
): Fence | undefined {
  const unfollowed = analysis.drivers.sitesIn(statement).find((site) => !analysis.drivers.canFollow(site));
  if (unfollowed) {
    const ids = analysis.drivers.tasksOf([unfollowed]);
    // Rounds that start early would have outside effects that the program does not have.
    const isSearch =
      searchesIn(statement).includes(unfollowed.call as ts.CallExpression) &&
      !ids.some((id) => analysis.annotations.tasks[id].unordered);
    return obstacleAt(
      placeOf(unfollowed.call),
      isSearch ? 'search' : 'unfollowed',
      calledName(unfollowed.call) ?? 'other code',
    );
  }
  // The user has asked for the calls of a task to overlap, whatever its updates do.
  if (isBetweenPieces(statement, analysis.annotations)) return undefined;
  if (effects.reachesOut) {
    return obstacleAt(placeOf(statement), 'reachesOut', effects.reachesOut.what);
  }
  // A declaration, or a call in a loop, is seldom a setting. If it is one after all, the calls that ran ahead are made again.
  const isSetting = (node: ts.Node): boolean =>
    settings.has(node) &&
    ts.isExpressionStatement(node) &&
    (!ancestorsOf(node).some(isLoop) ||
      findOwn(node, isAssignment).length > 0 ||
      preparesLoop(node, analysis));
  if (findOwn(statement, isSetting).length > 0) {
    return obstacleAt(placeOf(statement), 'setting');
  }
  if (effects.clock && startsTiming(statement, effects, analysis)) {
    return { ...obstacleAt(placeOf(statement), 'timed'), onlyOrders: true };
  }
  return undefined;
}

/** As in `i18n.changeLanguage(language)` before the loop over the pages. */
function preparesLoop(statement: ts.Node, { drivers }: Analysis): boolean {
  const isConfiguring = (node: ts.Node): boolean =>
    ts.isCallExpression(node) &&
    /^(set|use|change|config|locale|register|extend|init)/.test(calledName(node) ?? '');
  const makesCalls = (next: ts.Node): boolean =>
    findOwn(next, isLoop).some((loop) => drivers.bears(loop)) ||
    drivers.sitesIn(next).some(({ target }) => !drivers.tasks.has(target));
  const later = ((statement.parent as ts.Block).statements ?? []).filter(({ pos }) => pos >= statement.end);
  return findOwn(statement, isConfiguring).length > 0 && later.some(makesCalls);
}

/** A time that is kept until after later calls measures them. One that is only printed is a time stamp. */
function startsTiming(statement: ts.Node, effects: CodeEffects, { drivers, symbols }: Analysis): boolean {
  if (ts.isCallExpression(effects.clock!) && /^(time|mark)$/.test(calledName(effects.clock) ?? ''))
    return true;
  const scope = scopeOf(statement);
  const loop = ancestorsOf(statement).find(isLoop);
  const sites = drivers.sitesIn(scope);
  if (!loop && ts.isSourceFile(scope)) return true;
  return effects.writes.some(({ root, keys, weak }) => {
    if (weak || keys.length > 0 || typeof root === 'string') return false;
    return symbols
      .referencesTo(root)
      .some(
        (use) =>
          contains(scope, use) && sites.some(({ call }) => call.pos >= statement.end && call.end <= use.pos),
      );
  });
}
