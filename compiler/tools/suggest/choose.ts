// Picks the tasks to try: greedily by estimated gain, which favours the outermost, and never one inside another.
import type { Profile } from '../../../runtime/plugins/suggest/types.js';
import { THIS } from '../../analysis/aliases.js';
import type { Analysis } from '../../analysis/analysis.js';
import { unlabelled } from '../../annotations/targets.js';
import { memoised } from '../../collections.js';
import { boundNames, contains, findOwn, isFn, isInvocation, isLoop } from '../../syntax.js';
import type { Obstacle } from '../../types.js';
import { ts } from '../../typescript.js';
import { littleGain, obstacleOf, refusalOf, untried } from './obstacles.js';
import { inferPaths, type ProposedTag, tagsOfPaths } from './paths.js';
import type { Subject } from './subjects.js';
import { estimate, type Estimate, timeInside, timeLeft, timeOutside } from './timing.js';

/** Shares of the run: the least gain that is worth a tag, and the least time that is worth an explanation. */
const LEAST_GAIN = 0.08;
const HOT = 0.1;
/** A small function is made a task for another's sake only with at most this many calls to each of the other's. */
const PARTNER_CALLS = 4;
/** What a gain counts for where there is a sign that it will not come. These only decide what is tried first. */
const TRUST = { chained: 0.2, inRecursion: 0.5, roundKernel: 0.8, split: 0.9 };

export interface Proposal {
  readonly subject: Subject;
  readonly estimate: Estimate;
  readonly tags: readonly ProposedTag[];
  readonly speculated: readonly ts.Statement[];
  /** The proposal for whose sake it is made, if it gains too little by itself. */
  readonly serves?: Subject | undefined;
}

export interface Blocked {
  readonly subject: Subject;
  readonly estimate: Estimate;
  readonly obstacle: Obstacle;
}

export class Chooser {
  /** The tasks that the program has. */
  readonly #written: ReadonlySet<number>;
  /** Those that ran. */
  readonly #called: readonly Subject[];
  readonly #rejected = new Map<Subject, Obstacle>();

  constructor(
    private readonly analysis: Analysis,
    subjects: readonly Subject[],
    private readonly profile: Profile,
  ) {
    // The profile has no entry for a statement that is no loop, so what it holds and calls stands for it.
    const { annotations, drivers, effects } = analysis;
    const statements = annotations.statements?.map(({ node }) => unlabelled(node)) ?? [];
    const isInStatement = ({ node }: Subject): boolean =>
      statements.some(
        (each) => contains(each, node) || (!isLoop(each) && isFn(node) && effects.of(each).calls.has(node)),
      );
    const written = subjects.filter((subject) => drivers.tasks.has(subject.node) || isInStatement(subject));
    this.#written = new Set(written.map(({ id }) => id));
    this.#called = subjects.filter(({ id }) => timeOutside(profile.root, id, new Set()).calls > 0);
  }

  /** Keeps a subject out of later choices, which then go to what lies round it or inside it. */
  reject(subject: Subject, obstacle: Obstacle): void {
    this.#rejected.set(subject, obstacle);
  }

