export type Constructor = abstract new (...parameters: never[]) => object;

/** The `#private` fields that one class declares, reached by code that the compiler puts inside it. */
export interface PrivateFields {
  read(instance: object): unknown[];
  write(instance: object, values: unknown[]): void;
}

export interface ProgramClass {
  readonly id: number;
  readonly prototype: object;
  /** Set for a class that has `#private` members of its own. */
  readonly privates?: PrivateFields;
}

/** A function of the program that another thread can make again from its id and what it captured. */
export interface ProgramFunction {
  readonly id: number;
  readonly captured: () => unknown[];
}

/** What one thread knows of the program's classes and functions. Ids agree between threads. */
export interface Realm {
  classOf(prototype: object): ProgramClass | undefined;
  classById(id: number): ProgramClass | undefined;
  /** An instance with its `#private` slots but no state, made without running user code. */
  blank(programClass: ProgramClass): object | undefined;
  functionOf(value: object): ProgramFunction | undefined;
  /** `capture` is called later, once the captured values (which may hold the function) are decoded. */
  makeFunction(id: number): { value: object; capture(values: unknown[]): void } | undefined;
}
