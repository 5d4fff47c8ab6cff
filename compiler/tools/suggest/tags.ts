import type { Observed } from '../../../runtime/plugins/suggest/types.js';
import { THIS, type Root } from '../../analysis/aliases.js';
import type { Analysis } from '../../analysis/analysis.js';
import { isPrimitive, isView } from '../../analysis/builtins.js';
import { shapeOf } from '../../annotations/directions.js';
import type { Direction } from '../../annotations/types.js';
import { accessOn, changeOf, contains, keyOf } from '../../syntax.js';
import { ts } from '../../typescript.js';
import { inferPaths } from './paths.js';
import type { ProfiledFunction } from './subjects.js';

/** One line of a comment, such as `@in {file} left, right`. */
export interface ProposedTag {
  readonly name: Direction;
  readonly body: string;
}

interface ProposedItem {
  readonly direction: Direction;
  readonly kind?: string;
  readonly text: string;
}

/**
 * Memory that is changed is always `@inout`. One run cannot show that every call fills an array, or that a
 * variable is only a cache, and a wrong `@out` or `@local` would change results.
 */
export function inferTags(subject: ProfiledFunction, observed: Observed, analysis: Analysis): ProposedTag[] {
  const { checker, files } = analysis.symbols;
  const { writes } = analysis.effects.summaryOf(subject.node);
  const paths = inferPaths(observed.files, (word) => files.some(({ text }) => text.includes(word)));
  const memory = [...subject.inputs, ...outerChanges(subject, analysis)].flatMap((root): ProposedItem[] => {
    const own = writes.filter((write) => write.root === root);
    const isChanged = own.some(({ weak }) => !weak);
    if (root === THIS) return isChanged ? [{ direction: 'inout', text: THIS }] : [];
    if (paths.some(({ text }) => text === root.name)) return [];
    const type = checker.getTypeOfSymbol(root);
    const kind = /^strings?$/.test(shapeOf(type, checker)) ? 'value' : undefined;
    if (isChanged) return [{ direction: 'inout', kind, text: root.name }];
    const isObject = !isPrimitive(type) && !(type.flags & (ts.TypeFlags.Any | ts.TypeFlags.Unknown));
    const isPlainlyRead = isObject && own.length === 0;
    return isPlainlyRead ? [{ direction: 'in', kind, text: root.name }] : [];
  });

  const items: ProposedItem[] = [...memory, ...paths];
  return (['in', 'out', 'inout'] as const).flatMap((name) =>
    [undefined, 'value', 'file', 'dir'].flatMap((kind) => {
      const texts = items
        .filter((item) => item.direction === name && item.kind === kind)
        .map(({ text }) => text);
      return texts.length > 0 ? [{ name, body: `${kind ? `{${kind}} ` : ''}${texts.join(', ')}` }] : [];
    }),
  );
}

/** The variables outside the function that it changes. */
export function outerChanges(
  { node }: ProfiledFunction,
  { effects, symbols, constants }: Analysis,
): ts.Symbol[] {
  const changed = effects
    .summaryOf(node)
    .writes.flatMap(({ root, weak }) => (weak || root === THIS ? [] : root));
  return [...new Set(changed)].filter(
    (symbol) => !contains(node, symbols.declarationOf(symbol)!) && !constants.isCode(symbol),
  );
}

/** The typed arrays among the parameters that the function writes, and is not seen to read. */
export function onlyWritten({ inputs, probed }: ProfiledFunction, { symbols }: Analysis): string[] {
  const isBlind = (use: ts.Node): boolean => {
    const access = accessOn(use);
    return !!access && (changeOf(access) === 'assign' || /^(set|fill|length)$/.test(keyOf(access) ?? ''));
  };
  const isFilled = (root: Root): boolean =>
    root !== THIS &&
    isView(symbols.checker.getTypeOfSymbol(root)) &&
    symbols.referencesTo(root).every(isBlind);
  return probed.inputs
    .filter(({ isChanged }, index) => isChanged && isFilled(inputs[index]))
    .map(({ name }) => name);
}
