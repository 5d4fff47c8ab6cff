// The few lines that join the user's own files to the runtime. Of two edits round the same range, the earlier is the outer.
import type MagicString from 'magic-string';
import type { EditPlan } from '../../plan/edits.js';
import { writtenFile } from '../../rewriting.js';
import type { BuildLayout } from '../../types.js';
import { ts } from '../../typescript.js';
import type { Names } from '../names.js';
import { drawFrom } from '../registrations.js';
import { addClass, addConstructor, addFunction, addRoot, addVariable, restoreLoads } from './declarations.js';
import { addResumePoints } from './drivers.js';
import { linkImporters } from './importers.js';
import { Insertions } from './insertions.js';
import { addPrologue } from './tasks.js';
import { markTexts } from './texts.js';

/** The monitor learns here what a task on the main thread has thrown. */
function addCatch({ block, bit }: EditPlan['catches'][number], insertions: Insertions): void {
  const name = (block.parent as ts.CatchClause).variableDeclaration?.name;
  if (name === undefined) insertions.wrap(block, '($ss_error) ');
  const error = name === undefined ? '$ss_error' : ts.isIdentifier(name) && name.text;
  insertions.wrapInside(block, `$ss.caught(${bit}); ${error ? `$ss.watch?.caught(${error}); ` : ''}`);
}

export function emitEdits(
  plan: EditPlan,
  names: Names,
  layout: BuildLayout,
): { edits: Map<ts.SourceFile, MagicString>; texts: Record<string, string> } {
  const insertions = new Insertions();
  for (const type of plan.classes) addClass(type, insertions);
  for (const type of plan.constructors) addConstructor(type, names, insertions);
  for (const variable of plan.variables) addVariable(variable, names, insertions);
  restoreLoads(plan.loads, insertions);
  for (const root of plan.roots) addRoot(root, names, insertions);
  for (const task of plan.tasks) addPrologue(task, names, insertions);
  for (const [id, { node }] of plan.marks.entries())
    if (ts.isStatement(node)) insertions.wrapStatement(node, `$ss.watch?.at(${id}); `);
  for (const driver of plan.drivers) addResumePoints(driver, names, insertions);
  for (const [id, { node }] of plan.marks.entries())
    if (!ts.isStatement(node)) insertions.wrap(node, `($ss.watch?.at(${id}), `, ')');
  for (const loop of plan.speculated) insertions.wrap(loop, 'try { ', ' } finally { $ss.endEpoch(); }');
  for (const search of plan.searches) insertions.wrap(search, ' $ss.endSearch(', ')');
  for (const [site, { node, key }] of plan.draws.entries()) insertions.wrap(node, ...drawFrom(site, key));
  for (const caught of plan.catches) addCatch(caught, insertions);
  for (const portable of plan.functions) addFunction(portable, names, insertions);
  for (const { id, node, values } of plan.settings) {
    const sent = [...values.values()].map((use) => use.getText().replace(/\s+/g, ' ')).join(', ');
    insertions.wrapStatement(node, '', `; $ss.setting(${id}${sent && `, () => [${sent}]`});`);
  }
  const texts = markTexts(insertions, plan.mayShowText, layout.semantics);

  const edited = insertions.files.map((file): [ts.SourceFile, MagicString] => {
    const link = JSON.stringify(layout.linkSpecifier(file));
    const header = layout.isCommonJs(file)
      ? `const { $ss } = require(${link}); `
      : `import { $ss } from ${link}; `;
    return [writtenFile(file), insertions.apply(file, header)];
  });
  return { edits: new Map([...linkImporters(plan.files, insertions.files, layout), ...edited]), texts };
}
