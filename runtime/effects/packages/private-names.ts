// Part of the bundle with the parser.
import { parseExpressionAt } from 'acorn';
import type * as ES from 'estree';

/** `isConstructing` holds in the constructor and in private methods, but not in the functions that they make. */
function hasLaterUse(node: ES.Node, methods: ReadonlySet<string>, isConstructing: boolean): boolean {
  if (node.type === 'PrivateIdentifier') return true;
  const callee = node.type === 'CallExpression' ? node.callee : undefined;
  const isStep =
    isConstructing &&
    callee?.type === 'MemberExpression' &&
    callee.object.type === 'ThisExpression' &&
    callee.property.type === 'PrivateIdentifier' &&
    methods.has(callee.property.name);
  const children = isStep ? (node as ES.CallExpression).arguments : Object.values(node).flat();
  const goesOn = isConstructing && !/Function|Class/.test(node.type);
  return (children as (ES.Node | null | undefined)[]).some(
    (child) => child?.type !== undefined && hasLaterUse(child, methods, goesOn),
  );
}

/** Whether the class's private members are only steps of its constructor, so that a finished instance needs none. */
export function hasOnlyPrivateSteps(text: string): boolean {
  let type: ES.ClassExpression;
  try {
    type = parseExpressionAt(text, 0, { ecmaVersion: 'latest' }) as unknown as ES.ClassExpression;
  } catch {
    // It uses what only its module or an enclosing class has.
    return false;
  }
  const members = type.body.body;
  const steps = members.filter((member): member is ES.MethodDefinition => {
    if (member.type !== 'MethodDefinition' || member.value.async || member.value.generator) return false;
    return (
      member.kind === 'constructor' || (member.kind === 'method' && member.key.type === 'PrivateIdentifier')
    );
  });
  const methods = new Set(steps.flatMap(({ key }) => (key.type === 'PrivateIdentifier' ? key.name : [])));
  return (
    !members.some(
      (member) => !steps.includes(member as ES.MethodDefinition) && hasLaterUse(member, methods, false),
    ) &&
    !steps.some(({ value }) => [...value.params, value.body].some((part) => hasLaterUse(part, methods, true)))
  );
}
