import type { Functions } from './functions.js';
import type { PackageValues } from './packages.js';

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
  /** Set for a class that has `#private` members of its own. */
  readonly privates?: PrivateFields;
}

/** What one thread knows of the program's classes. Ids agree between threads. */
export interface Realm {
  readonly functions?: Functions;
  readonly packageValues?: PackageValues;
  /** The large containers whose entries lie in blocks, and are no part of any graph. */
  tables?: { has(object: object): boolean } | undefined;
  /** Throws `CannotTravel` if an outcome must not hold these new objects. */
  checkNew?(objects: readonly object[]): void;
  classOf(prototype: object): ProgramClass | undefined;
  allClasses?(): Iterable<ProgramClass>;
  classById(id: number): ProgramClass | undefined;
  /** For a class with `#private` members in its chain: an instance with those slots and no properties. */
  blank(programClass: ProgramClass): object | undefined;
}
