import type { LocalPlan, SettingPlan, TaskEntry, WorkerSidePlan } from '../../plan/tasks/types.js';
import { isAsync, type Fn } from '../../syntax.js';
import { ts } from '../../typescript.js';
import type { Names } from '../names.js';
import { registerRoot } from '../registrations.js';
import type { Printer } from './printer.js';
import { SideWriter } from './side.js';
import { SLOPPY_CHECKS } from './sloppy.js';
import { STORE_HELPERS } from './stores.js';

/** The side of the task module that workers run. */
export function emitWorker(plan: WorkerSidePlan, names: Names): string {
  const side = new SideWriter(plan, names);
  const { checkedMethods } = plan;
  const checksMethods = checkedMethods.includes(true);
  const cursors = Array.from(
    { length: plan.cursors },
    (_, id) => `const $ss_cursor${id} = $ss.fills.cursor();`,
  );
  const statements = [
    ...(checksMethods ? methodFlags(checkedMethods.length) : []),
    SLOPPY_CHECKS,
    ...(plan.hasStores ? [STORE_HELPERS] : []),
    ...(cursors.length > 0 ? ['var $ss_key;', ...cursors] : []),
    ...side.factories(),
    ...plan.settings.map((setting) => printSetting(setting, side.printer)),
    ...plan.localRoots.map(({ id, symbol }) => registerRoot({ id, isMadeUp: false }, names.of(symbol))),
    ...plan.entries.map((entry) => printEntry(entry, checksMethods, side)),
  ];
  return side.assemble('worker', statements, ({ id }) =>
    checkedMethods[id!] ? `$ss_reached[${id}] || $ss.refuse();` : '',
  );
}

/** `$ss_reached` has a flag for each method that the running task was seen to reach. */
function methodFlags(count: number): string[] {
  return [
    `const $ss_flags = ($ss_ids) => { const $ss_all = new Uint8Array(${count}); for (const $ss_id of $ss_ids) $ss_all[$ss_id] = 1; return $ss_all; };`,
    'var $ss_reached = $ss_flags([]);',
  ];
}

function printLocal({ symbol, value, id }: LocalPlan, { print, names }: Printer): string {
  const [name, text] = [names.of(symbol), value ? print(value) : 'undefined'];
  return `${name} = ${id === undefined ? text : `$ss.local(${id}, () => (${text}), () => ${name})`};`;
}

function printSetting(setting: SettingPlan, printer: Printer): string {
  const { id, variables, values, awaits, steps, statement } = setting;
  const { print, names } = printer;
  const body = [
    ...variables.map((symbol) => `let ${names.of(symbol)};`),
    ...steps.map((step) =>
      step.kind === 'local'
        ? printLocal(step, printer)
        : `(${print(step.target)} = ${step.value ? print(step.value) : 'undefined'});`,
    ),
    statement ? print(statement) : '',
  ];
  const sent = [...values.keys()].map(names.of).join(', ');
  return `$ss.settings[${id}] = ${awaits ? 'async ' : ''}(${sent}) => { ${body.join('\n')} };`;
}

function printEntry(entry: TaskEntry, checksMethods: boolean, side: SideWriter): string {
  const { task, home, capturedLocals, sharedLocals, methods } = entry;
  const { id, annotation, parameters, captured, variables, assigned, receiver } = task;
  const { printer } = side;
  const { names } = printer;
  const node = annotation.node as Fn;
  const input = (index: number): string => `$ss_inputs[${1 + index}]`;
  const list = parameters.map(names.of).join(', ');
  const values = parameters.map((_, index) => input(index)).join(', ');
  const prefix = isAsync(node) ? 'async ' : '';
  const key = JSON.stringify(annotation.name);
  const bodyBy = ({ print }: Printer): string =>
    ts.isBlock(node.body) ? print(entry.body) : `{ return (${print(entry.body)}); }`;
  const body = bodyBy(printer);
  const setUp = [
    ...captured.map((symbol, index) => `let ${names.of(symbol)} = ${input(parameters.length + index)};`),
    printer.localDefinitions(entry.outerDefinitions),
    ...capturedLocals.map((local) => `let ${printLocal(local, printer)}`),
  ].filter(Boolean);

  const shared = assigned.filter(names.isShared).map(names.of);
  const own = assigned.filter((symbol) => !names.isShared(symbol)).map(names.of);
  const outcome =
    assigned.length > 0 ? `, assigned: () => [${[...own, '...$ss_assigned()'].join(', ')}]` : '';
  const ownLocals = capturedLocals.map(({ symbol }) => names.of(symbol));
  const ownState = ownLocals.length > 0 ? `, locals: () => [${ownLocals.join(', ')}]` : '';
  // The engine compiles a function best if it is made only once.
  const standsAlone = setUp.length === 0 && home === undefined;
  const run = standsAlone
    ? `$ss_body.call(this, ${values})`
    : `({ ${key}: ${prefix}(${list}) => ${body} })[${key}](${values})`;
  // The second copy of the body takes a page map for each input whose reads it marks.
  const marks = task.marked.map((_, index) => `$ss_marks${index}`).join(', ');
  const markingBody = marks && bodyBy(printer.marking(task.marked));
  const runMarking = standsAlone
    ? `$ss_marking.call(this, ...$ss_marks, ${values})`
    : `({ ${key}: (${marks}, ${list}) => ${markingBody} })[${key}](...$ss_marks, ${values})`;
  const watched = (call: string): string =>
    task.info.exposed
      ? `$ss.watchCode([${task.exposed.map(names.of).join(', ')}], ${JSON.stringify(task.info.exposed.classes)}, () => ${call})`
      : call;
  const marking = marks && `, runMarking: ($ss_marks) => ${watched(runMarking)}`;
  const given = assigned.length > 0 ? '$ss_inputs, $ss_assigned' : '$ss_inputs';
  const enter = `$ss_enter${id}(${given}) { ${setUp.join('\n')}\nreturn { run: () => ${watched(run)}${marking}${outcome}${ownState} }; }`;

  const self =
    typeof receiver === 'string'
      ? '$ss_inputs[0]'
      : `$ss_inputs[0] ? ${names.of(home!.symbol)} : $ss.refuse('is called on a subclass')`;
  return [
    '{',
    standsAlone && `const $ss_body = ({ ${prefix}${key}(${list}) ${body} })[${key}];`,
    standsAlone && marks && `const $ss_marking = ({ ${key}(${marks}, ${list}) ${markingBody} })[${key}];`,
    `const $ss_enter = ${side.place(enter, `$ss_enter${id}`, home)};`,
    assigned.length > 0 && `const $ss_assigned = () => [${shared.join(', ')}];`,
    checksMethods && `const $ss_methods = $ss_flags([${methods.join(', ')}]);`,
    `$ss.tasks[${id}] = ($ss_inputs) => {`,
    checksMethods && '$ss_reached = $ss_methods;',
    ...variables.map(
      (symbol, index) => `${names.of(symbol)} = ${input(parameters.length + captured.length + index)};`,
    ),
    ...sharedLocals.map((local) => printLocal(local, printer)),
    `return $ss_enter.call(${self}, ${given});`,
    '};',
    '}',
  ]
    .filter(Boolean)
    .join('\n');
}
