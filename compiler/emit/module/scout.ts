import type { ResumptionPlan, ScoutSidePlan } from '../../plan/slices/types.js';
import type { SettingPlan, TaskPlan } from '../../plan/tasks/types.js';
import { isAsync } from '../../syntax.js';
import { ts } from '../../typescript.js';
import type { Names } from '../names.js';
import type { Printer } from './printer.js';
import { SideWriter } from './side.js';
import { firstLocalOf, printSlice } from './slices.js';
import { printAccessors } from './stubs.js';

/** The side of the task module that the scout runs. */
export function emitScout(plan: ScoutSidePlan, names: Names): string {
  const side = new SideWriter(plan, names);
  const standIns = `$ss.functions.defineStandIns(${JSON.stringify(plan.functions)}, () => $ss.refuse());`;
  return side.assemble('scout', [
    ...(plan.functions.length > 0 ? [standIns, ...side.factories()] : []),
    ...plan.settings.map((setting) => printHelper(setting, side.printer)),
    ...plan.issued.flatMap((task) => printAccessors(task, names)),
    ...plan.resumptions.flatMap((resumption) => printResumption(resumption, side)),
  ]);
}

/** A slice that seeks no point starts at the top of a task's body, and its state is the call's inputs. */
function receiveInputs(
  { parameters, captured }: TaskPlan,
  needed: readonly ts.Symbol[],
  names: Names,
): string {
  const assignments = [...parameters, ...captured].flatMap((symbol, index) =>
    needed.includes(symbol) ? `${names.of(symbol)} = $ss_state[${1 + index}];` : [],
  );
  return `if ($ss_at === 0) { ${assignments.join(' ')} }\n`;
}

/** The scout splits a call after it has gone past it, so the top-level variables are put back for as long. */
function printEntry(task: TaskPlan, { variables }: ResumptionPlan, call: string, names: Names): string {
  const first = 1 + task.parameters.length + task.captured.length;
  const list = `[${variables.map(({ symbol }) => names.of(symbol)).join(', ')}]`;
  const assignments = task.variables.flatMap((symbol, index) =>
    variables.some((needed) => needed.symbol === symbol)
      ? `${names.of(symbol)} = $ss_state[${first + index}];`
      : [],
  );
  return `$ss.bodies[${task.id}] = ($ss_state) => { const $ss_later = ${list}; try { ${assignments.join(' ')} ${call}; } finally { ${list} = $ss_later; } };`;
}

function printHelper({ id, variables, steps, statement }: SettingPlan, { print, names }: Printer): string {
  const declared = variables.map((symbol) => `let ${names.of(symbol)};`);
  const copies = steps.flatMap((step) =>
    step.kind === 'assign' && step.value ? `(${print(step.target)} = ${print(step.value)});` : [],
  );
  return `$ss.settings[${id}] = () => { ${[...declared, ...copies, statement ? print(statement) : ''].join('\n')} };`;
}

function printResumption(resumption: ResumptionPlan, side: SideWriter): string[] {
  const { scope, points, variables, home, outerVariables, outerDefinitions, slice } = resumption;
  const { printer } = side;
  const { names } = printer;
  const name = `$ss_rest${points[0].id}`;
  const [{ entryOf: task }] = points;
  const method = `${ts.isSourceFile(scope) || isAsync(scope) ? 'async ' : ''}${name}($ss_at, $ss_state) {
${[...new Set(outerVariables.map(names.of))].map((variable) => `var ${variable} = $ss.unknown;`).join(' ')}
${task ? receiveInputs(task, outerVariables, names) : ''}${printer.localDefinitions(outerDefinitions)}
${printSlice(slice, printer, points)}
}`;
  const self = home?.isStatic ? names.of(home.symbol) : '$ss_state[0]';
  const receiver = `$ss_receive${points[0].id}`;
  const entries = points.map((point) => {
    const { id, locals, variableCount, entryOf } = point;
    if (entryOf) return printEntry(entryOf, resumption, `${name}.call(${self}, 0, $ss_state)`, names);
    const receive =
      variableCount > 0
        ? `${receiver}($ss_state, ${firstLocalOf(point) + locals.length}, ${variableCount}); `
        : '';
    return `$ss.points[${id}] = ($ss_state) => { $ss.arrive(${id}, $ss_state); ${receive}return ${name}.call(${self}, ${id}, $ss_state); };`;
  });
  // The cases fall through, from the last variable that the point has sent to the first.
  const cases = variables.map(
    ({ symbol }, index) => `case ${index + 1}: ${names.of(symbol)} = $ss_state[$ss_at + ${index}];`,
  );
  const receive = `const ${receiver} = ($ss_state, $ss_at, $ss_count) => { switch ($ss_count) { ${cases.reverse().join(' ')} } };`;
  return [
    `const ${name} = ${side.place(method, name, home)};`,
    ...(cases.length > 0 ? [receive] : []),
    ...entries,
  ];
}
