import type { Portable } from '../../analysis/function-values.js';
import type { PlannedCode } from '../../plan/code.js';
import { addTo } from '../../collections.js';
import type { ClassHome, MethodPlan, SidePlan } from '../../plan/module/types.js';
import { isAsync, type Fn } from '../../syntax.js';
import type { ts } from '../../typescript.js';
import type { Names } from '../names.js';
import { exportsName, registerConstructor, registerMember } from '../registrations.js';
import { printClass } from './classes.js';
import { Printer } from './printer.js';

function lengthOf({ parameters }: Fn): number {
  const optional = parameters.findIndex(({ initializer, dotDotDotToken }) => initializer ?? dotDotDotToken);
  return optional < 0 ? parameters.length : optional;
}

/** Writes the function that a thread calls to load its side of the task module. */
export class SideWriter {
  readonly printer: Printer;
  readonly #plan: SidePlan;
  readonly #added = new Map<ts.Symbol, string[]>();

  constructor(plan: SidePlan, names: Names) {
    this.#plan = plan;
    this.printer = new Printer(plan, names);
  }

  /** Puts a generated method into its class, if it has one, and gives the expression for it. */
  place(method: string, name: string, home: ClassHome | undefined): string {
    if (home === undefined) return `({ ${method} }).${name}`;
    addTo(this.#added, home.symbol, home.isStatic ? `static ${method}` : method);
    return `${this.printer.names.of(home.symbol)}${home.isStatic ? '' : '.prototype'}.${name}`;
  }

  factories(): string[] {
    return this.#plan.factories.flatMap(({ portable, value }) => {
      if (value === undefined) return [];
      if (portable.kind !== 'function') return registerMember(portable, this.printer.print(value));
      return `$ss.functions.define('${portable.id}', () => { ${this.#factory(portable, value)} });`;
    });
  }

  /** `statements` follow the declarations, and `checkOf` gives the first statement of a method. */
  assemble(role: string, statements: readonly string[], checkOf = (_method: MethodPlan) => ''): string {
    const { modules, bareImports, impliedImports, variables, declarations } = this.#plan;
    const { printer } = this;
    const { print, names } = printer;
    return [
      `export async function ${role}($ss) {`,
      ...modules.map(
        ({ id, url }) =>
          `const $ss_module${id} = $ss.module(new URL(${JSON.stringify(url)}, import.meta.url));`,
      ),
      ...bareImports.map((value) => `await $ss.load(-1, async () => [${print(value)}]);`),
      ...impliedImports.map(({ root, value }, id) =>
        printer.loadRoot(root, print({ kind: 'implied', id }), print(value)),
      ),
      ...variables.map((symbol) => `var ${names.of(symbol).replace(/\.value$/, '')};`),
      ...declarations.map((declared) =>
        declared.kind === 'class'
          ? `const ${names.of(declared.symbol)} = ${printClass(declared, this.#added.get(declared.symbol) ?? [], checkOf, printer)};`
          : printer.definition(declared),
      ),
      ...this.#completeConstructors(),
      ...statements,
      '}',
    ].join('\n');
  }

  #completeConstructors(): string[] {
    const { print, names } = this.printer;
    const made = this.#plan.declarations.flatMap((each) =>
      each.kind === 'definition' && each.constructs ? { id: each.constructs, symbol: each.symbol } : [],
    );
    return [
      ...this.#plan.completions.map((statement) => `${print(statement)};`),
      ...made.map(({ id, symbol }) => registerConstructor(id, names.of(symbol))),
    ];
  }

  #factory({ node, captured, capturesThis, exportsUses }: Portable, value: PlannedCode): string {
    const { print, names } = this.printer;
    if (value.kind === 'name') return `return [${print(value)}];`;
    const list = [
      ...captured.map(names.of),
      ...(capturesThis ? ['$ss_this'] : []),
      ...new Set(exportsUses.map(exportsName)),
    ].join(', ');
    const accessors = `() => [${list}], ($ss_values) => { [${list}] = $ss_values; }`;
    // Its `this` is not there yet when it is made, since that may hold the function.
    const made = capturesThis
      ? `Object.defineProperty(${isAsync(node) ? 'async ' : ''}(...$ss_given) => (function () { return ${print(value)}; }).call($ss_this)(...$ss_given), 'length', { value: ${lengthOf(node as Fn)} })`
      : print(value);
    return `${list && `let ${list};`} return [${made}, ${accessors}];`;
  }
}
