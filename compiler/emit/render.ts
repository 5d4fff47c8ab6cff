import { ts } from 'ts-morph';
import { dotted, mayBeView } from '../analysis/builtins.js';
import { isPackage, packageOf, type Foreign } from '../analysis/symbols.js';
import {
  accessOn,
  callOf,
  changeOf,
  contains,
  inner,
  isAccess,
  isErased,
  isFn,
  isReference,
  isStatic,
  keyOf,
  nameOfMember,
  outer,
  placeOf,
  scopeOf,
  type Fn,
  type Scope,
} from '../analysis/syntax.js';
import { isInChain, isWithinView, namesBuffer } from './buffers.js';
import type { Bundle } from './bundle.js';
import { surroundingOf } from './function-values.js';
import type { Guard } from './guards.js';
import { isComponent, isJsx, lowerJsx, type Jsx } from './jsx.js';
import { copyOf } from './origins.js';
import { isPackageImport } from './packages.js';
import type { Part } from './part.js';
import { aliasesParameters, strictBinding } from './sloppy.js';

/** Globals through which a task can see the environment, the working directory or the time zone. */
const CONTEXT = /^(process|Intl|fetch|require)$/;
const LOCAL_TIME =
  /^(toLocale\w+|to(Date|Time)String|[gs]et(Minutes|Hours|Date|Day|Month|FullYear|TimezoneOffset))$/;
/** Globals that reject views of shared memory, or would hand the whole of it on. */
const SHARES_BADLY = /^(TextDecoder|crypto|structuredClone|Blob|Response|Request|fetch|WebAssembly)$/;

/** Copies the user's code into one part of the task module, and records what it mentions. */
export class Renderer {
  readonly bundle: Bundle;
  readonly part: Part;
  /** Expressions whose values are already in temporaries. */
  readonly replaced = new Map<ts.Node, string>();
  /** The functions whose local declarations are parts of their own, since they are being sliced. */
  readonly sliced = new Set<Scope>();
  /** Outer variables that the code round this part declares. */
  readonly bound = new Set<ts.Symbol>();

  constructor(bundle: Bundle, part: Part) {
    this.bundle = bundle;
    this.part = part;
  }

  /** With `from` and `to`, only that stretch of it. */
  render(node: ts.Node, from = node.getStart(), to = node.end): string {
    return this.#copy(node, from, to, true);
  }

  /** As `render`, but nothing is put in place of `node` itself, or round it. */
  inside(node: ts.Node, from = node.getStart()): string {
    return this.#copy(node, from, node.end, false);
  }

