import type { ClassPlan, MemberPlan, MethodPlan } from '../../plan/module/types.js';
import { isFn, isStatic } from '../../syntax.js';
import { ts } from '../../typescript.js';
import { blankExit, registerClass } from '../registrations.js';
import type { Printer } from './printer.js';

/** `added` are generated members, and `checkOf` gives the first statement of a method. */
export function printClass(
  plan: ClassPlan,
  added: readonly string[],
  checkOf: (method: MethodPlan) => string,
  printer: Printer,
): string {
  const { symbol, node, base, registration, members } = plan;
  const name = node.name?.text ?? printer.names.declared(symbol) ?? '';
  return [
    `class ${name} ${base ? `extends ${printer.print(base)}` : ''} {`,
    registerClass(registration),
    printConstruction(plan, printer),
    ...members.map((member) =>
      member.kind === 'method' ? printMethod(member, checkOf(member), printer) : printOther(member, printer),
    ),
    ...added,
    '}',
  ]
    .filter(Boolean)
    .join('\n');
}

function printConstruction({ node, construction, privateFields }: ClassPlan, printer: Printer): string {
  if (construction === undefined) {
    return `${privateFields.map(({ name }) => `${name.getText()};`).join(' ')}
      constructor() { ${blankExit(node)} $ss.refuse(); }`;
  }
  const fields = construction.fields.map(({ name, value, doesWork }) => {
    const text = value && printer.print(value);
    const guarded = doesWork ? `$ss.blanking ? undefined : (${text})` : text;
    return `${printer.print(name)}${guarded ? ` = ${guarded}` : ''};`;
  });
  const { method } = construction;
  return [...fields, method ? printMethod(method, blankExit(node), printer) : ''].join('\n');
}

function printMethod({ head, body }: MethodPlan, first: string, { print }: Printer): string {
  return `${print(head)} { ${first} ${body.kind === 'copy' ? print(body) : print(body).slice(1)}`;
}

function printOther(member: Exclude<MemberPlan, MethodPlan>, { print }: Printer): string {
  if (member.kind === 'unreached') return refusing(member.node);
  const name = member.node.name.getText();
  if (member.kind === 'static-constant') return `static ${name} = ${print(member.value)};`;
  const access = ts.isStringLiteral(member.node.name) ? `$ss_class[${name}]` : `$ss_class.${name}`;
  return `static ${name}; static { const $ss_class = this; $ss_static${member.id} = { get value() { return ${access}; }, set value($ss_value) { ${access} = $ss_value; } }; }`;
}

function refusing(member: ts.ClassElement): string {
  if (member.name === undefined || ts.isComputedPropertyName(member.name)) return '';
  const [prefix, name] = [isStatic(member) ? 'static ' : '', member.name.getText()];
  if (ts.isPropertyDeclaration(member))
    return prefix && `static get ${name}() { $ss.refuse(); } static set ${name}(_) { $ss.refuse(); }`;
  if (!isFn(member)) return '';
  if (ts.isSetAccessorDeclaration(member)) return `${prefix}set ${name}(_) { $ss.refuse(); }`;
  return `${prefix}${ts.isGetAccessorDeclaration(member) ? 'get ' : ''}${name}() { $ss.refuse(); }`;
}
