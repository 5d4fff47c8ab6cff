import { hash } from 'node:crypto';
import { isBuiltin } from 'node:module';
import type { PackageUse, TaskCode } from '../../../runtime/manifest.js';
import { isJsx, pragmasOf } from '../../analysis/jsx.js';
import { memoised } from '../../collections.js';
import { isAccess, isReference, isStatic, keyOf, nameOfMember, walk } from '../../syntax.js';
import { ts } from '../../typescript.js';
import { ModulePart, type Reach, type Trait } from '../module/part.js';
import type { SidePlanner } from '../module/side.js';
import type { Definition } from '../module/types.js';
import type { TaskPlan } from './types.js';

const ARGUMENTS: readonly Trait[] = ['name:argv', 'name:execArgv', 'module:process'];
const TERMINAL: readonly Trait[] = ['name:isTTY', 'name:columns', 'module:tty'];
/** Code that can call a method without naming it. */
const REFLECTION: readonly Trait[] = ['any-package', 'name:Reflect', 'name:getPrototypeOf', 'module:stream'];
/** Built-in modules that reach nothing but files. */
const CLOSED_MODULES =
  /^module:(fs|path|url|util|assert|buffer|events|stream|string_decoder|zlib|readline|querystring|process|crypto)(\/|$)/;
/** Names that lead to the date, fresh secrets, the network, or to code that is not seen. */
const OPEN_NAMES =
  /^name:(Date|Temporal|DateTimeFormat|timeOrigin|fetch|WebSocket|EventSource|navigator|crypto|global(This)?|eval|Function|getBuiltinModule|dlopen|kill|random[A-Z]\w+|getRandomValues|generate\w+)$/;

/** What one part says, wherever it stands. */
interface PartReading {
  readonly text: string;
  /** What its names mean, in order. */
  readonly symbols: readonly ts.Symbol[];
  readonly packages: readonly PackageUse[];
  readonly computesNames: boolean;
}

/** What the parts of one reach have to do with the world outside the program's code. */
interface Footprint {
  readonly packages: readonly PackageUse[];
  /** The files whose location they look at. */
  readonly located: readonly ts.SourceFile[];
  readonly isClosed: boolean;
  readonly namesArguments: boolean;
  readonly namesTerminal: boolean;
}

function digest(value: unknown): string {
  return hash('sha256', JSON.stringify(value), 'base64url').slice(0, 22);
}

function isClosed({ traits, copied }: ModulePart): boolean {
  const isOpen = (trait: Trait): boolean =>
    trait.startsWith('module:') ? !CLOSED_MODULES.test(trait) : OPEN_NAMES.test(trait);
  const mayDraw = (node: ts.Node): boolean => /random|generate/i.test(node.getText());
  return ![...traits].some(isOpen) && !(traits.has('module:crypto') && copied.some(mayDraw));
}

function distinct<Value>(values: readonly Value[]): Value[] {
  return [...new Map(values.map((value) => [JSON.stringify(value), value])).values()];
}

/** Names the code that a task reaches, so that a checkpoint can tell which edits concern it. */
export class Fingerprints {
  readonly #side: SidePlanner;
  readonly #printer = ts.createPrinter({ removeComments: true, newLine: ts.NewLineKind.LineFeed });
  readonly #reachOf = memoised((part: ModulePart) => this.#side.reach(part));
  readonly #isClosed = memoised(isClosed);
  readonly #digestOf = memoised((reach: Reach) => this.#digest(reach, []));

  constructor(side: SidePlanner) {
    this.#side = side;
  }

