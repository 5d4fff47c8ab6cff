// All the reasons for which calls do not overlap, in the words of `check`, `--report`, `--explain` and the page.

export interface CatalogueEntry {
  /** A `%` stands for the detail. */
  readonly says: string;
  /** It must keep the result of any program. test/advice applies those that a small program can meet. */
  readonly fix: string;
  /** A tag that helps too, but changes the result unless its condition holds. */
  readonly promise?: string;
  /** No worker would have made the call faster, so `--report` leaves it out. */
  readonly isHarmless?: boolean;
}

export const FIXES = {
  move: 'Move that part of the task into the main program.',
  moveState:
    'Move the use of the package that changes it into the main program, before or after the loop of calls.',
  setUp: 'Set the package up once at the top level, from constants alone, and pass what varies to the task.',
  ownLoop:
    'Do that in a loop of its own, before or after the loop of calls, and leave only the computing to the task.',
  plainInput:
    'Pass the task only the plain data that it needs, and let the main program store what it returns.',
  plainResult: 'Return plain data.',
  arguments: 'Compute the arguments of all the calls before the loop, and keep them in an array.',
  container: 'Change the container before the loop of calls, or pass what changes as an argument.',
  batch: 'Let each call do a batch of the work, 1 ms or more.',
  nameFile: 'Name the file with @in on this task, and with @out on any task that writes it.',
  less: 'Give each call only its part of the data.',
  statedCost: 'Give the program more work, or state with @cost how many seconds a call takes.',
  ownPart:
    'Give each call its own part, or return what it adds and let the main program combine the results.',
  withinRound: 'Split the work of one round into several calls that do not need each other.',
  oneLoop: 'Make several calls from one loop, with arguments that need no earlier result.',
  noAwait: 'Move what it computes into a task that does not await, and call that from a loop.',
  none: 'Nothing needs to change.',
} as const;

const VERIFY = 'Confirm that with superscalar verify.';
const LOCAL = `If the package keeps only a cache or working data there, name its import in @local. ${VERIFY}`;
const UNORDERED =
  'If that may happen in any order, and also for calls that the program never reaches, add @unordered.';

