// The results of a study. The server keeps the runs, and the page is sent only what it shows.

export type RecordedStatus = 'finished' | 'failed' | 'superseded';

export interface ResultColumn {
  readonly name: string;
  readonly kind: 'parameter' | 'result' | 'own';
  readonly isNumeric: boolean;
  /** All that it has, if they are few. */
  readonly values: readonly string[] | undefined;
  /** Columns that vary together, as those of one table may, have the same. */
  readonly factor: number;
  /** The length of its longest text. */
  readonly width: number;
}

export interface BlockResults extends Readonly<Record<RecordedStatus, number>> {
  readonly name: string;
  readonly columns: readonly ResultColumn[];
  /** The study may have had other parameters and results then. */
  readonly supersededColumns: readonly ResultColumn[];
}

export function columnsFor(block: BlockResults, status: RecordedStatus | undefined): readonly ResultColumn[] {
  return status === 'superseded' ? block.supersededColumns : block.columns;
}

export interface ResultsOverview {
  readonly folder: string;
  /** It changes when the runs do. */
  readonly version: string;
  readonly blocks: readonly BlockResults[];
  /** Each with the block that ends its rounds. */
  readonly cycles: readonly { readonly name: string; readonly block: string }[];
  /** What has changed since the study last ran. */
  readonly change: string | undefined;
}

export interface ResultsSelection {
  readonly block: string;
  /** Without one, those that are not superseded. */
  readonly status?: RecordedStatus | undefined;
  /** A test such as `energy < 0`, or words that a row must hold. */
  readonly filter?: string | undefined;
  /** The values that some columns must have. */
  readonly values?: Readonly<Record<string, string>> | undefined;
  readonly order?: { readonly column: string; readonly isDescending: boolean } | undefined;
}

export interface ResultRow {
  readonly id: string;
  readonly status: RecordedStatus;
  /** By column, as they were written. */
  readonly cells: Readonly<Record<string, string>>;
}

export interface PlottedRun {
  readonly id: string;
  readonly x: number | string;
  readonly y: number | string;
  readonly colour?: number | string | undefined;
  /** Runs with the same other parameters lie on one line. */
  readonly line: number;
}

export interface ResultsPlot {
  readonly points: readonly PlottedRun[];
  /** Of many runs, those that would hide each other are drawn once. */
  readonly count: number;
}

export interface CycleConvergence {
  readonly counter: string;
  readonly measure: string;
  /** What else can be shown. */
  readonly measures: readonly string[];
  /** The limit that `until` sets for the measure. */
  readonly target: number | undefined;
  readonly until: string | undefined;
  /** `best` says that `rounds` have the runs that went on, and `mean` that they have averages. */
  readonly summary: 'best' | 'mean';
  /** A series is a point that has entered the cycle. */
  readonly rounds: readonly {
    readonly id: string;
    readonly series: string;
    readonly round: number;
    readonly value: number;
  }[];
  readonly runs: readonly PlottedRun[];
  readonly seriesCount: number;
}

export interface RelatedRun {
  readonly id: string;
  readonly block: string;
  readonly status: RecordedStatus;
  readonly parameters: Readonly<Record<string, string>>;
}

/** The first few runs of one block. */
export interface RelatedRuns {
  readonly block: string;
  readonly count: number;
  readonly runs: readonly RelatedRun[];
}

export interface RunProvenance extends RelatedRun {
  readonly results: Readonly<Record<string, string>>;
  readonly error: string | undefined;
  readonly command: string | undefined;
  readonly host: string;
  readonly started: string;
  readonly seconds: number | undefined;
  readonly folder: string;
  readonly inputs: readonly string[];
  /** The start of the study that made it, unless a program recorded it. */
  readonly execution:
    { readonly study: string; readonly given: readonly string[]; readonly isSameText: boolean } | undefined;
  /** All that led to it, the farthest first, and those that it led straight to. */
  readonly ancestors: readonly RelatedRuns[];
  readonly children: readonly RelatedRuns[];
}

export interface ResultsRoutes {
  /** The other routes answer from the runs as this has last read them. */
  'results.overview': (input: object) => ResultsOverview;
  'results.rows': (input: ResultsSelection & { offset: number; limit: number }) => {
    rows: ResultRow[];
    offset: number;
    count: number;
  };
  'results.export': (input: ResultsSelection & { format: 'csv' | 'json' }) => string;
  'results.plot': (
    input: ResultsSelection & {
      x: string;
      y: string;
      colour?: string | undefined;
      isLog?: readonly [x: boolean, y: boolean];
    },
  ) => ResultsPlot;
  'results.convergence': (input: { cycle: string; measure?: string | undefined }) => CycleConvergence;
  'results.run': (input: { id: string }) => RunProvenance;
}
