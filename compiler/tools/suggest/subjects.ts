import type { ProbedFunction } from '../../../runtime/plugins/suggest/types.js';
import { THIS, type Root } from '../../analysis/aliases.js';
import type { Analysis } from '../../analysis/analysis.js';
import { isPrimitive } from '../../analysis/builtins.js';
import { touchedProperties } from '../../analysis/trusted/partial.js';
import { canBeTask, nameNodeOf } from '../../annotations/targets.js';
import type { SourceRange } from '../../annotations/types.js';
import {
  boundNames,
  isAsync,
  isFn,
  isStatic,
  parametersOf,
  placeOf,
  usesOfThis,
  walk,
  type Fn,
} from '../../syntax.js';
import { ts } from '../../typescript.js';

/** One of the program's functions. Its index among them all is its number in a profile. */
export interface ProfiledFunction {
  readonly id: number;
  readonly node: Fn;
  readonly name: string | undefined;
  readonly place: SourceRange;
  /** In the order of `probed.inputs`. */
  readonly inputs: readonly Root[];
  readonly probed: ProbedFunction;
}

export function findSubjects(analysis: Analysis): ProfiledFunction[] {
  const nodes: Fn[] = [];
  for (const file of analysis.symbols.files) {
    walk(file, (node) => {
      if (isFn(node)) nodes.push(node);
    });
  }
  return nodes.map((node, id) => describe(node, id, analysis));
}

function describe(node: Fn, id: number, { symbols, effects }: Analysis): ProfiledFunction {
  const thisUses = usesOfThis(node);
  // Before `super()` has returned there is no `this` to look at, and that of a static method is not sent.
  const hasThis =
    thisUses.length > 0 && !isStatic(node) && !ts.findAncestor(node, ts.isConstructorDeclaration);
  const names = parametersOf(node).flatMap(({ name }) => boundNames(name));
  const inputs: Root[] = [
    ...(hasThis ? [THIS as Root] : []),
    ...names.flatMap((name) => symbols.named(name) ?? []),
  ];
  const keysOf = (root: Root): readonly string[] | undefined => {
    if (root === THIS) return touchedProperties(thisUses, symbols);
    const type = symbols.checker.getTypeOfSymbol(root);
    const isRecord = !isPrimitive(type) && type.getNumberIndexType() === undefined;
    return isRecord ? touchedProperties(symbols.referencesTo(root), symbols) : undefined;
  };
  const { writes } = effects.summaryOf(node);
  const owner = ts.isConstructorDeclaration(node) ? node.parent : node;
  const nameNode = canBeTask(node) ? nameNodeOf(node) : owner.name;
  return {
    id,
    node,
    name: nameNode?.getText(),
    place: placeOf(nameNode ?? node.getFirstToken() ?? node),
    inputs,
    probed: {
      kind: node.asteriskToken ? 'generator' : isAsync(node) ? 'async' : 'plain',
      inputs: inputs.map((root) => ({
        name: root === THIS ? THIS : root.name,
        isChanged: writes.some((write) => write.root === root && !write.weak),
        keys: keysOf(root),
      })),
    },
  };
}
