// What the page and the server say to each other. All of it travels as JSON.
import type { Problem } from '../../../compiler/frontends/types.js';
import type { HostsEvents, HostsRoutes } from './hosts-protocol.js';
import type { ResultsRoutes } from './results-protocol.js';
import type { LaunchEvents, RunRoutes } from './run-protocol.js';
import type { StudyRoutes, ToolRoutes } from './study-protocol.js';

export interface OpenedFile {
  readonly name: string;
  /** The real path of its folder, to be shown. Paths in requests start from it. */
  readonly folder: string;
  readonly language: 'gel' | 'gricol';
  /** The page's text has no byte order mark, and its lines end in \n. */
  readonly text: string;
}

export interface CheckedProblem extends Problem {
  readonly severity: 'error' | 'warning';
}

export interface FolderEntry {
  /** From the workflow's folder, with forward slashes. */
  readonly path: string;
  readonly kind: 'file' | 'program' | 'folder';
  readonly bytes: number;
}

export interface DocumentRoutes {
  'document.open': (input: object) => OpenedFile;
  /** Saves `text` if the file still holds `base`. Gives what the file holds afterwards. */
  'document.sync': (input: { base: string; text: string }) => { text: string; exists: boolean };
  'document.check': (input: { text: string }) => CheckedProblem[];
  /** The workflow's folder and those below it, nearest first, without hidden files and results. */
  'files.list': (input: object) => FolderEntry[];
  /** The start of a file, as text. */
  'files.read': (input: { path: string }) => { text: string; bytes: number; isWhole: boolean };
}

/** Each is a function from the request to the answer. */
export type EditorRoutes = DocumentRoutes &
  RunRoutes &
  ResultsRoutes &
  HostsRoutes &
  StudyRoutes &
  ToolRoutes;

export interface DocumentEvents {
  'document.changed': object;
}

/** What the server tells every open page. */
export type EditorEvents = DocumentEvents & LaunchEvents & HostsEvents;

export type RouteInput<Name extends keyof EditorRoutes> = Parameters<EditorRoutes[Name]>[0];
export type RouteOutput<Name extends keyof EditorRoutes> = ReturnType<EditorRoutes[Name]>;
