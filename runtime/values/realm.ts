import type { Functions } from './functions.js';

/** The `#private` fields that one class declares, reached by code that the compiler puts inside it. */
export interface PrivateFields {
  /** With their `#`, in the order of `read` and `write`. */
  readonly names: readonly string[];
  read(instance: object): unknown[];
  write(instance: object, values: unknown[]): void;
}

export interface ProgramClass {
  readonly id: number;
  readonly prototype: object;
  /** Its own getters and conversions change nothing, and it has no setters. */
  readonly isPassive?: boolean;
  /** Set for a class that has `#private` members of its own. */
  readonly privates?: PrivateFields;
}

/** What one thread knows of the program's classes. Ids agree between threads. */
export interface Realm {
  readonly functions?: Functions;
  classOf(prototype: object): ProgramClass | undefined;
  classById(id: number): ProgramClass | undefined;
  /** For a class with `#private` members in its chain: an instance with those slots and no properties. */
  blank(programClass: ProgramClass): object | undefined;
}
