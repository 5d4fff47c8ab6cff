// The main program registers the classes, variables, functions and roots of packages' state that tasks need.
import type { Portable } from '../../analysis/function-values.js';
import type { ClassEdit, ConstructorEdit, RootEdit, VariableEdit } from '../../plan/edits.js';
import { constructorIn } from '../../syntax.js';
import { ts } from '../../typescript.js';
import type { Names } from '../names.js';
import {
  blankExit,
  registerAtSite,
  registerClass,
  registerConstructor,
  registerMember,
  registerRoot,
} from '../registrations.js';
import type { Insertions } from './insertions.js';

/** A statement of its own, so that no code can run between its initialiser and the statement's end. */
function isLoneConstant(node: ts.Node): boolean {
  if (!ts.isVariableDeclaration(node) || !node.initializer || !ts.isVariableDeclarationList(node.parent))
    return false;
  const { flags, declarations, parent } = node.parent;
  const isConstant = (flags & ts.NodeFlags.BlockScoped) === ts.NodeFlags.Const;
  return (
    isConstant &&
    declarations.length === 1 &&
    ts.isVariableStatement(parent) &&
    ts.isSourceFile(parent.parent)
  );
}

function moduleAround({ parent }: ts.Node): ts.SourceFile | ts.ModuleBlock {
  return ts.findAncestor(parent, (node) => ts.isSourceFile(node) || ts.isModuleBlock(node))!;
}

function addMember(type: ts.ClassLikeDeclaration, member: string, insertions: Insertions): void {
  insertions.wrapRange(type.getSourceFile(), type.members.pos, type.end - 1, ` ${member}`, '');
}

export function addClass({ node, registration, blanked }: ClassEdit, insertions: Insertions): void {
  addMember(node, registerClass(registration), insertions);
  if (blanked === undefined) return;
  const constructor = constructorIn(node);
  if (constructor) insertions.wrapBody(constructor, `${blankExit(node)} `);
  for (const initialiser of blanked) insertions.wrap(initialiser, '$ss.blanking ? undefined : (', ')');
}

export function addConstructor(
  { id, symbol, statement }: ConstructorEdit,
  names: Names,
  insertions: Insertions,
): void {
  insertions.wrap(statement, '', `; ${registerConstructor(id, names.declared(symbol)!)}`);
}

export function addVariable(variable: VariableEdit, names: Names, insertions: Insertions): void {
  const { id, symbol, declaration, isAssigned, load } = variable;
  const declared = names.declared(symbol);
  if (ts.isExportAssignment(declaration))
    return insertions.wrap(declaration.expression, `$ss.keep(${id}, `, ')');
  if (declared === undefined || ts.isExportSpecifier(declaration)) return;
  if (load) {
    const specifier = load.arguments[0].getText();
    const read = `((require) => require(${specifier}))($ss.loadedBy(require))`;
    return insertions.wrapInside(load.getSourceFile(), `$ss.variable(${id}, () => ${read}); `);
  }
  // A closure would move it out of a register, which costs the program's top-level loops a tenth.
  if (isLoneConstant(declaration) && names.sent(symbol, declared) === declared)
    return insertions.wrap(declaration.parent.parent, '', `; $ss.keep(${id}, ${declared});`);
  const isField = ts.isPropertyDeclaration(declaration);
  const name = !isField
    ? declared
    : ts.isStringLiteral(declaration.name)
      ? `this[${declaration.name.getText()}]`
      : `this.${declared}`;
  const call = `$ss.variable(${id}, () => ${names.sent(symbol, name)}${isAssigned ? `, ($ss_value) => { ${name} = $ss_value; }` : ''}); `;
  if (isField) addMember(declaration.parent, `static { ${call}}`, insertions);
  else insertions.wrapInside(moduleAround(declaration), call);
}

/** The program gets its own calls of `require` back, which its errors may quote. */
export function restoreLoads(loads: readonly ts.BinaryExpression[], insertions: Insertions): void {
  for (const { parent, right } of loads) {
    const file = right.getSourceFile();
    insertions.replace(file, parent.getStart(), right.getStart(), '');
    insertions.replace(file, right.end, parent.end, '');
  }
}

export function addRoot(edit: RootEdit, names: Names, insertions: Insertions): void {
  const { root } = edit;
  if (edit.kind === 'call') return insertions.wrap(edit.node, `$ss.roots.imported(${root.id}, `, ')');
  if (edit.kind === 'implied') {
    const [name, { imported }] = [`$ss_root${root.id}`, edit];
    const statement = `import { ${imported.name} as ${name} } from ${JSON.stringify(imported.specifier)}; `;
    // At the end, since the import that it repeats must still be evaluated in its own place.
    return insertions.wrapInside(imported.file, registerRoot(root, name), `\n${statement}`);
  }
  if (ts.isExportAssignment(edit.declaration)) {
    const keeps = `(($ss_value) => { ${registerRoot(root, '$ss_value')}return $ss_value; })(`;
    return insertions.wrap(edit.declaration.expression, keeps, ')');
  }
  const name = names.declared(edit.symbol);
  if (name !== undefined && !ts.isExportSpecifier(edit.declaration))
    insertions.wrapInside(moduleAround(edit.declaration), registerRoot(root, name));
}

export function addFunction(portable: Portable, names: Names, insertions: Insertions): void {
  const { kind, node } = portable;
  if (kind === 'class' || kind === 'method') {
    const type = ts.findAncestor(node, ts.isClassLike)!;
    return addMember(type, `static { ${registerMember(portable, 'this')} }`, insertions);
  }
  const [before, after] = registerAtSite(portable, names.declared, names);
  if (ts.isFunctionDeclaration(portable.node))
    insertions.wrapInside(portable.node.parent as ts.Block, before);
  else insertions.wrap(portable.site, before, after);
}