/** Why a call runs on the main thread, or in vain. Each completes "The task ...". */
export const OF_CALLS = {
  // The scout has not predicted it.
  alone: { says: 'has no other call to run beside', fix: FIXES.oneLoop, isHarmless: true },
  small: { says: 'is too small to gain from a worker%', fix: FIXES.batch, isHarmless: true },
  smallLinks: {
    says: 'needs what the call before has made, so a worker would only add a trip',
    fix: FIXES.withinRound,
    isHarmless: true,
  },
  outrun: {
    says: 'has arguments that take longer to work out than the call does',
    fix: 'Compute the arguments inside the task.',
  },
  unseen: {
    says: 'is called after code that cannot run ahead, so it cannot be foreseen',
    fix: FIXES.arguments,
  },
  unforeseen: { says: 'was given inputs that could not be foreseen%', fix: FIXES.arguments },
  passedOver: {
    says: '%is called only if an earlier result says so',
    fix: 'Move the test into the task, or collect the results first and test them in a second loop.',
    isHarmless: true,
  },
  split: {
    says: 'was split, so that its own calls could run on the workers',
    fix: 'Move the work of its own body into the tasks that it calls.',
    isHarmless: true,
  },
  frameFailed: {
    says: 'is small, and its batch was late or did more than return values',
    fix: FIXES.batch,
    isHarmless: true,
  },

  // The scout has predicted it, and the program has not made it.
  notReached: { says: 'was started early, and the program took another way', fix: FIXES.none },
  dropped: { says: 'was started early, and dropped when a call of %', fix: FIXES.none },

  // Its values cannot travel.
  input: { says: 'is given %', fix: FIXES.plainInput },
  result: { says: 'gives back %', fix: FIXES.plainResult },
  promise: { says: 'gives back a promise, but is not async', fix: 'Declare the task async.' },
  noMemory: { says: 'needs more shared memory than is free', fix: FIXES.less },
  needsWhole: {
    says: 'does more with a large container than look up a few entries, so later calls get a copy',
    fix: FIXES.less,
    isHarmless: true,
  },
  staleEntries: { says: 'looked up entries of a large container that had changed', fix: FIXES.container },
  outdatedTable: {
    says: 'is given a large container that had changed, so later calls get it anew',
    fix: FIXES.container,
  },
  copyPutOff: {
    says: 'needs data that would take longer to copy than the calls have run so far',
    fix: FIXES.less,
  },
  tooShort: {
    says: 'came before there was enough work in sight to pay for starting the workers',
    fix: FIXES.statedCost,
    isHarmless: true,
  },
  ownShare: {
    says: 'ran beside the workers, since the main thread takes its share',
    fix: FIXES.none,
    isHarmless: true,
  },
  needsStore: {
    says: 'updates something that it also reads, that is no plain data, or too often to log, so later calls wait for each other',
    fix: FIXES.ownPart,
  },
  staleElements: { says: 'read elements that an earlier call had changed', fix: FIXES.withinRound },
  needsOperands: {
    says: 'adds integers to a total that is none, so later calls log each',
    fix: FIXES.none,
    isHarmless: true,
  },
  needsOldContents: { says: 'may need the old contents of its @out array', fix: FIXES.ownPart },

  // It does what only the main thread can. The guard that has noticed gives the words.
  needsMain: { says: '%', fix: FIXES.move },
  needsTurn: { says: '%', fix: FIXES.ownLoop, promise: UNORDERED },
  cannotReplay: {
    says: '%, which would be repeated if the call had to run again, and so waits for its turn',
    fix: FIXES.ownLoop,
    promise: 'If it may be repeated, add @retries.',
  },
  needsNamedFile: { says: '%', fix: FIXES.nameFile },
  tooMuchHeld: { says: '%', fix: FIXES.less },
  keepsNeedingTurn: {
    says: 'has had an outside effect in each of its latest calls',
    fix: FIXES.ownLoop,
    promise: UNORDERED,
  },
  tooEarly: {
    says: 'read a file too early, perhaps one that no tag names',
    fix: FIXES.nameFile,
  },
  otherConsole: { says: 'prints through a console that the program has changed', fix: FIXES.move },
  subscribed: { says: 'may publish to a diagnostics channel that has subscribers', fix: FIXES.move },
  cannotWrite: { says: '% that takes no more', fix: FIXES.none },

  // The source shows that it cannot be copied to a worker.
  lastMatch: {
    says: 'is part of a program that reads %, of which each thread has its own',
    fix: 'Keep the result of exec or match, and read its groups.',
  },
  innerClass: {
    says: 'uses super or a private name outside a plain top-level class',
    fix: 'Declare the class at the top level of its module, without decorators.',
  },
  unnamed: {
    says: 'handles a function without a name as a value, so the properties of that cannot be checked',
    fix: 'Give the default export a name.',
  },
  hidden: {
    says: 'needs the outer variable %, which another of that name hides',
    fix: 'Rename one of them.',
  },
  uncalled: {
    says: 'is called by no statement that can be seen, so any call runs in place',
    fix: 'Call it by its name, from a function or from the top level of a module.',
  },

  // Its packages are not in the same state on both threads.
  changesState: {
    says: 'changes the state of a package or a built-in',
    fix: FIXES.moveState,
    promise: LOCAL,
  },
  otherState: {
    says: 'uses a package or a built-in whose state differs from that on its worker',
    fix: FIXES.setUp,
  },
  otherLocal: {
    says: 'has a @local variable that the main program has set up otherwise than its worker has',
    fix: FIXES.setUp,
  },
  unrepeatable: { says: 'may depend on a setting that a worker cannot repeat', fix: FIXES.setUp },
  unconfirmed: {
    says: 'may have outside effects, and its packages have not been compared yet',
    fix: FIXES.none,
  },
  keepsDiffering: { says: 'uses packages that take longer to compare than its calls save', fix: FIXES.batch },
  incomparable: { says: 'uses a package that %', fix: FIXES.move },

  // It is async.
  otherCodeRuns: { says: '%', fix: FIXES.noAwait },
  inputsChanged: { says: 'had its inputs changed while it was awaiting', fix: FIXES.noAwait },
  behindAsync: {
    says: 'was not foreseen, and is called while async calls that were are still under way',
    fix: FIXES.noAwait,
  },
  mostlyWaits: { says: 'mostly waits, while every worker is held by such a call', fix: FIXES.none },

  // It has no worker.
  stopped: { says: 'was stopped', fix: FIXES.none },
  lostWorker: { says: 'lost its worker%', fix: FIXES.less },
  lostResults: { says: 'left its results on a worker that was lost', fix: FIXES.none },
  noWorker: { says: '%', fix: 'Raise the limit, or start more workers.' },
  noneWanted: { says: 'is part of a run without workers', fix: FIXES.none, isHarmless: true },
  /** The program ends, with a message of its own. */
  noHost: { says: 'has no host to run on: %', fix: FIXES.none, isHarmless: true },
} as const satisfies Record<string, CatalogueEntry>;

