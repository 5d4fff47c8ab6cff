// What a name or a property tells of the things that code may touch beyond the program's own declarations.
import { mayBeView } from '../../analysis/builtins.js';
import { isPackage, type ForeignName, type Symbols } from '../../analysis/symbols.js';
import { isInChain, isWithinView, namesBuffer } from '../../analysis/trusted/buffers.js';
import { accessOn, callOf, keyOf } from '../../syntax.js';
import type { ts } from '../../typescript.js';
import type { ModulePart } from './part.js';

/** Globals through which a task can see the environment, the working directory or the time zone. */
const CONTEXT = /^(process|Intl|fetch|require|global(This)?)$/;
const LOCAL_TIME =
  /^(toLocale\w+|to(Date|Time)String|[gs]et(Minutes|Hours|Date|Day|Month|FullYear|TimezoneOffset))$/;
/** Globals that reject views of shared memory, or would hand the whole of it on. */
const SHARES_BADLY = /^(TextDecoder|crypto|structuredClone|Blob|Response|Request|fetch|WebAssembly)$/;

export function noteForeign({ traits }: ModulePart, foreign: ForeignName | undefined): void {
  if (!foreign?.module) return;
  traits.add('context').add(`module:${foreign.module}`);
  if (foreign.module !== 'path' && foreign.module !== 'assert') traits.add('shares-badly');
  if (isPackage(foreign)) traits.add('any-package');
}

export function noteGlobal({ traits }: ModulePart, node: ts.Identifier): void {
  const { text } = node;
  traits.add(`name:${text}`);
  // Under a computed key or a second name, any member may be used, as `random` in `Math[name]()`.
  const access = accessOn(node);
  const global: unknown = Object.getOwnPropertyDescriptor(globalThis, text)?.value;
  if (global && global !== globalThis && (access ? keyOf(access) === undefined : !callOf(node)))
    for (const key of Object.getOwnPropertyNames(global)) traits.add(`name:${key}`);
  if (CONTEXT.test(text) || (text === 'Date' && !node.parent.getText().startsWith('Date.now')))
    traits.add('context');
  if (SHARES_BADLY.test(text)) traits.add('shares-badly');
}

export function noteProperty(
  { traits }: ModulePart,
  access: ts.AccessExpression,
  key: string,
  symbols: Symbols,
): void {
  traits.add(`name:${key}`);
  if (LOCAL_TIME.test(key)) traits.add('context');
  if (!namesBuffer(key)) return;
  if (isInChain(access) || mayBeView(symbols.checker.getTypeAtLocation(access.expression)))
    traits.add(isWithinView(access, symbols) ? 'shares-badly' : 'buffers');
}

/** A member that is taken from an object of any class. */
export function noteMember(part: ModulePart, name: string | undefined): void {
  if (name === undefined) return;
  part.mention(name);
  part.traits.add(namesBuffer(name) ? 'buffers' : `name:${name}`);
}
