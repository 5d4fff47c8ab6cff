// What `superscalar check` reports. It describes the scout's plan, and has no effect on the emitted code.
import type { Analysis } from '../analysis/analysis.js';
import type { CallSite } from '../analysis/drivers.js';
import { addTo, groupBy, memoised } from '../collections.js';
import type { ProgramPlan } from '../plan/plan.js';
import { obstacleAt } from '../diagnostics/obstacles.js';
import {
  ancestorsOf,
  contains,
  findOwn,
  isLoop,
  placeOf,
  scopeOf,
  statementsOf,
  type Fn,
} from '../syntax.js';
import type { Finding, Obstacle } from '../types.js';
import { ts } from '../typescript.js';
import { Doubts } from './doubts.js';
import { driversBelow, obstacleOfLoop } from './loops.js';
import { findUnrepeatedPatches, obstacleOfTask } from './tasks.js';

type Judgement = Pick<Finding, 'obstacle' | 'doubt'>;

export function findObstacles(
  analysis: Analysis,
  { tasks: plans, nesting, points, relevance, worker }: ProgramPlan,
): Finding[] {
  const { drivers, symbols } = analysis;
  const context = { analysis, relevance, plans, nesting };
  const patches = findUnrepeatedPatches(new Set(worker.settings.map(({ node }) => node)), analysis);
  const ofTasks = plans.map((plan) => obstacleOfTask(plan, patches, analysis));
  const namesOf = (sites: readonly CallSite[]): string[] =>
    drivers.tasksOf(sites).map((id) => plans[id].annotation.name);
  const pointsIn = groupBy(points, ({ scope }): ts.Node => scope);
  const isForeseen = ({ call }: CallSite): boolean =>
    relevance.isSliced(scopeOf(call)) ||
    (pointsIn.get(scopeOf(call)) ?? []).some(({ node }) => node.pos <= call.pos);
  // A task that is called alone still spreads its own calls.
  const spreads = ({ target }: CallSite): boolean =>
    drivers.tasks.has(target) && (pointsIn.get(target) ?? []).some(({ entryOf }) => !entryOf);
  const hasCompany = (site: CallSite): boolean =>
    isForeseen(site) && nesting[drivers.tasks.get(scopeOf(site.call)) ?? -1]?.isWide !== false;
  const ofSite = (site: CallSite): Obstacle | undefined => {
    if (!drivers.canFollow(site))
      return [site.call, ...ancestorsOf(site.call)].map(relevance.fenceAt).find(Boolean) ?? alone(site.call);
    return (
      ofTasks[drivers.tasks.get(site.target) ?? -1] ??
      (isForeseen(site) || spreads(site) ? undefined : alone(site.call))
    );
  };

  const sites = drivers.scopes.flatMap((scope) => drivers.sitesIn(scope));
  const repeating = sites.filter(
    (site) =>
      site.isCallback &&
      drivers.repeats(site, site.call) &&
      analysis.callees.of(site.call).length === 0 &&
      isIteration(site, analysis),
  );
  const loops = [
    ...drivers.scopes
      .flatMap(statementsOf)
      .flatMap((top) => findOwn(top, (node) => isLoop(node) && drivers.bears(node))),
    ...new Set(repeating.map(({ call }) => call)),
  ];
  const sitesOf = (loop: ts.Node): readonly CallSite[] =>
    isLoop(loop) ? drivers.sitesIn(loop) : drivers.sitesAt(loop);
  const doubts = new Doubts(context);
  const rankOf = new Map(loops.map((loop, rank) => [loop, rank]));
  const inOrder = (found: Iterable<ts.Node>): ts.Node[] =>
    [...new Set(found)].sort((a, b) => rankOf.get(a)! - rankOf.get(b)!);
  const loopsOfScope = groupBy(loops, (loop): ts.Node => scopeOf(loop));
  /** By a loop, those within its text. By a site or a function, the loops that lead to it. */
  const [within, leadingTo] = [new Map<ts.Node, ts.Node[]>(), new Map<CallSite | ts.Node, ts.Node[]>()];
  for (const loop of loops) {
    for (let outer = loop.parent; outer; outer = outer.parent)
      if (rankOf.has(outer)) addTo(within, outer, loop);
    for (const led of [...sitesOf(loop), ...driversBelow(sitesOf(loop), drivers)])
      addTo(leadingTo, led, loop);
  }
  const loopsIn = (loop: ts.Node): ts.Node[] => {
    const called = new Set<ts.Node>([
      ...sitesOf(loop).map(({ target }) => target),
      ...driversBelow(sitesOf(loop), drivers),
    ]);
    const inCalled = [...called].flatMap((scope) => loopsOfScope.get(scope) ?? []);
    return inOrder([...(within.get(loop) ?? []), ...inCalled]).filter((other) => other !== loop);
  };
  const asDoubt = ({ place, reason }: Obstacle): Judgement => ({
    doubt: { place, question: `how much is left to overlap, since ${reason}` },
  });
  /** Of its rounds alone, without the loops inside them. */
  const ofRounds = memoised((loop: ts.Node): Judgement => {
    const own = sitesOf(loop);
    const fallbacks = drivers.tasksOf(own).map((id) => ofTasks[id]);
    if (fallbacks.every(Boolean)) return { obstacle: fallbacks[0] };
    const unseen = own.map((site) =>
      drivers.canFollow(site) && isForeseen(site) ? undefined : ofSite(site),
    );
    const obstacle = unseen.every(Boolean) ? unseen[0] : obstacleOfLoop(loop, context);
    if (obstacle) return { obstacle };
    const partial = [...fallbacks, ...unseen].find(Boolean);
    return partial ? asDoubt(partial) : { doubt: doubts.ofLoop(loop, own) };
  });
  const ofLoop = memoised((loop: ts.Node): Judgement => {
    const own = ofRounds(loop);
    const inner = loopsIn(loop).map(ofRounds);
    // Rounds that wait for each other still overlap the calls of a loop inside them.
    const free = inner.filter(({ obstacle }) => !obstacle);
    if (own.obstacle) return free.find(({ doubt }) => !doubt) ?? free[0] ?? own;
    // The scout goes no further than a loop whose end it does not know.
    const stop = inner.find(({ obstacle }) => obstacle?.code === 'exit' || obstacle?.code === 'decision');
    return stop && !own.doubt ? asDoubt(stop.obstacle!) : own;
  });
  const ofCall = (site: CallSite): Judgement => {
    const obstacle = ofSite(site);
    if (obstacle) return { obstacle };
    const around = inOrder([site, scopeOf(site.call)].flatMap((led) => leadingTo.get(led) ?? [])).map(ofLoop);
    if (around.length === 0) return { doubt: doubts.ofCall(site) };
    const free = around.filter((judgement) => !judgement.obstacle);
    return free.find(({ doubt }) => !doubt) ?? free[0] ?? around.at(-1)!;
  };

  const findings: Finding[] = [
    ...plans.flatMap(({ id, annotation: { place, name, node } }): Finding[] => {
      const isCalled =
        drivers.sitesOf(node as Fn).some(({ call }) => !contains(node, call)) ||
        plans.some(
          (other) =>
            other.id !== id && analysis.effects.summaryOf(other.annotation.node as Fn).calls.has(node as Fn),
        );
      const obstacle = ofTasks[id] ?? (isCalled ? undefined : obstacleAt(place, 'uncalled'));
      return obstacle ? [{ kind: 'task', place, tasks: [name], obstacle }] : [];
    }),
    ...loops.map((loop): Finding => ({
      kind: 'loop',
      place: placeOf(loop),
      tasks: namesOf(sitesOf(loop)),
      ...ofLoop(loop),
    })),
    ...sites
      .filter(({ target }) => drivers.tasks.has(target))
      // A lone call inside a task is part of that task's work.
      .filter((site) => hasCompany(site) || !ts.findAncestor(site.call, (node) => drivers.tasks.has(node)))
      .map((site): Finding => ({
        kind: 'call',
        place: placeOf(site.call),
        tasks: namesOf([site]),
        ...ofCall(site),
      })),
  ];
  const fileOf = ({ place }: Finding): number => symbols.files.indexOf(place.file);
  return findings.sort((a, b) => fileOf(a) - fileOf(b) || a.place.start - b.place.start);
}

/** A callback for a timer or a server is no loop, but one for `some` or `sort` is. */
function isIteration(site: CallSite, { drivers, symbols }: Analysis): boolean {
  const callee = site.call.expression;
  const isArrayMethod =
    ts.isPropertyAccessExpression(callee) &&
    symbols.checker.getTypeAtLocation(callee.expression).getNumberIndexType() !== undefined;
  return drivers.canFollow(site) || (isArrayMethod && !/^(push|unshift)$/.test(callee.name.text));
}

function alone(call: ts.Node): Obstacle {
  return obstacleAt(placeOf(call), 'lone');
}