/** Why calls wait for each other or for the main program. Each is a sentence. */
export const OF_WAITS = {
  barrier: {
    says: 'a @barrier holds back the calls after it',
    fix: 'Remove the barrier, or move it out of the loop, if the calls do not need it.',
  },
  limit: { says: '@limit holds back the calls of %', fix: 'Raise the limit, if what it guards allows.' },
  exit: {
    says: 'whether the loop goes on depends on a result',
    fix: 'Put // @speculate before the loop, so that later rounds may start early.',
  },
  search: {
    says: 'the calls are left to %, which decides when they are made',
    fix: 'Put // @speculate before the statement, so that later rounds may start early.',
  },
  /** Where `@speculate` would not help, or would let outside effects happen that otherwise do not. */
  decision: { says: 'the program needs a result of % to know which calls come next', fix: FIXES.withinRound },
  unfollowed: {
    says: 'the calls are left to %, which decides when they are made',
    fix: 'Call the task from a loop, or from map or forEach.',
  },
  reachesOut: { says: 'the main program %, which later tasks may depend on', fix: FIXES.ownLoop },
  setting: { says: 'the main program may change a setting of a package or a global', fix: FIXES.setUp },
  timed: {
    says: 'the main program times the calls, so they may not start before it reads the clock',
    fix: 'Time the whole loop, or read the clock inside the task.',
  },
  random: { says: 'an argument is random, so it cannot be known ahead', fix: FIXES.arguments },
  carried: { says: 'each call needs %, which the round before has made', fix: FIXES.withinRound },
  shared: { says: 'every call reads and changes %', fix: FIXES.ownPart },
  lone: { says: 'no other call can be seen that it could run beside', fix: FIXES.oneLoop },

  // Only a run shows these.
  chain: { says: 'each call of % from the one before', fix: FIXES.ownPart },
  producer: { says: '%, and nothing else is ready', fix: FIXES.withinRound },
  inTurn: { says: 'the calls ran on workers, but one after the other', fix: FIXES.withinRound },
  brief: { says: 'the calls are over about as soon as the workers have started', fix: FIXES.none },
  late: { says: 'this call of % cannot be foreseen before the earlier calls are over', fix: FIXES.oneLoop },
  uneven: { says: '%', fix: 'Split the long calls, or make them first.' },
  few: { says: 'there are too few calls left to run beside %', fix: FIXES.withinRound },
  ownTime: {
    says: 'the main program spends its own time %',
    fix: 'Move what it computes into tasks. If it only waits, that time cannot be shared out.',
  },
  slowScout: {
    says: 'the main program waits while the next calls are worked out',
    fix: 'Compute the arguments inside the task.',
  },
  takeOver: {
    says: 'the main program checks and takes over the data, files and output of %',
    fix: FIXES.less,
  },
  handOver: { says: 'calls of % are ready, but slow to reach the workers', fix: FIXES.less },
  oneWorker: { says: 'there is only one worker', fix: 'Raise the limit, or start more workers.' },
} as const satisfies Record<string, CatalogueEntry>;