  /** `settings` are those that can affect the task, by number. */
  of(plan: TaskPlan, settings: ReadonlyMap<number, ModulePart>): TaskCode {
    const { reach, parameters, captured, variables, assigned, locals, overwritten, annotation } = plan;
    const settingReaches = [...settings.values()].map(this.#reachOf);
    const strays = this.#strays([reach, ...settingReaches]).map(this.#reachOf);
    const footprints = [reach, ...settingReaches, ...strays].map(this.#footprintOf);
    const effects = this.#side.imports.bare().flatMap(({ file, specifier }) => this.#use(file, specifier));
    const packages = distinct([...effects, ...new Set(footprints.flatMap((each) => each.packages))]);
    const located = new Set(footprints.flatMap((each) => each.located));
    return {
      digest: digest([
        this.#digest(reach, [parameters, captured, variables, assigned, locals, overwritten]),
        strays.map(this.#digestOf),
        plan.info.functions,
        annotation.files.map(({ direction, kind, text }) => [direction, kind, text]),
        ...(annotation.unordered ? ['unordered'] : []),
        ...(plan.info.resultKeys ? [plan.info.resultKeys] : []),
      ]),
      settings: Object.fromEntries(
        [...settings].map(([id, part]) => [id, this.#digestOf(this.#reachOf(part))]),
      ),
      packages,
      modules: [...located].map((file) => this.#side.layout.moduleUrl(file)),
      keepsState: packages.length > 0 || locals.length > 0,
      isSelfContained: packages.length + locals.length === 0 && footprints.every((each) => each.isClosed),
      namesArguments: footprints.some((each) => each.namesArguments),
      namesTerminal: footprints.some((each) => each.namesTerminal),
    };
  }

  readonly #footprintOf = memoised((reach: Reach): Footprint => {
    const parts = [...reach.parts];
    return {
      packages: parts.flatMap((part) => this.#read(part).packages),
      located: parts.filter(({ seesLocation }) => seesLocation).map(({ root }) => root.getSourceFile()),
      isClosed: parts.every(this.#isClosed),
      namesArguments: ARGUMENTS.some((trait) => reach.has(trait)),
      namesTerminal: TERMINAL.some((trait) => reach.has(trait)),
    };
  });

  /** The methods that workers have for other tasks, and that this one could call unseen. */
  #strays(reaches: readonly Reach[]): ModulePart[] {
    const parts = new Set(reaches.flatMap((reach) => [...reach.parts]));
    const traits = new Set([...parts].flatMap((part) => [...part.traits]));
    const mayCallAny =
      REFLECTION.some((trait) => traits.has(trait)) ||
      [...parts].some((part) => this.#read(part).computesNames);
    return this.#side
      .members()
      .filter((member) => (mayCallAny || traits.has(this.#traitOf(member))) && !parts.has(member));
  }

  readonly #traitOf = memoised(
    (member: ModulePart): Trait => `name:${nameOfMember(member.root as ts.ClassElement)}`,
  );

  /** Things are numbered as they are met, so code elsewhere changes nothing. */
  #digest({ parts }: Reach, lists: readonly (readonly ts.Symbol[])[]): string {
    const numbers = new Map<unknown, number>();
    const numberOf = (thing: unknown): number =>
      numbers.get(thing) ?? numbers.set(thing, numbers.size).size - 1;
    const described = [...parts].map((part) => {
      const { text, symbols } = this.#read(part);
      const mentions = [...part.mentions.keys()].filter((mention) => mention instanceof ModulePart);
      return [numberOf(part), text, symbols.map(numberOf), mentions.map(numberOf)];
    });
    return digest([described, lists.map((list) => list.map(numberOf))]);
  }

  readonly #read = memoised((part: ModulePart): PartReading => {
    const { symbols } = this.#side.analysis;
    const { root } = part;
    const file = root.getSourceFile();
    const nodes = this.#nodesOf(part);
    const name = (root as { name?: ts.Node }).name ?? root;
    const declared = ts.isIdentifier(name) ? symbols.named(name) : undefined;
    const imported = part.implied ?? (declared && symbols.importOf(declared));
    const named = declared ? [declared] : [];
    const packages = imported ? this.#use(imported.file, imported.specifier) : [];
    let [computesNames, hasJsx] = [false, false];
    for (const node of nodes) {
      walk(node, (found) => {
        const symbol = isReference(found) || isAccess(found) ? symbols.named(found) : undefined;
        if (symbol) named.push(symbol);
        const specifier = loadedBy(found);
        if (specifier && symbols.isExternal(specifier)) packages.push(...this.#use(file, specifier.text));
        hasJsx ||= isJsx(found);
        computesNames ||= this.#computesName(found);
      });
    }
    const type = ts.isClassLike(root) ? root : ts.isClassElement(root) ? root.parent : undefined;
    const text = digest([
      // What JSX becomes depends on the file's pragmas and the tsconfig.
      ...(hasJsx ? [pragmasOf(file), this.#side.layout.semantics] : []),
      nodes.map((node) => this.#printer.printNode(ts.EmitHint.Unspecified, node, file)),
      imported && [imported.specifier, imported.name],
      ts.isEnumDeclaration(root) &&
        root.members.map((member) => String(symbols.checker.getConstantValue(member))),
      type && ts.isClassLike(type) && type.name?.text,
      // Instances travel under the number of their class.
      ts.isClassLike(root) && [this.#side.numbers.classes.of(root), root.members.map(nameOfMember)],
      ...[(part.content as Definition | undefined)?.constructs ?? []].flat(),
    ]);
    return { text, symbols: named, packages, computesNames };
  });

  /** A class has one part for its `extends` clause and one for its construction. Each method has its own. */
  #nodesOf(part: ModulePart): readonly ts.Node[] {
    const { root } = part;
    if (ts.isBindingElement(root)) return [root, root.parent.parent];
    if (!ts.isClassLike(root)) return [root];
    if (this.#side.classes.included.get(root) === part)
      return root.heritageClauses?.flatMap(({ types }) => types) ?? [];
    return root.members.filter(
      (member) =>
        ts.isConstructorDeclaration(member) || (ts.isPropertyDeclaration(member) && !isStatic(member)),
    );
  }

  #computesName(node: ts.Node): boolean {
    if (!ts.isElementAccessExpression(node) || keyOf(node) !== undefined) return false;
    const type = this.#side.analysis.symbols.checker.getTypeAtLocation(node.argumentExpression);
    return (type.isUnion() ? type.types : [type]).some(({ flags }) => !(flags & ts.TypeFlags.NumberLike));
  }

  #use(file: ts.SourceFile, specifier: string): PackageUse[] {
    const { layout } = this.#side;
    if (isBuiltin(specifier)) return [];
    return [{ specifier: layout.externalSpecifier(file, specifier), from: layout.moduleUrl(file) }];
  }
}

/** The specifier of a `require` or an `import()`. */
function loadedBy(node: ts.Node): ts.StringLiteralLike | undefined {
  if (!ts.isCallExpression(node)) return undefined;
  const { expression, arguments: given } = node;
  const loads =
    expression.kind === ts.SyntaxKind.ImportKeyword ||
    (ts.isIdentifier(expression) && expression.text === 'require');
  return loads && given.length > 0 && ts.isStringLiteralLike(given[0]) ? given[0] : undefined;
}
