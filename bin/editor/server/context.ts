import type { EditorEvents, OpenedFile } from '../model/protocol.js';
import type { ConfinedFolder } from './folder.js';

/** What a group of routes is made from. */
export interface EditorContext {
  /** The workflow's real path. A new one is not there until its first save. */
  readonly file: string;
  readonly language: OpenedFile['language'];
  readonly folder: ConfinedFolder;
  /** Tells every open page. */
  readonly send: <Name extends keyof EditorEvents>(name: Name, data: EditorEvents[Name]) => void;
}

/** A handler may be async. The page shows the message and the fix of a `Failure` that it throws. */
export type RouteHandlers<Routes> = {
  readonly [Name in keyof Routes]: Routes[Name] extends (input: infer Input) => infer Output
    ? (input: Input) => Output | Promise<Output>
    : never;
};
