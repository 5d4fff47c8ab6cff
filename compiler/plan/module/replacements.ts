// What each kind of node means in the task module, where all files share one scope and none of the program runs.
import { dotted } from '../../analysis/builtins.js';
import { isJsx } from '../../analysis/jsx.js';
import { aliasesParameters, bindsReservedName } from '../../analysis/trusted/sloppy.js';
import type { TaskAnnotation } from '../../annotations/types.js';
import {
  accessOn,
  callOf,
  changeOf,
  contains,
  inner,
  isAccess,
  isFn,
  isReference,
  isStatic,
  keyOf,
  nameOfMember,
  outer,
  type Fn,
} from '../../syntax.js';
import { ts } from '../../typescript.js';
import type { PlannedCode } from '../code.js';
import type { Copier } from './copier.js';
import { namesPackage } from './imports.js';
import { copyJsx } from './jsx.js';
import { noteForeign, noteGlobal, noteMember, noteProperty } from './traits.js';

/** Notes what `node` itself mentions, and gives what stands in its place unless it is copied. */
export function replacementFor(node: ts.Node, copier: Copier): PlannedCode | undefined {
  const { side, part } = copier;
  if (isReference(node) || isAccess(node)) {
    const inlined = isAccess(node) ? ambientConstant(node, copier) : undefined;
    if (inlined) return inlined;
    const symbol = side.analysis.symbols.named(node);
    if (symbol) return reference(node, symbol, copier);
    if (!isAccess(node)) return global(node, copier);
    noteAccess(node, copier);
    mentionPackages(side.analysis.instances.importsBehind(node), copier);
    return undefined;
  }
  if (bindsReservedName(node)) return { kind: 'reserved', node };
  if (ts.isCallExpression(node)) return call(node, copier);
  if (ts.isAwaitExpression(node) && side.role === 'worker') return awaitedPiece(node, copier);
  if (isJsx(node)) return copyJsx(node, copier);
  if (ts.isCatchClause(node)) return side.catchOf(node, copier);
  if (node.kind === ts.SyntaxKind.ThisKeyword && side.tightens(node)) return { kind: 'receiver', node };
  if (ts.isMetaProperty(node) && node.keywordToken === ts.SyntaxKind.ImportKeyword)
    return location(node, copier);
  if (ts.isDecorator(node) && side.layout.semantics.emitDecoratorMetadata) {
    const reason = 'declares a class whose decorators are told of its types';
    return copier.refuse(node, reason, 'Declare the class outside the task.');
  }
  if (ts.isBindingElement(node) && ts.isObjectBindingPattern(node.parent))
    noteMember(part, nameOfMember({ name: node.propertyName ?? node.name }));
  return undefined;
}

/** The code meets instances of these imports' classes, which a thread knows only if it has loaded them. */
export function mentionPackages(imports: readonly ts.Symbol[], { side, part }: Copier): void {
  const { symbols } = side.analysis;
  for (const symbol of imports) {
    noteForeign(part, symbols.foreign(ts.getNameOfDeclaration(symbols.declarationOf(symbol))!));
    part.mention(side.declarations.declare(symbol));
    side.numbers.instanceRoots.add(symbol);
  }
}

/** The arrow that outlining has put round some awaits would add a microtask to them. */
function awaitedPiece(node: ts.AwaitExpression, copier: Copier): PlannedCode | undefined {
  const { drivers, annotations } = copier.side.analysis;
  const arrow = ts.isCallExpression(node.expression) ? inner(node.expression.expression) : node;
  const task = annotations.tasks[drivers.tasks.get(arrow) ?? -1] as TaskAnnotation | undefined;
  if (task?.piece !== 'awaited') return undefined;
  if (!ts.isBlock(task.node.body!)) return copier.copy(task.node.body!);
  return copier.refuse(
    node,
    'calls another task that awaits between its updates',
    'Remove one of the two tags.',
  );
}

/** `tsc` puts in the value of a declared `const enum`'s member, since no object holds it. */
function ambientConstant(access: ts.AccessExpression, { side }: Copier): PlannedCode | undefined {
  if (!side.layout.inlinesConstEnums) return undefined;
  const value = side.analysis.symbols.checker.getConstantValue(access);
  return value === undefined ? undefined : { kind: 'constant', value };
}

function reference(node: ts.Node, symbol: ts.Symbol, copier: Copier): PlannedCode {
  const { side, part } = copier;
  const { symbols, constants, callees, classes } = side.analysis;
  const type = constants.isCode(symbol) ? callees.classOf(node) : undefined;
  noteForeign(part, symbols.foreign(node));
  if (type && !classes.canCopy(type)) {
    const reason = `uses the class ${symbols.nameOf(symbol)}, which is decorated, patched or derived from a computed base`;
    return copier.refuse(node, reason, 'Give the task a plain class, or plain data.');
  }
  const name = copier.name(symbol, node);
  if (changeOf(node)) part.assigned.add(symbol);
  if (type === undefined) return name;
  const { parent } = outer(node);
  const access = accessOn(node);
  const onlyNames =
    access ||
    ts.isExpressionWithTypeArguments(parent) ||
    (ts.isBinaryExpression(parent) && parent.operatorToken.kind === ts.SyntaxKind.InstanceOfKeyword);
  if (!onlyNames) part.mention(side.classes.constructionOf(type), node.pos);
  const isExposed = access ? keyOf(access) === undefined : !onlyNames && !callOf(node);
  for (const member of isExposed ? type.members.filter(isStatic) : [])
    side.classes.mentionMember(member, part, node.pos);
  return name;
}