  /** The best comes first. */
  choose(): Proposal[] {
    const tasks = new Set(this.#written);
    const proposals: Proposal[] = [];
    const propose = (subject: Subject, serves?: Subject): void => {
      const tags = this.#tagsOf(subject);
      proposals.push({
        subject,
        estimate: estimate(this.profile, subject.id, tasks),
        tags,
        speculated: [],
        serves,
      });
      tasks.add(subject.id);
    };
    for (let best = this.#best(tasks); best; best = this.#best(tasks)) propose(best);
    for (const { subject } of proposals.slice()) {
      for (const partner of this.#partnersOf(subject, tasks)) propose(partner, subject);
    }
    return proposals;
  }

  /** What takes much time outside the tasks. Code that spends its time in other hot code is explained only if it repeats. */
  blocked(proposals: readonly Proposal[]): Blocked[] {
    const { profile, analysis } = this;
    const { root } = profile;
    const tasks = new Set([...this.#written, ...proposals.map(({ subject }) => subject.id)]);
    const isHot = (ms: number): boolean => ms >= HOT * root.ms;
    const hot = this.#called
      .filter(({ id }) => !tasks.has(id) && isHot(timeLeft(root, id, tasks)))
      .map((subject) => ({ subject, estimate: estimate(profile, subject.id, tasks) }));
    const repeated = hot.filter(({ subject, estimate }) => estimate.calls > 1 || this.#rejected.has(subject));
    const idsOf = (entries: typeof hot): Set<number> =>
      new Set([...tasks, ...entries.map(({ subject }) => subject.id)]);
    return hot
      .filter((entry) => {
        const { id } = entry.subject;
        if (!repeated.includes(entry)) return isHot(timeLeft(root, id, tasks, idsOf(hot)));
        // What is inside code that is already explained matters only if it has been tried itself.
        const others = idsOf(repeated.filter((other) => other !== entry));
        return this.#rejected.has(entry.subject) || isHot(timeLeft(root, id, others, tasks));
      })
      .map(({ subject, estimate }) => ({
        subject,
        estimate,
        obstacle:
          this.#rejected.get(subject) ??
          obstacleOf(subject, estimate, profile.observed[subject.id], analysis) ??
          (estimate.gainMs >= HOT * root.ms ? untried(subject) : littleGain(subject)),
      }))
      .sort((a, b) => b.estimate.ms - a.estimate.ms);
  }

  /** The time outside all functions and loops. */
  get topLevelMs(): number {
    const { root } = this.profile;
    return timeLeft(root, root.id, new Set(), new Set(this.#called.map(({ id }) => id)));
  }

  /** The compiler finds out by itself what a task does to memory, so only files are named. */
  readonly #tagsOf = memoised(({ id, statement }: Subject) => {
    // Rounds that share no files need them named only for an add-on, which cannot be watched.
    if (statement && !this.profile.hasAddOn && this.profile.observed[id].chain <= 1) return [];
    const isInSource = (word: string): boolean =>
      this.analysis.symbols.files.some(({ text }) => text.includes(word));
    return tagsOfPaths(inferPaths(this.profile.observed[id].files, isInSource));
  });

  /** Code that calls a task would take that task's calls off the workers. */
  #isFree(subject: Subject, tasks: ReadonlySet<number>): boolean {
    const { id } = subject;
    const { ms } = timeOutside(this.profile.root, id, tasks);
    const isTaken = tasks.has(id) || this.#rejected.has(subject);
    return !isTaken && ms > 0 && timeLeft(this.profile.root, id, tasks) > ms / 2;
  }

  #best(tasks: ReadonlySet<number>): Subject | undefined {
    const { profile, analysis } = this;
    const { root } = profile;
    const fit = this.#called
      .map((subject) => ({ subject, estimate: estimate(profile, subject.id, tasks) }))
      .filter(
        ({ subject, estimate }) => estimate.gainMs >= LEAST_GAIN * root.ms && this.#isFree(subject, tasks),
      )
      .filter(
        ({ subject, estimate }) => !obstacleOf(subject, estimate, profile.observed[subject.id], analysis),
      );
    const ranked = fit
      .map((entry) => ({ ...entry, gainMs: entry.estimate.gainMs * this.#trustIn(entry, fit, tasks) }))
      .sort((a, b) => b.gainMs - a.gainMs);
    const [best] = ranked;
    if (!best) return undefined;

    // A kernel may outweigh each of its callers, and yet not all of them together.
    const taken = new Set(tasks);
    const callers = ranked.filter(({ subject }) => {
      const callsBest = subject !== best.subject && timeInside(root, subject.id, taken, best.subject.id) > 0;
      return callsBest && this.#isFree(subject, taken) && taken.add(subject.id);
    });
    const together = callers.reduce((sum, { gainMs }) => sum + gainMs, 0);
    return (together > best.gainMs ? callers[0] : best).subject;
  }

  #trustIn(
    { subject, estimate }: Pick<Proposal, 'subject' | 'estimate'>,
    fit: readonly Pick<Proposal, 'subject' | 'estimate'>[],
    tasks: ReadonlySet<number>,
  ): number {
    const { root, observed } = this.profile;
    const { id, node } = subject;
    if (isFn(node)) return estimate.isSplit ? TRUST.split : 1;
    if (observed[id].carriedMs > estimate.ms / 3 || this.#repeatsSteps(node)) return TRUST.chained;
    if (observed[id].innerCalls > 0) return TRUST.inRecursion;
    // The runtime follows the parts of arrays and the files that a function is given, also from one round to the next.
    const isKernel = ({ subject: inner }: (typeof fit)[number]): boolean =>
      (observed[inner.id].chain > 1 || inner.probed.inputs.some(({ isChanged }) => isChanged)) &&
      timeInside(root, id, tasks, inner.id) > estimate.ms / 2;
    return fit.some(isKernel) ? TRUST.roundKernel : 1;
  }

  /** Rounds that change outer objects, and do not use their number, can differ only by what the round before has left. */
  #repeatsSteps(loop: ts.IterationStatement): boolean {
    const { symbols, effects } = this.analysis;
    if (!ts.isForStatement(loop) || !loop.initializer || !ts.isVariableDeclarationList(loop.initializer))
      return false;
    const counters = loop.initializer.declarations.flatMap(({ name }) => boundNames(name));
    const uses = counters.flatMap((name) => symbols.referencesTo(symbols.named(name)!));
    const isUsed = uses.some(
      (use) =>
        contains(loop.statement, use) &&
        !ts.findAncestor(use, ts.isStatement)!.getText().startsWith('console.'),
    );
    const changesOuter = effects
      .of(loop.statement)
      .writes.some(
        ({ root, weak, keys }) =>
          !weak && keys.length > 0 && (root === THIS || !contains(loop, symbols.declarationOf(root)!)),
      );
    return !isUsed && changesOuter;
  }

  /** The scout cannot pass a call that works on a task's arrays or files unless it is a task too. */
  #partnersOf(task: Subject, tasks: ReadonlySet<number>): Subject[] {
    const { analysis, profile } = this;
    const calledIn = (loop: ts.Node): ts.Node[] => findOwn(loop, isInvocation).flatMap(analysis.callees.of);
    const loops = this.#called
      .map(({ node }) => node)
      .filter((node) => isLoop(node) && calledIn(node).includes(task.node));
    const neighbours = new Set(loops.flatMap(calledIn));
    const usesFiles = ({ id }: Subject): boolean => profile.observed[id].files.length > 0;
    const changesArrays = ({ id, probed }: Subject): boolean =>
      probed.inputs.some(({ isChanged }) => isChanged) &&
      profile.observed[id].sizes.some(({ bytes }) => bytes > 0);
    const mostCalls = PARTNER_CALLS * timeOutside(profile.root, task.id, new Set()).calls;
    return this.#called.filter((other) => {
      const sharesData = [usesFiles, changesArrays].some((uses) => uses(task) && uses(other));
      if (!neighbours.has(other.node) || !sharesData || !this.#isFree(other, tasks)) return false;
      const { calls } = timeOutside(profile.root, other.id, tasks);
      return calls > 1 && calls <= mostCalls && !refusalOf(other, profile.observed[other.id], analysis);
    });
  }
}
