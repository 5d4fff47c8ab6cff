// One side of the task module: the declarations that its thread reaches, from all modules, in one scope.
import type { Portable } from '../../analysis/function-values.js';
import type { ts } from '../../typescript.js';
import type { PlannedCode, SourceCopy, FunctionCopy, ImportedValue, Name } from '../code.js';
import type { Slice, Stub } from '../slices/types.js';

/** A value through which code reaches packages. */
export interface RootPlan {
  readonly id: number;
  /** TypeScript gives a CommonJS file a namespace of its own making. */
  readonly isMadeUp: boolean;
}

/** A function, a constant or an import. */
export interface Definition {
  readonly kind: 'definition';
  readonly symbol: ts.Symbol;
  readonly value: PlannedCode;
  readonly isFunction: boolean;
  readonly root: RootPlan | undefined;
  /** Set if the scout registers it. */
  readonly portable: Portable | undefined;
  /** For a class that is written as a function, its number. */
  readonly constructs?: number | undefined;
}

/** What a class tells the runtime, on every thread, so that its instances can travel. */
export interface ClassRegistration {
  readonly id: number;
  readonly isBlankable: boolean;
  /** Absent if it has no private member of any kind. */
  readonly privateFields: readonly string[] | undefined;
}

export interface MethodPlan {
  readonly kind: 'method';
  /** On a worker, the number under which a task says that it was seen to reach the method. */
  readonly id: number | undefined;
  readonly head: SourceCopy;
  /** A copy starts after the opening brace. */
  readonly body: SourceCopy | Slice | Stub;
}

export interface Construction {
  readonly fields: readonly { name: SourceCopy; value: SourceCopy | undefined; doesWork: boolean }[];
  readonly method: MethodPlan | undefined;
}

export type MemberPlan =
  | MethodPlan
  | { readonly kind: 'static-constant'; readonly node: ts.PropertyDeclaration; readonly value: SourceCopy }
  /** Its value travels with each call, as that of variable `id`. */
  | { readonly kind: 'static-variable'; readonly node: ts.PropertyDeclaration; readonly id: number }
  | { readonly kind: 'unreached'; readonly node: ts.ClassElement };

export interface ClassPlan {
  readonly kind: 'class';
  readonly symbol: ts.Symbol;
  readonly node: ts.ClassLikeDeclaration;
  readonly base: SourceCopy | undefined;
  readonly registration: ClassRegistration;
  /** Absent if nothing is seen to construct it. */
  readonly construction: Construction | undefined;
  readonly privateFields: readonly ts.PropertyDeclaration[];
  readonly members: readonly MemberPlan[];
}

/** The class in which generated code stands, so that it sees private names and `super`. */
export interface ClassHome {
  readonly symbol: ts.Symbol;
  readonly isStatic: boolean;
}

/** Makes a function again that was sent as a value. One at the top level is only named. */
export interface FactoryPlan {
  readonly portable: Portable;
  /** For a class or a method it names the class. A bound function needs none. */
  readonly value: Name | FunctionCopy | undefined;
}

export interface ImpliedImport {
  readonly value: ImportedValue;
  readonly root: RootPlan;
}

export interface SidePlan {
  /** The files whose `import.meta` or `require` is used. */
  readonly modules: readonly { readonly id: number; readonly url: string }[];
  /** Packages that are imported for their effect alone. */
  readonly bareImports: readonly ImportedValue[];
  readonly impliedImports: readonly ImpliedImport[];
  /** The top-level variables whose values are sent. */
  readonly variables: readonly ts.Symbol[];
  /** Those at the top level, in the order in which they are made. */
  readonly declarations: readonly (Definition | ClassPlan)[];
  /** The others. Each stands wherever an entry or a slice lists its symbol. */
  readonly localDefinitions: ReadonlyMap<ts.Symbol, Definition>;
  /** The statements of all constructors, in the program's order. */
  readonly completions: readonly SourceCopy[];
  readonly factories: readonly FactoryPlan[];
}
