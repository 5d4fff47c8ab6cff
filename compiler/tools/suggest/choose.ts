// Picks the tasks: greedily by estimated gain, and never one inside another.
import type { Profile } from '../../../runtime/plugins/suggest/types.js';
import { THIS } from '../../analysis/aliases.js';
import type { Analysis } from '../../analysis/analysis.js';
import { isView } from '../../analysis/builtins.js';
import { canBeTask, describeKind } from '../../annotations/targets.js';
import type { LoadedProgram } from '../../build/load.js';
import { memoised } from '../../collections.js';
import { findOwn, isInvocation, placeOf } from '../../syntax.js';
import type { Obstacle } from '../../types.js';
import { ts } from '../../typescript.js';
import { anchorOf } from './comments.js';
import type { ProfiledFunction } from './subjects.js';
import { inferTags, onlyWritten, outerChanges, type ProposedTag } from './tags.js';
import { estimate, type Estimate, timeLeft, timeOutside } from './timing.js';
import { tryAsTask } from './trial.js';

/** Shares of the run: the least gain that is worth a tag, and the least time that is worth an explanation. */
const LEAST_GAIN = 0.02;
const HOT = 0.1;
/** A call must take this many times as long as its trip to a worker. */
const LEAST_WORK = 2;
const LEAST_WIDTH = 1.5;
/** A small function is made a task for another's sake only with at most this many calls to each of the other's. */
const PARTNER_CALLS = 4;
/** A callback that only passes on to a named function should lose to it. */
const ANONYMOUS_DISCOUNT = 0.9;

export interface Proposal {
  readonly subject: ProfiledFunction;
  readonly estimate: Estimate;
  readonly tags: readonly ProposedTag[];
  readonly speculated: readonly ts.IterationStatement[];
  /** What the user should weigh before accepting it. */
  readonly notes: readonly string[];
}

export interface Blocked {
  readonly subject: ProfiledFunction;
  readonly estimate: Estimate;
  readonly obstacle: Obstacle;
}

export interface TaskSelection {
  readonly runMs: number;
  /** The time outside all functions, if it is much. */
  readonly topLevelMs: number | undefined;
  readonly proposals: readonly Proposal[];
  readonly blocked: readonly Blocked[];
}

export class Chooser {
  /** The tasks that the program has, and those proposed so far. */
  readonly #tasks: Set<number>;
  readonly #proposals: Proposal[] = [];
  /** Those that ran. */
  readonly #called: readonly ProfiledFunction[];

