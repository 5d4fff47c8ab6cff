// Designing a sweep, and the components that both languages can use.
import type { RunCount } from '../../../compiler/frontends/gricol/run-counts.js';
import type { Component } from '../../../runtime/workflows/component.js';
import type { ColumnType, TableSource } from '../../../runtime/workflows/tables/table.js';

export interface FoundComponent {
  /** From the workflow's folder. */
  readonly file: string;
  readonly component: Component;
}

/** The first rows of a table or a sweep, with each value as a program would be given it. */
export interface RowsPreview {
  readonly names: readonly string[];
  readonly rows: readonly (readonly string[])[];
  readonly count: number;
}

export interface TablePreview extends RowsPreview {
  readonly types: readonly ColumnType[];
  /** The different values of each column, unless one has very many. */
  readonly levels: readonly (readonly string[])[] | undefined;
  /** Cells that look like slips. */
  readonly doubts: readonly { readonly message: string; readonly fix: string }[];
}

export interface SolverPreview {
  readonly runs: RunCount | undefined;
  /** Among them those that only its table or its components name. */
  readonly parameters: readonly string[];
  readonly results: readonly string[];
}

/** The contents are in base64, and undefined where there is no file. */
export interface FileChange {
  readonly path: string;
  readonly data?: string | undefined;
  readonly replaces?: string | undefined;
}

export interface StudyRoutes {
  /** By the names of the solver blocks. It is empty if a mistake keeps the sweeps from being known. */
  'study.preview': (input: { text: string }) => Record<string, SolverPreview>;
  /** What one point gives, if that needs no value of an earlier block. */
  'study.sweep': (input: { text: string; block: string }) => RowsPreview | null;
  /** The files of a recent run of the block, or of its trial. `output` is the study's key of that name. */
  'study.sample': (input: { output: string; block: string }) => { folder: string; files: string[] } | null;
  /** With `data`, in base64, the file itself is not read. */
  'table.preview': (input: { table: TableSource; data?: string | undefined }) => TablePreview;
  /** A file that is there is changed only if it still holds `replaces`. */
  'files.write': (input: FileChange) => object;
}

export interface ToolRoutes {
  /** Those in and below the workflow's folder, and those that it has `named`. */
  'components.list': (input: { named: string[] }) => FoundComponent[];
  /** Checks the text, and never replaces a file. */
  'components.create': (input: { file: string; text: string }) => object;
  /** The ACD file of a program of the installed EMBOSS, if it is one. */
  'components.acd': (input: { program: string }) => string | null;
}
