// Why a call runs on the main thread. The runtime acts on a reason's code, and only people read its text.

interface CatalogueEntry {
  /** Completes "The task ...". A `%` stands for the detail. */
  readonly says: string;
  readonly fix?: string;
  /** No worker would have made the call faster, so `--report` leaves it out. */
  readonly isHarmless?: boolean;
}

const USUAL_FIX = 'Move that part of the task into the main program.';
const LOCAL_FIX = 'Name the import in @local, if no result depends on what earlier calls left in it.';

const CATALOGUE = {
  // The scout has not predicted it.
  alone: { says: 'has nothing to run beside, or is too small to gain', isHarmless: true },
  passedOver: {
    says: '%is called only if an earlier result says so',
    fix: 'Move the test into the task, or collect the results first and test them in a second loop.',
    isHarmless: true,
  },
  unforeseen: {
    says: 'was given inputs that could not be foreseen',
    fix: 'Compute its arguments without the clock, random numbers or the state of a package.',
  },
  split: {
    says: 'was split, so that its own calls could run on the workers',
    fix: 'Move the work of its own body into the tasks that it calls.',
    isHarmless: true,
  },
  frameFailed: { says: 'is small, and its batch was late or did more than return values', isHarmless: true },

  // Its values cannot travel.
  input: { says: 'is given %', fix: 'Pass plain data, and let the task call a top-level function.' },
  result: { says: 'gives back %', fix: 'Return plain data.' },
  noMemory: {
    says: 'needs more shared memory than is free',
    fix: 'Give each call a smaller part of the data.',
  },
  needsWhole: {
    says: 'does more with a large container than look up a few entries, so later calls get a copy',
    isHarmless: true,
  },
  staleEntries: {
    says: 'looked up entries of a large container that had changed',
    fix: 'Change the container before the loop of calls, or pass what changes as an argument.',
  },
  outdatedTable: {
    says: 'is given a large container that had changed, so later calls get it anew',
    fix: 'Change the container before the loop of calls, or pass what changes as an argument.',
  },
  copyPutOff: {
    says: 'needs data that would take longer to copy than the calls have run so far',
    fix: 'Give each call only its part of the data, or state how long a call takes with @cost.',
  },
  lookPutOff: {
    says: 'uses packages that would take longer to compare than its calls are likely to save',
    fix: 'Give each call more work, or state how long a call takes with @cost.',
  },
  needsStore: {
    says: 'updates something that it also reads, that is no plain data, or too often to log, so later calls wait for each other',
    fix: 'Collect the updates in a variable of the task, and store that once.',
  },
  staleElements: {
    says: 'read elements that an earlier call had changed',
    fix: 'Read from one array, and write to another.',
  },
  needsOperands: { says: 'adds integers to a total that is none, so later calls log each', isHarmless: true },
  needsOldContents: { says: 'may need the old contents of its @out array' },

  // It does what only the main thread can. The guard that has noticed gives the words.
  needsMain: { says: '%' },
  needsTurn: { says: '%' },
  tooEarly: {
    says: 'read a file too early, perhaps one that no tag names',
    fix: 'Name the file with @in on this task, and with @out on the task that writes it.',
  },
  otherConsole: { says: 'prints through a console that the program has changed' },
  subscribed: { says: 'may publish to a diagnostics channel that has subscribers' },
  cannotWrite: { says: '% that takes no more' },

  // Its packages are not in the same state on both threads.
  changesState: {
    says: 'changes the state of a package or a built-in (name the import in @local if no result depends on what earlier calls left in it)',
    fix: LOCAL_FIX,
  },
  otherState: {
    says: 'uses a package or a built-in whose state differs from that on its worker',
    fix: LOCAL_FIX,
  },
  otherLocal: {
    says: 'has a @local variable that the main program has set up otherwise than its worker has',
  },
  unconfirmed: { says: 'may have outside effects, and its packages have not been compared yet' },
  keepsDiffering: {
    says: 'uses a package whose state has changed, differed or taken too long to compare in its latest calls',
    fix: LOCAL_FIX,
  },
  incomparable: { says: 'uses a package that %' },

  // It is async.
  otherCodeRuns: {
    says: '%',
    fix: 'Await each call at once, or move what it computes into a task that does not await.',
  },
  inputsChanged: {
    says: 'had its inputs changed while it was awaiting',
    fix: 'Pass it a copy of what the program changes afterwards.',
  },
  mostlyWaits: {
    says: 'mostly waits, while every worker is held by such a call',
    fix: 'Nothing is lost if it only waits. Move what it computes into a task of its own.',
  },

  // It has no worker.
  stopped: { says: 'was stopped' },
  lostWorker: {
    says: 'lost its worker%',
    fix: 'Give the call less to hold in memory, or raise the limit with --max-old-space-size.',
  },
  lostResults: { says: 'left its results on a worker that was lost' },
  noWorker: { says: '%' },
  /** The program ends, with a message of its own. */
  noHost: { says: 'has no host to run on: %', isHarmless: true },
} satisfies Record<string, CatalogueEntry>;

export type ReasonCode = keyof typeof CATALOGUE;

export interface Reason {
  readonly code: ReasonCode;
  /** Completes "The task ...". */
  readonly text: string;
}

export function because(code: ReasonCode, detail = ''): Reason {
  return { code, text: CATALOGUE[code].says.replace('%', () => detail) };
}

/** Bare words are those of a guard. */
export function toReason(reason: Reason | string): Reason {
  return typeof reason === 'string' ? because('needsMain', reason) : reason;
}

export function isReason(value: object | undefined): value is Reason {
  return value !== undefined && Object.hasOwn(value, 'code');
}

export function isReasonCode(code: string): code is ReasonCode {
  return Object.hasOwn(CATALOGUE, code);
}

export function isHarmless({ code }: Reason): boolean {
  return 'isHarmless' in CATALOGUE[code];
}

export function isAboutState({ code }: Reason): boolean {
  return (
    code === 'lookPutOff' ||
    code === 'changesState' ||
    code === 'otherState' ||
    code === 'otherLocal' ||
    code === 'unconfirmed'
  );
}

/** Whether the scout must start again from the program's present state. */
export function isMisprediction(code: ReasonCode | undefined): boolean {
  const isAboutStores = code === 'needsStore' || code === 'staleElements' || code === 'needsOperands';
  return isAboutStores || code === 'unforeseen' || code === 'needsWhole' || code === 'outdatedTable';
}

export function fixFor(code: ReasonCode): string {
  return (CATALOGUE[code] as CatalogueEntry).fix ?? USUAL_FIX;
}

/** As the outcome of an abandoned call. */
export function encodeReason(reason: Reason | string): Buffer {
  const { code, text } = toReason(reason);
  return Buffer.from(`${code} ${text}`);
}

export function decodeReason(bytes: Uint8Array): Reason {
  const [, code, text] = /^(\w+) (.*)$/s.exec(Buffer.from(bytes).toString()) ?? [
    '',
    'stopped',
    'was stopped',
  ];
  return { code: code as ReasonCode, text };
}