  constructor(
    private readonly sources: LoadedProgram,
    private readonly analysis: Analysis,
    subjects: readonly ProfiledFunction[],
    private readonly profile: Profile,
  ) {
    // The profile has no entry for a statement, so the functions that it calls stand for it.
    const { annotations, drivers, effects } = analysis;
    const inStatements = new Set(annotations.statements?.flatMap(({ node }) => [...effects.of(node).calls]));
    this.#tasks = new Set(
      subjects.filter(({ node }) => drivers.tasks.has(node) || inStatements.has(node)).map(({ id }) => id),
    );
    this.#called = subjects.filter(
      ({ id }) => profile.functions[id].followed > 0 || this.#estimate(id).calls > 0,
    );
  }

  choose(): TaskSelection {
    const { root } = this.profile;
    for (let best = this.#best(); best; best = this.#best()) this.#propose(best);
    for (const { subject } of this.#proposals.slice()) {
      for (const partner of this.#partnersOf(subject)) {
        const note = `It shares a loop and data with ${subject.name ?? 'a task'}, whose later calls would wait for it.`;
        this.#propose(partner, note);
      }
    }
    const topLevelMs = timeLeft(root, root.id, new Set(), new Set(this.#called.map(({ id }) => id)));
    return {
      runMs: root.ms,
      topLevelMs: this.#proposals.length === 0 && topLevelMs > root.ms / 2 ? topLevelMs : undefined,
      proposals: this.#proposals,
      blocked: this.#blocked(),
    };
  }

  #estimate(id: number): Estimate {
    return estimate(this.profile, id, this.#tasks);
  }

  readonly #tagsOf = memoised((subject: ProfiledFunction) =>
    inferTags(subject, this.profile.functions[subject.id], this.analysis),
  );

  readonly #verdictOf = memoised((subject: ProfiledFunction) =>
    tryAsTask(subject, this.#tagsOf(subject), this.sources, this.analysis.annotations),
  );

  /** A function that calls a task would take that task's calls off the workers. */
  #isFree({ id }: ProfiledFunction, tasks: ReadonlySet<number> = this.#tasks): boolean {
    const { ms } = timeOutside(this.profile.root, id, tasks);
    return !tasks.has(id) && ms > 0 && timeLeft(this.profile.root, id, tasks) > ms / 2;
  }

  #best(): ProfiledFunction | undefined {
    const { root } = this.profile;
    const ranked = this.#called
      .map((subject) => ({
        subject,
        gainMs: this.#estimate(subject.id).gainMs * (subject.name ? 1 : ANONYMOUS_DISCOUNT),
      }))
      .filter(({ subject, gainMs }) => gainMs >= LEAST_GAIN * root.ms && this.#isFree(subject))
      .sort((a, b) => b.gainMs - a.gainMs);
    const isFit = ({ subject, gainMs }: (typeof ranked)[number]): boolean =>
      !this.#obstacleOf(subject) && this.#isWorthwhile(subject, gainMs);
    const best = ranked.find(isFit);
    if (!best) return undefined;

    // A kernel may outweigh each of its callers, and yet not all of them together.
    const taken = new Set(this.#tasks);
    const callers = ranked.filter((other) => {
      const { id } = other.subject;
      const callsBest =
        timeLeft(root, id, taken, new Set([best.subject.id])) < timeOutside(root, id, taken).ms;
      return callsBest && this.#isFree(other.subject, taken) && isFit(other) && taken.add(id);
    });
    const together = callers.reduce((sum, { gainMs }) => sum + gainMs, 0);
    return (together > best.gainMs ? callers[0] : best).subject;
  }

  /** Calls that no loop makes may be too far apart to overlap, so they must promise more. */
  #isWorthwhile(subject: ProfiledFunction, gainMs: number): boolean {
    return gainMs >= HOT * this.profile.root.ms || this.#verdictOf(subject).repeats;
  }

  /** The scout cannot pass a call that works on the tasks' arrays or files unless it is a task too. */
  #partnersOf(task: ProfiledFunction): ProfiledFunction[] {
    const { callees, symbols } = this.analysis;
    const neighbours = new Set(
      this.#verdictOf(task).loops.flatMap((loop) => findOwn(loop, isInvocation).flatMap(callees.of)),
    );
    const usesFiles = ({ id }: ProfiledFunction): boolean => this.profile.functions[id].files.length > 0;
    const arraysOf = ({ inputs, probed }: ProfiledFunction) =>
      probed.inputs.filter(
        (_, i) => inputs[i] !== THIS && isView(symbols.checker.getTypeOfSymbol(inputs[i])),
      );
    const sharesData = (other: ProfiledFunction): boolean =>
      (usesFiles(task) && usesFiles(other)) ||
      [task, other].every((subject) => arraysOf(subject).some(({ isChanged }) => isChanged));
    const mostCalls = PARTNER_CALLS * estimate(this.profile, task.id, new Set()).calls;
    return this.#called.filter((other) => {
      if (!neighbours.has(other.node) || !this.#isFree(other) || !sharesData(other)) return false;
      const { calls } = this.#estimate(other.id);
      const isFit = calls > 1 && calls <= mostCalls && outerChanges(other, this.analysis).length === 0;
      return isFit && !this.#refusalOf(other);
    });
  }

  #propose(subject: ProfiledFunction, ...notes: string[]): void {
    for (const name of onlyWritten(subject, this.analysis)) {
      notes.push(`If every call fills all of ${name}, @out ${name} saves a copy.`);
    }
    if (this.analysis.effects.summaryOf(subject.node).reachesOut) {
      notes.push(
        'It starts a program, which may then run early or twice. Only its effects on files are undone.',
      );
    }
    const { speculated } = this.#verdictOf(subject);
    this.#proposals.push({
      subject,
      estimate: this.#estimate(subject.id),
      tags: this.#tagsOf(subject),
      speculated,
      notes,
    });
    this.#tasks.add(subject.id);
  }

  /** A function that spends its time in other hot ones is explained only if it is called many times. */
  #blocked(): Blocked[] {
    const { root } = this.profile;
    const isHot = (ms: number): boolean => ms >= HOT * root.ms;
    const hot = this.#called.filter(
      ({ id }) => !this.#tasks.has(id) && isHot(timeLeft(root, id, this.#tasks)),
    );
    const repeated = hot.filter(({ id }) => this.#estimate(id).calls > 1);
    const inner = new Set([...this.#tasks, ...hot.map(({ id }) => id)]);
    return hot
      .filter((subject) => {
        const { id } = subject;
        if (!repeated.includes(subject)) return isHot(timeLeft(root, id, this.#tasks, inner));
        // What is inside a function that is already explained matters only if it could be a task itself.
        const others = repeated.filter((other) => other !== subject).map((other) => other.id);
        return (
          !this.#tooSmall(subject) ||
          isHot(timeLeft(root, id, new Set([...this.#tasks, ...others]), this.#tasks))
        );
      })
      .map((subject) => ({
        subject,
        estimate: this.#estimate(subject.id),
        obstacle: this.#obstacleOf(subject) ?? this.#littleGain(subject),
      }))
      .sort((a, b) => b.estimate.ms - a.estimate.ms);
  }

  #obstacleOf(subject: ProfiledFunction): Obstacle | undefined {
    if (canBeTask(subject.node) && this.#estimate(subject.id).calls < 2) {
      return {
        place: subject.place,
        reason: 'it is called only once, not counting calls from itself',
        fix: 'Move the body of its main loop into a function, so that there are calls to run side by side.',
      };
    }
    return this.#tooSmall(subject) ?? this.#refusalOf(subject) ?? this.#waitOf(subject);
  }

  #tooSmall({ id, place }: ProfiledFunction): Obstacle | undefined {
    const { calls, ms, tripMs, size } = this.#estimate(id);
    if (ms >= LEAST_WORK * calls * tripMs) return undefined;
    const isBulky = size.bytes > 1e6 || size.items > 1e3;
    return isBulky
      ? {
          place,
          reason: 'sending its arguments and result would take about as long as the call, or longer',
          fix: 'Pass only the part that a call needs, as a typed array if it is numbers.',
        }
      : {
          place,
          reason: 'a call is too short to pay for the trip to a worker',
          fix: 'Write a function that does a batch of these calls, a millisecond of work or more.',
        };
  }

  #refusalOf(subject: ProfiledFunction): Obstacle | undefined {
    const { id, node, place } = subject;
    if (!canBeTask(node) || !anchorOf(node)) {
      return {
        place,
        reason: `${canBeTask(node) ? 'a function in this position' : describeKind(node).toLowerCase()} cannot be a task`,
        fix: 'Move its work into a plain function, and call that.',
      };
    }
    const { reachesOut } = this.analysis.effects.summaryOf(node);
    if (reachesOut && reachesOut.what !== 'starts a program') {
      return {
        place: placeOf(reachesOut.node),
        reason: `it ${reachesOut.what}, which is neither ordered nor undone`,
        fix: 'Add @task yourself if a call may safely be made early, twice or in vain.',
      };
    }
    const { stuck } = this.profile.functions[id];
    return (
      this.#verdictOf(subject).refusal ??
      (stuck && !(stuck.what === 'a function' && this.#takesPortable(subject, stuck.name))
        ? {
            place,
            reason: `${stuck.name} held ${stuck.what}, which cannot go to a worker`,
            fix: 'Pass plain data, or a function that changes no outer variable.',
          }
        : undefined)
    );
  }

  /** Whether the input of this name has a type that some function which can travel fits. */
  #takesPortable({ node }: ProfiledFunction, name: string): boolean {
    const { symbols, functionValues } = this.analysis;
    const found = symbols.checker.resolveName(name, node.body ?? node, ts.SymbolFlags.Value, true);
    const symbol = found && symbols.resolve(found);
    return symbol !== undefined && functionValues.heldBy(symbol).length > 0;
  }

  /** `check` does not see a chain that runs through several loops or through aliases. */
  #waitOf(subject: ProfiledFunction): Obstacle | undefined {
    const { id, place } = subject;
    const shared = outerChanges(subject, this.analysis).find(this.analysis.symbols.isTopLevel)?.name;
    const fix =
      'Give each call its own part, or return what it adds and let the main program combine the results.';
    if (shared) {
      const cache = `If it is only a cache, write @task and @local ${shared}.`;
      return { place, reason: `every call reads and changes ${shared}`, fix: `${fix} ${cache}` };
    }
    const link = this.#estimate(id).width < LEAST_WIDTH ? this.profile.functions[id].link : undefined;
    const chain = link
      ? { place, reason: `each call needs ${link} as the call before left it`, fix }
      : undefined;
    return this.#verdictOf(subject).wait ?? chain;
  }

  #littleGain({ place }: ProfiledFunction): Obstacle {
    return {
      place,
      reason:
        'it would gain little, since its calls are few, or most of its time is in one call or in other tasks',
      fix: 'Split the work into more calls of a like size.',
    };
  }
}
