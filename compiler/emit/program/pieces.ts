// An async arrow would add a microtask to the awaits in it. So in the program, a piece that awaits gets its own text back.
import { findOwn, outer, type Fn } from '../../syntax.js';
import { ts } from '../../typescript.js';
import type { Insertions } from './insertions.js';

/** The parts of a task's first line. */
export interface Prologue {
  /** An expression that says whether a worker has done the call, or promises to. */
  readonly asks: string;
  /** What goes round the body when it runs in place: statements before its `try`, and the clauses after it. */
  readonly enter: string;
  readonly handlers: string;
}

/** `arrow` stands in `await (async () => ...)()`, as outlining has written it. */
export function inlinePiece(
  arrow: Fn,
  id: number,
  { asks, enter, handlers }: Prologue,
  insertions: Insertions,
): void {
  const { body } = arrow;
  const file = arrow.getSourceFile();
  const awaited = outer(arrow).parent.parent;
  const statement = ts.findAncestor(awaited, ts.isStatement)!;
  if (!ts.isBlock(body)) {
    const done = `$ss_done${id}`;
    // A call is resumed at most twice: when it is due, and if it must then start again in place.
    const resume = `${done} && ${done} !== true && (${done} = (await ${done})()), `.repeat(2);
    const start = `(${done} = ${asks}, ${resume}${done} ? $ss.result : ($ss.watch?.leave($ss.watch.enter()), `;
    insertions.wrapStatement(withLabels(statement), `var ${done}; `);
    insertions.replace(file, awaited.getStart(), body.getStart(), start);
    return insertions.replace(file, body.end, awaited.end, '))');
  }
  const result = (awaited.parent as ts.VariableDeclaration).name.getText();
  const retire = `for (let $ss_done = ${asks}; $ss_done; $ss_done = (await $ss_done)()) if ($ss_done === true) { ${result} = $ss.result; break ${result}; }`;
  insertions.replace(
    file,
    statement.getStart(),
    body.getStart(),
    `let ${result}; ${result}: { ${retire} ${enter} try `,
  );
  insertions.replace(file, body.end, statement.end, ` ${handlers} }`);
  for (const exit of findOwn(body, ts.isReturnStatement)) {
    insertions.wrap(exit, '{ ', ` break ${result}; }`);
    insertions.replace(file, exit.getStart(), exit.getStart() + 'return'.length, `${result} =`);
  }
}

function withLabels(statement: ts.Node): ts.Node {
  return ts.isLabeledStatement(statement.parent) ? withLabels(statement.parent) : statement;
}
