import { Insertions } from '../../emit/program/insertions.js';
import { addTo } from '../../collections.js';
import { findOwn, isFn, type Fn } from '../../syntax.js';
import { ts } from '../../typescript.js';
import { isPause, type Subject, wholeStatement } from './subjects.js';

/** The new texts of the files, in which each subject reports to the probe. A call that is passed over costs one decrement. */
export function instrument(subjects: readonly Subject[]): Map<string, string> {
  const insertions = new Insertions();
  const pauses = new Map<ts.AwaitExpression | ts.YieldExpression, string[]>();
  for (const { id, node, probed, firstWork } of subjects) {
    const frame = `$ss_call${id}`;
    const inputs = probed.inputs.map(({ name }) => name).join(', ');
    const enter = `--$ss_skips[${id}] < 0 && $ss_probe.enter(${id}, [${probed.isLoop ? '' : inputs}])`;
    if (isFn(node)) wrapFunction(insertions, node, frame, enter);
    else {
      const exit = ` } finally { if (${frame}) $ss_probe.exit(${frame}); } }`;
      insertions.wrap(wholeStatement(node), `{ let ${frame}; try { `, exit);
      // It starts with its first round, since making the list that it goes through is no work of the rounds.
      insertions.wrap(node.statement, `{ if (${frame} ??= ${enter}) ${frame}.rounds++; `, ' }');
      if (inputs)
        insertions.wrap(
          firstWork!,
          `if (${frame} && $ss_probe.hasAddOn) $ss_probe.nameRound(${frame}, [${inputs}]); `,
        );
    }
    for (const pause of findOwn(isFn(node) ? node.body : node, isPause)) addTo(pauses, pause, frame);
  }
  // The frames come outermost first. They leave from the inside, and come back from the outside.
  for (const [pause, frames] of pauses) {
    const open = (method: string, order: string[]): string =>
      order.map((frame) => ` $ss_probe.${method}(${frame}, `).join('');
    const [suspend, close] = [open('suspend', frames), ')'.repeat(frames.length)];
    const operand = pause.expression ? '' : `${suspend}undefined${close}`;
    insertions.wrap(pause, open('resume', frames.toReversed()), operand + close);
    if (pause.expression) insertions.wrap(pause.expression, suspend, close);
  }
  return new Map(insertions.files.map((file) => [file.fileName, insertions.apply(file, '').toString()]));
}

function wrapFunction(insertions: Insertions, { body }: Fn, frame: string, enter: string): void {
  const before = `const ${frame} = ${enter}; let $ss_result; try { `;
  const after = ` } finally { if (${frame}) $ss_probe.exit(${frame}, $ss_result); }`;
  if (ts.isBlock(body)) insertions.wrapInside(body, before, after);
  else insertions.wrap(body, `{ ${before}return $ss_result = (`, `);${after} }`);
  for (const { expression } of findOwn(body, ts.isReturnStatement)) {
    if (expression) insertions.wrap(expression, ' $ss_result = (', ')');
  }
}
