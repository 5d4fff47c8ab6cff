// The words by which the threads follow each other, grouped by the thread that writes them.
// Epochs are numbered from 1, and a word for a stage holds the number of the latest epoch to reach it.
import { WINDOW } from './slots.js';
import type { WordAllocator } from './words.js';

/** As `awaits`: the thread in the main program's role wants to hear of every call. */
export const ANY_CALL = -2;

/** As `current`: the worker may have taken a call from a queue, and has yet to say which. */
export const CLAIMING = -1;

/** What the main program has learnt from a task's split calls. */
export const enum Unsplittable {
  /** They do not leave their inputs as they found them. */
  KeepsChanges = 1,
  /** Splitting cost more than it gained, so a call must first prove long. */
  Small = 2,
  /** Nearly all the work is in the task's own body. */
  Serial = 4,
}

/** Only the main program writes these. */
export function programWords(from: WordAllocator, tasks: number) {
  return {
    requested: from.word(),
    /** The scout must issue no more calls. */
    drained: from.word(),
    /** Its calls that are left are squashed. */
    cancelled: from.word(),
    /** Calls below this number are no longer needed. */
    retired: from.word(),
    /** The call of whose progress it wants to hear while it sleeps. */
    awaits: from.word(),
    /** The number, plus 1, of the call that it is waiting for the scout to issue. */
    starves: from.word(),
    /** The number, plus 1, of the latest call that it has cancelled for being overdue with stale inputs. */
    inVain: from.word(),
    /** 1 once the process is ending, after which no call may start. */
    exiting: from.word(),
    /** A bit for each task whose large inputs have changed where the scout took them to stay the same. */
    restless: from.word(),
    /** By task: 1 if the scout should wait for a condition that guards a call, rather than pass it over. */
    worthWaitingFor: from.array(tasks),
    /** Counts the long rounds that have ended a back-off. Any frame might hold another. */
    longRounds: from.word(),
    /** By task: the bits of `Unsplittable`. */
    unsplittable: from.array(tasks),
  };
}

/** Only the scout writes these. */
export function scoutWords(from: WordAllocator) {
  return {
    started: from.word(),
    ended: from.word(),
    /** Its slice has met what it cannot know or do. */
    brokeOff: from.word(),
    /** The scout is back, and has nothing more to do for it. */
    closed: from.word(),
    /** The number of the first call of the epoch that has started. */
    firstCall: from.word(),
    /** Calls below this number have been issued. */
    issued: from.word(),
    /** The count of retired calls of which it wants to hear while it sleeps. */
    awaits: from.word(),
    /** The latest call of a long run in which each has had to wait for the one before it. */
    chainEnd: from.word(),
    /** How many members the frame has that it will issue next. */
    filling: from.word(),
    /** Counts up while it is in a long loop. */
    loopTicks: from.word(),
    /** 1 while so many versions of files wait to retire that workers should make no more. */
    stagingIsFull: from.word(),
    /** Its calls come from a stack, so the main program may make them in any order. */
    anyOrder: from.word(),
    /** The number, plus 1, of the split call whose inner calls it is issuing, or 0. */
    splitting: from.word(),
    /** By slot: that word as it was when the call was issued, and the call's own number plus 1 once it is split. */
    parents: from.array(WINDOW),
    splits: from.array(WINDOW),
  };
}

/** Once the threads have started, only the dispatcher writes these. */
export function hostWords(from: WordAllocator) {
  return {
    /** How many calls can run at once, and how many are running on other hosts. */
    capacity: from.word(),
    busy: from.word(),
    /** 1 once it has taken leave of them. */
    parted: from.word(),
  };
}

/** Each of these has several writers, and its own rule. */
export function signalWords(from: WordAllocator) {
  return {
    /** A worker sets it when it finishes a call that others wait for. Whoever then wakes the scout clears it. */
    unheard: from.word(),
    /** Each worker adds 1 for as long as it has no call. */
    idleWorkers: from.word(),
    /** Whoever cancels a call adds 1. */
    cancellations: from.word(),
    /** A thread that the run needs sets it as it fails, after it has put the reason in the slot `BREAKDOWN`. */
    broken: from.word(),
    /** The main program sets the milliseconds for which small tasks run in place. The coordinator counts them down. */
    backOff: from.word(),
    /** The main program sets the number, plus 1, of an abandoned call whose turn has come. The scout queues it again, and clears this. */
    turn: from.word(),
    /** The scout sets what has gone wrong with an epoch's tables. The main program clears it once it has heard. */
    tableTrouble: from.word(),
    /** The coordinator sets it for as long as it has the main thread's inspector. */
    probing: from.word(),
    /** The main program sets the number, plus 1, of a call whose worker should show what it has seen. The coordinator clears it. */
    overdue: from.word(),
  };
}

export function futexWords(from: WordAllocator) {
  return {
    main: from.futex(),
    /** The main thread's event loop, while async calls are held. */
    async: from.futex(),
    scout: from.futex(),
    /** Whoever takes calls from the scout's queues. */
    workers: from.futex(),
    /** The local workers, if they get their calls from a dispatcher. */
    handed: from.futex(),
    coordinator: from.futex(),
  };
}

/** A worker writes its own, and the coordinator does so for it once it is dead. */
export function workerWords(from: WordAllocator) {
  return {
    /** Its call's number plus 1, or 0, or `CLAIMING`. */
    current: from.word(),
    /** A ring of the calls that it has finished, and how many those are in all. */
    finished: from.array(WINDOW),
    finishedCount: from.word(),
    threadId: from.word(),
    /** How long it took to load the tasks and their packages. */
    loadMs: from.word(),
    /** Counts up while its async task leaves the thread idle. */
    pulse: from.word(),
    /** The lock of `native-lock.ts`. */
    native: from.word(),
    /** The main program sets these as `current`, for an async call beside which it runs other code, and timers. */
    accompanied: from.word(),
    watched: from.word(),
  };
}
