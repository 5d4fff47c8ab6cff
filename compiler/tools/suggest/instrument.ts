import type MagicString from 'magic-string';
import { Insertions } from '../../emit/program/insertions.js';
import { findOwn } from '../../syntax.js';
import { ts } from '../../typescript.js';
import type { ProfiledFunction } from './subjects.js';

/** Makes each function report to the probe. A call that is passed over costs one decrement. */
export function instrument(subjects: readonly ProfiledFunction[]): Map<ts.SourceFile, MagicString> {
  const insertions = new Insertions();
  for (const { id, node, probed } of subjects) {
    const inputs = probed.inputs.map(({ name }) => name).join(', ');
    const enter = `const $ss_call = --$ss_skips[${id}] < 0 && $ss_probe.enter(${id}, [${inputs}]); let $ss_result; try { `;
    const exit = ' } finally { if ($ss_call) $ss_probe.exit($ss_call, $ss_result); }';
    if (ts.isBlock(node.body)) insertions.wrapInside(node.body, enter, exit);
    else insertions.wrap(node.body, `{ ${enter}return $ss_result = (`, `);${exit} }`);

    for (const part of findOwn(node.body, () => true)) {
      if (ts.isReturnStatement(part) && part.expression) {
        insertions.wrap(part.expression, ' $ss_result = (', ')');
      } else if (ts.isAwaitExpression(part) || ts.isYieldExpression(part)) {
        const suspend = ' $ss_probe.suspend($ss_call';
        insertions.wrap(part, ' $ss_probe.resume($ss_call, ', part.expression ? ')' : `${suspend}))`);
        if (part.expression) insertions.wrap(part.expression, `${suspend}, `, ')');
      }
    }
  }
  return new Map(insertions.files.map((file) => [file, insertions.apply(file, '')]));
}
