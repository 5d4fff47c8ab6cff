// Predicts whether calls would wait for each other because of an input. Only then is it worth being a store: the scout
// loses sight of a store, while it can hand an ordinary input from one call to the next.
import { someContainer, type StorePlan } from '../../runtime/stores.js';
import {
  callTaking,
  changeOf,
  contains,
  findOwn,
  inner,
  isFn,
  isInvocation,
  isLoop,
  scopeOf,
  type Fn,
} from '../syntax.js';
import { ts } from '../typescript.js';
import { THIS, type Root } from './aliases.js';
import type { Analysis } from './analysis.js';
import { isView } from './builtins.js';
import type { CallSite } from './drivers.js';
import type { Read } from './effects.js';

/** The loop, the callback or the call that repeats the site. */
function roundOf({ call, isCallback }: CallSite): ts.Node | undefined {
  if (isCallback) return call;
  return ts.findAncestor(call, (node) => isLoop(node) || (isFn(node) && (callTaking(node) ? true : 'quit')));
}

export function isSharedByCalls(task: Fn, root: Root, plan: StorePlan, analysis: Analysis): boolean {
  const { symbols, drivers, aliases, effects } = analysis;
  const isOuter = root === THIS ? ts.isArrowFunction(task) : !contains(task, symbols.declarationOf(root)!);
  const looksInto = someContainer(plan, ({ reads, accumulates }) => reads ?? accumulates);
  const valueAt = ({ call, isCallback }: CallSite): ts.Node | undefined =>
    isCallback ? undefined : aliases.argumentFor(root, task, call)?.value;

  const changesIn = (round: ts.Node, symbol: ts.Symbol): boolean =>
    contains(round, symbols.declarationOf(symbol)!) ||
    symbols.referencesTo(symbol).some((use) => changeOf(use) && contains(round, use) && !contains(task, use));
  const varies = (value: ts.Node, round: ts.Node): boolean =>
    findOwn(value, (node) => {
      const symbol = ts.isIdentifier(node) ? symbols.named(node) : undefined;
      return isInvocation(node) || (symbol !== undefined && changesIn(round, symbol));
    }).length > 0;

  /** Another task there takes what the calls leave. */
  const hasReader = (site: CallSite, region: ts.Node): boolean =>
    drivers.sitesIn(region).some(({ call, target }) => {
      if (target === task || drivers.tasksOf([site]).join() === drivers.tasksOf(drivers.sitesAt(call)).join())
        return false;
      if (!isOuter) {
        const text = inner(valueAt(site)!).getText();
        return findOwn(call, (node) => node.getText() === text).length > 0;
      }
      const { reads, writes } = effects.summaryOf(target);
      const isRoot = (found: { root: Root }): boolean => found.root === root;
      const isOfStore = (read: Read): boolean =>
        isRoot(read) && (plan.kind !== 'holder' || plan.parts.some(([key]) => key === (read.key ?? key)));
      const isGiven = root !== THIS && symbols.referencesTo(root).some((use) => contains(call, use));
      return isGiven || (reads.some(isOfStore) && !writes.some(isRoot));
    });

  const isShared = (site: CallSite): boolean => {
    const value = valueAt(site);
    const round = roundOf(site);
    if (!isOuter && value === undefined) return false;
    if (hasReader(site, round ?? scopeOf(site.call))) return false;
    if (round === undefined) {
      const isRepeated = isFn(scopeOf(site.call)) && drivers.sitesOf(scopeOf(site.call) as Fn).some(roundOf);
      const isTwin = (other: CallSite): boolean =>
        other !== site && valueAt(other)?.getText() === value?.getText();
      return isOuter || (isRepeated && root === THIS) || (!looksInto && drivers.sitesOf(task).some(isTwin));
    }
    if (isOuter ? root !== THIS && contains(round, symbols.declarationOf(root)!) : varies(value!, round))
      return false;
    // A call needs to be told which part is its own.
    const mayNamePart = (argument: ts.Node): boolean =>
      varies(argument, round) && !isView(symbols.checker.getTypeAtLocation(argument));
    return isOuter || !looksInto || site.call.arguments!.some(mayNamePart);
  };

  const sites = drivers.sitesOf(task);
  const repeated = sites.filter(roundOf);
  return repeated.length > 0 ? repeated.every(isShared) : sites.length > 0 && sites.every(isShared);
}