  #copy(node: ts.Node, from: number, to: number, itself: boolean): string {
    const file = node.getSourceFile();
    let [text, copied] = ['', from];
    const insert = (at: number, inserted: string, resume = at): void => {
      text += copyOf(file, copied, at) + inserted;
      copied = resume;
    };
    const visit = (current: ts.Node): void => {
      if (current.end <= from || current.pos >= to || isErased(current)) return;
      const body = this.#newBodyFor(current);
      // A block takes no guard, even where it stands for an expression.
      if (body !== undefined) return insert(current.getStart(), body, current.end);
      const guard = this.#surroundingOf(current);
      if (guard) insert(current.getStart(), guard[0]);
      const replacement = this.replaced.get(current) ?? this.#replacementFor(current);
      if (replacement === undefined) ts.forEachChild(current, visit);
      else insert(current.getStart(), replacement, current.end);
      if (guard) insert(current.end, guard[1]);
    };
    if (itself) visit(node);
    else ts.forEachChild(node, visit);
    return text + copyOf(file, copied, to);
  }

  #surroundingOf(node: ts.Node): Guard | undefined {
    const guard = this.bundle.guardOf(node);
    const made = this.bundle.functionsMadeAt(node);
    if (made.length === 0 || this.replaced.has(node)) return guard;
    const all = [
      guard ?? ['', ''],
      ...made.map((portable) => surroundingOf(portable, (symbol) => this.name(symbol, portable.node))),
    ];
    return [all.map(([before]) => before).join(''), all.map(([, after]) => after).join('')];
  }

  /** The name of a variable, function or class, which is mentioned at `at`. */
  name(symbol: ts.Symbol, at: ts.Node): string {
    const { analysis, names } = this.bundle;
    const declaration = analysis.symbols.declarationOf(symbol)!;
    const isInline =
      !names.isShared(symbol) &&
      contains(this.part.root, declaration) &&
      !(declaration === this.part.root && this.bundle.isEntry(this.part)) &&
      !this.sliced.has(scopeOf(declaration));
    if (isInline || this.bound.has(symbol)) return names.of(symbol);
    this.part.mention(analysis.constants.isCode(symbol) ? this.bundle.declare(symbol) : symbol, at.pos);
    return names.of(symbol);
  }

  /** The target of an assignment that binds what a declaration binds. */
  target(name: ts.BindingName): string {
    if (ts.isIdentifier(name)) return this.name(this.bundle.analysis.symbols.named(name)!, name);
    const elements = name.elements.map((element) => {
      if (ts.isOmittedExpression(element)) return '';
      const value =
        this.target(element.name) + (element.initializer ? ` = ${this.render(element.initializer)}` : '');
      if (element.dotDotDotToken) return `...${value}`;
      if (ts.isArrayBindingPattern(name)) return value;
      const key = element.propertyName ?? element.name;
      return `${ts.isComputedPropertyName(key) ? this.render(key) : key.getText()}: ${value}`;
    });
    return ts.isArrayBindingPattern(name) ? `[${elements.join(', ')}]` : `{ ${elements.join(', ')} }`;
  }

  /** Code that gives up. `reason` completes "The task ...". */
  refuse(node: ts.Node, reason: string, fix: string): string {
    this.part.obstacle ??= { place: placeOf(node), reason: `it ${reason}`, fix };
    const call = `$ss.refuse(${JSON.stringify(reason)})`;
    return ts.findAncestor(node, ts.isNewExpression) ? `(${call})` : call;
  }

  #newBodyFor(node: ts.Node): string | undefined {
    const isBody =
      node.parent && isFn(node.parent) && node.parent.body === node && !this.sliced.has(node.parent);
    return isBody && !this.replaced.has(node) ? this.bundle.bodyOf(node.parent as Fn, this) : undefined;
  }

  #replacementFor(node: ts.Node): string | undefined {
    const { symbols } = this.bundle.analysis;
    if (isJsx(node)) return this.#jsx(node);
    if (ts.isDecorator(node) && this.bundle.layout.semantics.emitDecoratorMetadata) {
      const reason = 'declares a class whose decorators are told of its types';
      return `@(${this.refuse(node, reason, 'Declare the class outside the task.')})`;
    }
    if (ts.isCatchClause(node)) return this.bundle.catchOf(node, this);
    if (node.kind === ts.SyntaxKind.ThisKeyword && this.bundle.tightens(node))
      return ts.findAncestor(node, ts.isNewExpression) ? '($ss_receiver(this))' : '$ss_receiver(this)';
    if (ts.isMetaProperty(node))
      return node.keywordToken === ts.SyntaxKind.ImportKeyword ? this.#moduleOf(node) : undefined;
    if (ts.isCallExpression(node)) return this.#call(node);
    if (ts.isBindingElement(node) && ts.isObjectBindingPattern(node.parent))
      this.#member(nameOfMember({ name: node.propertyName ?? node.name }));
    if (!isReference(node) && !isAccess(node)) return strictBinding(node);
    const inlined = isAccess(node) ? this.#ambientConstant(node) : undefined;
    if (inlined !== undefined) return inlined;
    const symbol = symbols.named(node);
    if (symbol) return this.#reference(node, symbol);
    if (ts.isIdentifier(node)) return this.#global(node);
    this.#access(node as ts.PropertyAccessExpression);
    return undefined;
  }

  /** `tsc` puts in the value of a declared `const enum`'s member, since no object holds it. */
  #ambientConstant(access: ts.PropertyAccessExpression | ts.ElementAccessExpression): string | undefined {
    if (!this.bundle.layout.inlinesConstEnums) return undefined;
    const { symbols } = this.bundle.analysis;
    const value = symbols.checker.getConstantValue(access);
    return value === undefined ? undefined : `(${typeof value === 'string' ? JSON.stringify(value) : value})`;
  }

  #jsx(element: Jsx): string {
    const { layout, analysis } = this.bundle;
    const { checker, files } = analysis.symbols;
    return lowerJsx(element, layout.semantics, {
      expression: (node) => {
        // Renderers call this method of a class.
        if (isComponent(node)) this.#member('render');
        return this.render(node);
      },
      variable: (name) => {
        const meaning = ts.SymbolFlags.Value | ts.SymbolFlags.Alias;
        return this.#jsxFactory(checker.resolveName(name, element, meaning, false), name, element);
      },
      imported: (what) => {
        const own = layout.ownFile(what.file, what.specifier);
        if (own !== undefined) {
          const file = files.find(({ fileName }) => fileName === own);
          const module = file && checker.getSymbolAtLocation(file);
          const exported = module && checker.tryGetMemberInModuleExports(what.name, module);
          return this.#jsxFactory(exported, what.name, element);
        }
        this.#foreign({ module: packageOf(what.specifier), path: [what.name] });
        const { name, part } = this.bundle.declareImplied(what, element);
        this.part.mention(part, element.pos);
        return name;
      },
    });
  }

  #jsxFactory(found: ts.Symbol | undefined, name: string, element: Jsx): string {
    const { symbols } = this.bundle.analysis;
    const symbol = found && symbols.resolve(symbols.checker.getExportSymbolOfSymbol(found));
    const declaration = symbol && symbols.declarationOf(symbol);
    if (!symbol || !declaration) {
      const reason = `makes elements with ${name}, which the program does not declare`;
      return `(${this.refuse(element, reason, `Import ${name} in this file.`)})`;
    }
    this.#member('createElement');
    this.#foreign(symbols.foreign(ts.getNameOfDeclaration(declaration) ?? declaration));
    return this.name(symbol, element);
  }

  #reference(node: ts.Node, symbol: ts.Symbol): string | undefined {
    const { analysis, names } = this.bundle;
    const type = analysis.constants.isCode(symbol) ? analysis.callees.classOf(node) : undefined;
    const isShorthand = ts.isShorthandPropertyAssignment(node.parent) && node.parent.name === node;
    let text: string;
    if (type && !this.bundle.classes.canInclude(type)) {
      const reason = `uses the class ${names.declared(symbol)}, which is decorated, patched or derived from a computed base`;
      text = this.refuse(node, reason, 'Give the task a plain class, or plain data.');
    } else {
      text = this.name(symbol, node);
      if (changeOf(node)) this.part.assigned.add(symbol);
      const { parent } = outer(node);
      const onlyNames =
        accessOn(node) ||
        ts.isExpressionWithTypeArguments(parent) ||
        (ts.isBinaryExpression(parent) && parent.operatorToken.kind === ts.SyntaxKind.InstanceOfKeyword);
      if (type && !onlyNames) this.part.mention(this.bundle.classes.constructorOf(type), node.pos);
      const isExposed = accessOn(node) ? keyOf(accessOn(node)!) === undefined : !onlyNames && !callOf(node);
      for (const member of type && isExposed ? type.members.filter(isStatic) : [])
        this.bundle.classes.mentionMember(member, this.part, node.pos);
    }
    this.#foreign(analysis.symbols.foreign(node));
    if (text === node.getText()) return undefined;
    return isShorthand ? `${node.getText()}: ${text}` : text;
  }

  #foreign(foreign: Foreign | undefined): void {
    if (!foreign?.module) return;
    const { traits } = this.part;
    traits.add('context').add(`module:${foreign.module}`);
    if (foreign.module !== 'path' && foreign.module !== 'assert') traits.add('shares-badly');
    if (isPackage(foreign)) traits.add('any-package');
  }

  #global(node: ts.Identifier): string | undefined {
    const { text } = node;
    const { traits } = this.part;
    traits.add(`name:${text}`);
    // Under a computed key or a second name, any member may be used, as `random` in `Math[name]()`.
    const access = accessOn(node);
    const global: unknown = Object.getOwnPropertyDescriptor(globalThis, text)?.value;
    if (global && global !== globalThis && (access ? keyOf(access) === undefined : !callOf(node)))
      for (const key of Object.getOwnPropertyNames(global)) traits.add(`name:${key}`);
    if (
      CONTEXT.test(text) ||
      (text === 'Date' && !node.parent.getText().startsWith('Date.now')) ||
      /^global(This)?$/.test(text)
    )
      traits.add('context');
    if (SHARES_BADLY.test(text)) traits.add('shares-badly');
    const fix = 'Pass the value that it needs as an argument.';
    let replacement: string | undefined;
    if (text === '__dirname' || text === '__filename')
      replacement = `${this.#moduleOf(node)}.${text.slice(2)}`;
    else if (text === 'require' && callOf(node)) replacement = `${this.#moduleOf(node)}.require`;
    else if (/^global(This)?$/.test(text) && !this.#isStandardGlobal(node))
      replacement = this.refuse(node, 'uses a global that the program has made', fix);
    else if (/^(eval|module|exports|require)$/.test(text))
      replacement = this.refuse(node, `uses ${text}`, fix);
    else if (text === 'arguments' && !this.#hasArguments(node))
      replacement = this.refuse(node, 'uses arguments', 'Use a rest parameter.');
    return replacement && ts.isShorthandPropertyAssignment(node.parent)
      ? `${text}: ${replacement}`
      : replacement;
  }

  /** What the program keeps on `globalThis` is state that no tag can name. Only a setting may touch it. */
  #isStandardGlobal(global: ts.Node): boolean {
    const access = accessOn(global);
    return (
      this.bundle.analysis.settings.has(this.part.root) ||
      (access !== undefined && (keyOf(access) ?? '') in globalThis)
    );
  }

  /** Only a function that is copied with its own parameter list has the `arguments` that it had. */
  #hasArguments(node: ts.Node): boolean {
    const owner = ts.findAncestor(node, (found) => isFn(found) && !ts.isArrowFunction(found));
    return (
      owner !== undefined &&
      contains(this.part.root, owner) &&
      !(owner === this.part.root && this.bundle.isEntry(this.part)) &&
      !(this.bundle.tightens(node) && aliasesParameters(node, owner as Fn, this.bundle.analysis.symbols))
    );
  }

  #moduleOf(node: ts.Node): string {
    return this.bundle.moduleOf(node.getSourceFile());
  }

  #call(call: ts.CallExpression): string | undefined {
    const { symbols, effects } = this.bundle.analysis;
    const isImport = call.expression.kind === ts.SyntaxKind.ImportKeyword;
    const callee = inner(call.expression);
    if (isImport || (ts.isIdentifier(callee) && callee.text === 'require')) {
      const [specifier] = call.arguments;
      if (!specifier || !ts.isStringLiteralLike(specifier) || !symbols.isExternal(specifier)) {
        return this.refuse(
          call,
          'loads a module that may be part of the program',
          'Import it at the top of the file.',
        );
      }
      this.#foreign(symbols.foreign(call));
      if (!isImport) return this.bundle.requireOf(call.getSourceFile(), specifier.text);
      const loading = this.bundle.dynamicImport(call.getSourceFile(), specifier.text);
      if (!isPackageImport({ specifier: specifier.text })) return loading;
      this.part.stateRoots.add(call);
      return `$ss.roots.imported(${this.bundle.names.roots.of(call)}, ${loading})`;
    }
    // The scout's output is thrown away, and making it could need a result.
    const foreign = this.bundle.role === 'scout' ? symbols.foreign(callee) : undefined;
    const prints =
      foreign !== undefined && /^(console\.\w+|process\.std(out|err)\.write)$/.test(dotted(foreign));
    return prints && effects.of(call).writes.length === 0 && !this.bundle.analysis.drivers.bears(call)
      ? 'undefined'
      : undefined;
  }

  #access(access: ts.PropertyAccessExpression | ts.ElementAccessExpression): void {
    const { symbols, callees } = this.bundle.analysis;
    const { checker } = symbols;
    const key = keyOf(access);
    if (key === undefined) {
      const type = checker.getTypeAtLocation((access as ts.ElementAccessExpression).argumentExpression);
      for (const option of type.isUnion() ? type.types : [type])
        if (option.isStringLiteral()) this.#member(option.value);
      return;
    }
    this.part.traits.add(`name:${key}`);
    if (LOCAL_TIME.test(key)) this.part.traits.add('context');
    if (namesBuffer(key) && (isInChain(access) || mayBeView(checker.getTypeAtLocation(access.expression))))
      this.part.traits.add(isWithinView(access, symbols) ? 'shares-badly' : 'buffers');
    if (key !== 'constructor' && symbols.membersNamed(key).length === 0) return;
    const methods = callees
      .functionsOf(access)
      .filter((fn) => ts.isMethodDeclaration(fn) && ts.isClassLike(fn.parent));
    const property = checker.getSymbolAtLocation(
      ts.isPropertyAccessExpression(access) ? access.name : access,
    );
    const declaration = property?.declarations?.[0];
    for (const method of methods)
      this.bundle.classes.mentionMember(method as ts.ClassElement, this.part, access.pos);
    if (methods.length > 0 || (declaration && !symbols.isOwn(declaration) && key !== 'constructor')) return;
    this.part.mention(key, access.pos);
    const field = property && symbols.resolve(property);
    if (field && changeOf(access)) this.part.assigned.add(field);
  }

  #member(name: string | undefined): void {
    if (name === undefined) return;
    this.part.mention(name);
    this.part.traits.add(namesBuffer(name) ? 'buffers' : `name:${name}`);
  }
}
