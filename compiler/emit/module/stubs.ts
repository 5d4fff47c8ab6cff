// What the scout runs in place of a task's body.
import type { BoundTag, Stub } from '../../plan/slices/types.js';
import type { TaskPlan } from '../../plan/tasks/types.js';
import type { ts } from '../../typescript.js';
import { pathTags, receiverOf } from '../inputs.js';
import type { Names } from '../names.js';
import { partsOf } from '../requirements.js';

function reassign({ assigned }: TaskPlan, names: Names, isShared: boolean): string {
  const statement = (symbol: ts.Symbol, index: number): string | [] =>
    names.isShared(symbol) === isShared
      ? `${names.of(symbol)} = $ss.assigned(${index}, ${names.of(symbol)});`
      : [];
  return assigned.flatMap(statement).join(' ');
}

/** A parameter may hide a top-level variable, so a stub reads and assigns those through these functions. */
export function printAccessors(task: TaskPlan, names: Names): string[] {
  const { id, variables, overwritten, info } = task;
  const values = variables.map((symbol) =>
    overwritten.includes(symbol) ? '$ss.unassigned' : names.sent(symbol, names.of(symbol)),
  );
  return [
    ...(values.length > 0 ? [`const $ss_variables${id} = () => [${values.join(', ')}];`] : []),
    ...(info.assigns.length > 0 ? [`const $ss_assign${id} = () => { ${reassign(task, names, true)} };`] : []),
  ];
}

export function printStub({ task, cost, resources, requires, files }: Stub, names: Names): string {
  const { id, annotation, parameters, captured, variables, info } = task;
  /** A function that gives `text`, with the values that the tag's names have at the call. */
  const bind = ({ tag, values }: BoundTag, text = tag.text): string => {
    const list = tag.symbols.map(({ name }) => name);
    const given = values.map((value, index) => (value ? names.of(value.symbol) : list[index]));
    const known = list.map((name) => `${name} = $ss.use(${name})`);
    return `((${list.join(', ')}) => () => (${[...known, `(${text})`].join(', ')}))(${given.join(', ')})`;
  };
  const inputs = [
    receiverOf(task),
    ...[...parameters, ...captured].map((symbol) => names.sent(symbol, names.of(symbol))),
  ];
  if (variables.length > 0) inputs.push(`...$ss_variables${id}()`);
  const hints = [
    cost && `cost: ${bind(cost)}`,
    resources && `resources: ${bind(resources)}`,
    requires && `requires: ${bind(requires, partsOf(requires.tag.text))}`,
  ].filter(Boolean);
  const given = [id, `[${inputs.join(', ')}]`];
  if (files.length > 0) given.push(pathTags(annotation.files, (_, index) => `${bind(files[index])}()`));
  else if (hints.length > 0) given.push('undefined');
  const parts = `{ ${hints.join(', ')} }`;
  if (hints.length > 0) given.push(resources ? parts : `$ss.epoch.takesHints ? ${parts} : undefined`);
  return `{
const $ss_result = $ss.issue(${given.join(', ')});
${reassign(task, names, false)} ${info.assigns.length > 0 ? `$ss_assign${id}();` : ''}
return $ss_result;
}`;
}
