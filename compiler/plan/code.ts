// The task module's code, as data: ranges of the user's source, and what differs in their copies.
import type { Portable } from '../analysis/function-values.js';
import type { LoweredJsx } from '../analysis/jsx.js';
import type { FillGuard } from '../analysis/trusted/fills.js';
import type { Fn } from '../syntax.js';
import type { ts } from '../typescript.js';
import type { Slice, SliceValue, Stub } from './slices/types.js';
import type { StoreUse } from '../analysis/trusted/stores.js';

/** The source of `node` between two positions. */
export interface SourceCopy {
  readonly kind: 'copy';
  readonly node: ts.Node;
  readonly from: number;
  readonly to: number;
  /** In the order of the source. */
  readonly changes: readonly Rewrite[];
}

/** What a copy does to one node. */
export interface Rewrite {
  readonly node: ts.Node;
  /** From the outermost. */
  readonly guards: readonly CodeGuard[];
  readonly replacement: PlannedCode | undefined;
  /** Those of the nodes below it, if it is not replaced. */
  readonly changes: readonly Rewrite[];
}

/** Code that goes round a node, and leaves its value as it is. */
export type CodeGuard =
  /** The scout needs the value, and says how much of it it will look at or change. */
  | { readonly kind: 'use' | 'write' | 'whole' }
  | { readonly kind: 'read'; readonly key?: string }
  /** The scout registers a function that may travel. */
  | { readonly kind: 'register'; readonly portable: Portable }
  /** The scout draws the random number that the program will. */
  | { readonly kind: 'draw'; readonly site: number; readonly key: string | undefined }
  /** A use of a memo table. `given` is the source of all that its function was given, if that does nothing but compute. */
  | {
      readonly kind: 'memo';
      readonly use: 'predicts' | 'inspects' | 'fills';
      readonly given?: readonly string[] | undefined;
    }
  /** A worker checks what a rejection handler of sloppy code is given. */
  | { readonly kind: 'handler' }
  /** A worker checks whether the holder of a `buffer` is a typed array after all. */
  | { readonly kind: 'look-behind' }
  /** An index at which a variable is read. Only the copy of a task's body that marks that variable's reads has it. */
  | { readonly kind: 'mark'; readonly array: ts.Symbol }
  /** A worker follows what happens to a renamed `@out` array. */
  | FillGuard;

export interface Name {
  readonly kind: 'name';
  readonly symbol: ts.Symbol;
}

/** A binding pattern, as the left side of an assignment. */
export interface Pattern {
  readonly kind: 'pattern';
  readonly node: ts.BindingPattern;
  /** A hole in an array has none. */
  readonly elements: readonly (PatternElement | undefined)[];
}

export interface PatternElement {
  readonly node: ts.BindingElement;
  readonly target: Name | Pattern;
  readonly initialiser: SourceCopy | undefined;
  readonly computedKey: SourceCopy | undefined;
}

/** It gives the call up when it is run. */
export interface RefusingCode {
  readonly kind: 'refusal';
  readonly node: ts.Node;
  /** It completes "The task ...". */
  readonly reason: string;
}

/** A function declaration or a method, as an expression. */
export interface FunctionCopy {
  readonly kind: 'function';
  readonly node: Fn;
  readonly copy: SourceCopy;
}

export interface RequireCall {
  readonly kind: 'require';
  /** The number of the file whose `require` it is. */
  readonly module: number;
  readonly specifier: string;
}

export interface ImportCall {
  readonly kind: 'import';
  readonly specifier: string;
  /** Its number, if it is a root of packages' state. */
  readonly root?: number;
}

/** The value of an import of a package or a built-in module. */
export interface ImportedValue {
  readonly kind: 'imported';
  readonly source: RequireCall | ImportCall;
  /** As in `ExternalImport`. */
  readonly name: string;
  /** Whether TypeScript's `esModuleInterop` applies to a `require`. */
  readonly interoperates: boolean;
}

export interface CatchCopy {
  readonly kind: 'catch';
  /** The scout lets its own signals pass. A worker gives up at an error that sloppy code may not have thrown. */
  readonly checks: 'signals' | 'strictness';
  /** The variable, if the check can use it. Otherwise `binding` declares it after the check. */
  readonly variable: ts.Identifier | undefined;
  readonly binding: SourceCopy | undefined;
  readonly block: SourceCopy;
}

export interface JsxCopy {
  readonly kind: 'jsx';
  readonly lowered: LoweredJsx;
  /** One for each of its operands. */
  readonly operands: readonly PlannedCode[];
}

/** A use of what may be a store. `subject` is evaluated only once, unless it `isName`. */
export interface StoreCode {
  readonly kind: 'store';
  readonly use: StoreUse;
  readonly subject: SourceCopy;
  readonly isName: boolean;
  readonly key: SourceCopy | string | undefined;
  readonly operands: readonly (SourceCopy | number)[];
  readonly original: SourceCopy;
}

export type PlannedCode =
  | StoreCode
  | { readonly kind: 'store-subject' }
  | SourceCopy
  | Name
  | Pattern
  | RefusingCode
  | FunctionCopy
  | RequireCall
  | ImportCall
  | ImportedValue
  | CatchCopy
  | JsxCopy
  | Slice
  | Stub
  | SliceValue
  /** A file's `import.meta`, or what CommonJS has in its stead. */
  | { readonly kind: 'module'; readonly module: number; readonly member?: 'dirname' | 'filename' | 'require' }
  /** The `exports` or `module.exports` that has travelled with a function. */
  | { readonly kind: 'exports'; readonly use: ts.Node }
  /** An import that is not in the source, by its number. */
  | { readonly kind: 'implied'; readonly id: number }
  /** The `this` of sloppy code, which a worker must check. */
  | { readonly kind: 'receiver'; readonly node: ts.Node }
  /** The declaration of a variable whose name strict code reserves. */
  | { readonly kind: 'reserved'; readonly node: ts.Identifier }
  | { readonly kind: 'constant'; readonly value: string | number }
  | {
      readonly kind: 'enum';
      readonly node: ts.EnumDeclaration;
      readonly values: readonly (string | number)[];
    }
  /** One property of `source`, as a destructuring takes it. */
  | { readonly kind: 'property'; readonly key: ts.Node; readonly source: SourceCopy }
  | { readonly kind: 'undefined' };