function location(node: ts.Node, { side, part }: Copier, member?: 'dirname' | 'filename'): PlannedCode {
  part.seesLocation = true;
  return { kind: 'module', module: side.imports.moduleOf(node.getSourceFile()), member };
}

function global(node: ts.Identifier, copier: Copier): PlannedCode | undefined {
  const { text } = node;
  noteGlobal(copier.part, node);
  const fix = 'Pass the value that it needs as an argument.';
  if (text === '__dirname') return location(node, copier, 'dirname');
  if (text === '__filename') return location(node, copier, 'filename');
  if (text === 'require' && callOf(node))
    return { kind: 'module', module: copier.side.imports.moduleOf(node.getSourceFile()), member: 'require' };
  if (/^global(This)?$/.test(text) && !isStandardGlobal(node, copier))
    return copier.refuse(node, 'uses a global that the program has made', fix);
  if (/^(eval|module|exports|require)$/.test(text)) return copier.refuse(node, `uses ${text}`, fix);
  if (text === 'arguments' && !hasArguments(node, copier))
    return copier.refuse(node, 'uses arguments', 'Use a rest parameter.');
  return undefined;
}

/** What the program keeps on `globalThis` is state that no tag can name. Only a setting may touch it. */
function isStandardGlobal(node: ts.Node, { part }: Copier): boolean {
  const access = accessOn(node);
  return part.role === 'setting' || (access !== undefined && (keyOf(access) ?? '') in globalThis);
}

/** Only a function that is copied with its own parameter list has the `arguments` that it had. */
function hasArguments(node: ts.Node, { side, part }: Copier): boolean {
  const owner = ts.findAncestor(node, (found) => isFn(found) && !ts.isArrowFunction(found));
  return (
    owner !== undefined &&
    contains(part.root, owner) &&
    !(owner === part.root && part.role === 'entry') &&
    !(side.tightens(node) && aliasesParameters(node, owner as Fn, side.analysis.symbols))
  );
}

function call(node: ts.CallExpression, copier: Copier): PlannedCode | undefined {
  const { symbols, effects, drivers } = copier.side.analysis;
  const callee = inner(node.expression);
  if (callee.kind === ts.SyntaxKind.ImportKeyword || (ts.isIdentifier(callee) && callee.text === 'require'))
    return load(node, copier);
  // The scout's output is thrown away, and making it could need a result.
  const foreign = copier.side.role === 'scout' ? symbols.foreign(callee) : undefined;
  const prints =
    foreign !== undefined && /^(console\.\w+|process\.std(out|err)\.write)$/.test(dotted(foreign));
  return prints && effects.of(node).writes.length === 0 && !drivers.bears(node)
    ? { kind: 'undefined' }
    : undefined;
}

function load(node: ts.CallExpression, copier: Copier): PlannedCode {
  const { analysis, imports, numbers } = copier.side;
  const [specifier] = node.arguments;
  if (!specifier || !ts.isStringLiteralLike(specifier) || !analysis.symbols.isExternal(specifier)) {
    const reason = 'loads a module that may be part of the program';
    return copier.refuse(node, reason, 'Import it at the top of the file.');
  }
  noteForeign(copier.part, analysis.symbols.foreign(node));
  const file = node.getSourceFile();
  if (node.expression.kind !== ts.SyntaxKind.ImportKeyword) return imports.requireOf(file, specifier.text);
  const loading = imports.importOf(file, specifier.text);
  if (!namesPackage(specifier.text)) return loading;
  copier.part.stateRoots.add(node);
  return { ...loading, root: numbers.roots.of(node) };
}

function noteAccess(access: ts.AccessExpression, { side, part }: Copier): void {
  const { symbols, callees } = side.analysis;
  const { checker } = symbols;
  const key = keyOf(access);
  if (key === undefined) {
    const type = checker.getTypeAtLocation((access as ts.ElementAccessExpression).argumentExpression);
    for (const option of type.isUnion() ? type.types : [type])
      if (option.isStringLiteral()) noteMember(part, option.value);
    return;
  }
  noteProperty(part, access, key, symbols);
  if (key !== 'constructor' && symbols.membersNamed(key).length === 0) return;
  const methods = callees
    .functionsOf(access)
    .filter((fn) => ts.isMethodDeclaration(fn) && ts.isClassLike(fn.parent));
  const property = checker.getSymbolAtLocation(ts.isPropertyAccessExpression(access) ? access.name : access);
  const declaration = property?.declarations?.[0];
  for (const method of methods) side.classes.mentionMember(method as ts.ClassElement, part, access.pos);
  if (methods.length > 0 || (declaration && !symbols.isOwn(declaration) && key !== 'constructor')) return;
  part.mention(key, access.pos);
  const field = property && symbols.resolve(property);
  if (field && changeOf(access)) part.assigned.add(field);
}
