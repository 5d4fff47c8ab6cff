// Uses a component as a computing module. The keys beside `component` win over its own.
import { bindParameters, type Component, invoke, readLicence } from '../../../runtime/workflows/component.js';
import { COMPONENT_HOLE } from '../../../runtime/workflows/component-parts.js';
import { ExperimentError } from '../../../runtime/workflows/experiments/runs.js';
import { textOf } from '../../../runtime/workflows/values.js';
import type { Complain, KeyPath } from './model.js';
import { type ComputationText, results } from './schema.js';

/** Undefined after an error, which it has reported. */
export type ImportComponent = (file: string, at: KeyPath) => Component | undefined;

/** `licences` gets the numbers that the component states, where the study has none. */
export function withComponent(
  text: ComputationText,
  component: Component,
  licences: Record<string, number | string>,
  at: KeyPath,
  complain: Complain,
): ComputationText {
  const given = Object.fromEntries(
    Object.entries(text.with ?? {}).map(([name, value]) => [name, textOf(value)]),
  );
  const isTemplate = (name: string): boolean => given[name]?.includes('${') ?? false;
  // A value that comes from a point is checked when it is known.
  const parameters = Object.entries(component.parameters).map(([name, each]) => [
    name,
    isTemplate(name) ? { type: 'text' } : each,
  ]);
  const known: Component = { ...component, parameters: Object.fromEntries(parameters) };
  let values: Map<string, string>;
  try {
    values = bindParameters(known, given);
  } catch (error) {
    if (!(error instanceof ExperimentError)) throw error;
    complain([...at, text.with ? 'with' : 'component'], 'bad-value', error.message, error.fix);
    return text;
  }
  const stated = results.optional().safeParse(component.results);
  if (!stated.success)
    complain(
      [...at, 'component'],
      'bad-component',
      `The "results" of ${component.name} are not in the form of a study's.`,
      'List their names, or give each a "pattern" or a "file".',
    );

  /** The setting as a template of the study. */
  const translate = (setting: string | undefined): string | undefined =>
    setting?.replace(COMPONENT_HOLE, (hole, name: string) => values.get(name) ?? hole);
  const [cores, memory, time] = [component.cores, component.memory, component.time].map(translate);
  const { conda, container, retries } = invoke(known, given, '.');
  if (`${conda}${container}${retries}`.includes('${'))
    complain(
      [...at, 'with'],
      'bad-value',
      `The environment and the retries of ${component.name} cannot differ from run to run.`,
      'Give their parameters fixed values.',
    );
  const held = (component.licences ?? []).map((each) => readLicence(each)!);
  for (const [name, { of }] of held) licences[name] ??= of;
  const counts =
    held.length > 0 ? Object.fromEntries(held.map(([name, { count }]) => [name, count])) : undefined;
  const own = {
    ...(text.conda === undefined &&
      text.container === undefined && { conda: fromStudy(conda), container: fromStudy(container) }),
    results: stated.data,
    outputs: component.outputs && [...component.outputs],
    retries: retries === undefined ? undefined : Number(retries),
    requires: component.requires,
  };
  const resources =
    (cores ?? memory ?? time ?? counts) === undefined
      ? text.resources
      : { cores, memory, time, licences: counts, ...text.resources };
  return { ...own, ...text, resources };

  /** A path that was joined to `.` has lost the mark of a path. */
  function fromStudy(name: string | undefined): string | undefined {
    const isPath = [component.conda, component.container].some((each) => /^\.\.?\//.test(each ?? ''));
    return name && isPath && !/^[./]/.test(name) ? `./${name}` : name;
  }
}
