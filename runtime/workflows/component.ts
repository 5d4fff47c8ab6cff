// A component wraps a program or a workflow, once, for both languages. It is plain data, in which each value is text.
import { createRequire } from 'node:module';
import path from 'node:path';
import { closest } from '../spelling.js';
import {
  COMPONENT_HOLE,
  COMPONENT_SETTINGS,
  type ComponentParameter,
  type ComponentSettings,
  type ComponentWord,
  OWN_FOLDER,
  wantedInstead,
} from './component-parts.js';
import { ExperimentError } from './experiments/runs.js';

export interface Component extends ComponentSettings {
  /** That of its file, without `.component.yaml`. */
  readonly name: string;
  /** Its folder, from that of the workflow which is run. */
  readonly folder: string;
  readonly description: string;
  readonly parameters: Readonly<Record<string, ComponentParameter>>;
  /** It has this or `workflow`, which is a GEL file whose variables the parameters set. */
  readonly command?: readonly ComponentWord[] | undefined;
  readonly workflow?: string | undefined;
  readonly env?: Readonly<Record<string, string>> | undefined;
  /** As `readLicence` reads them. */
  readonly licences?: readonly string[] | undefined;
  readonly requires?: string | undefined;
  /** For a study, as in its `compute`. */
  readonly results?: unknown;
  readonly outputs?: readonly string[] | undefined;
}

/** A component with its values filled in. */
export interface ComponentInvocation extends ComponentSettings {
  readonly words: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  /** The values of its parameters of the types `file` and `folder`, and of the type `output`. */
  readonly needs: readonly string[];
  readonly makes: readonly string[];
}

export const LICENCE_RULE = 'Give a name, how many it takes and how many there are, such as "abaqus 2/10".';

/** A name alone is the only one of its kind. Undefined if the text is not understood. */
export function readLicence(text: string): [name: string, { count: number; of: number }] | undefined {
  const [, name, count = '1', of = '1'] =
    /^([A-Za-z][\w.-]*)(?: +([1-9]\d*) *\/ *([1-9]\d*))?$/.exec(text.trim()) ?? [];
  return name && Number(count) <= Number(of) ? [name, { count: Number(count), of: Number(of) }] : undefined;
}

/** Checks the values, and adds the defaults. An empty one leaves an optional parameter without a value. */
export function bindParameters(
  { name: owner, parameters }: Component,
  given: Readonly<Record<string, string>>,
): Map<string, string> {
  const names = Object.keys(parameters);
  const unknown = Object.keys(given).find((name) => !names.includes(name));
  if (unknown !== undefined) {
    const meant = closest(unknown, names);
    const fix = meant ? `Did you mean ${meant}?` : `It has ${names.join(', ') || 'none'}.`;
    throw new ExperimentError(`The component ${owner} has no parameter ${unknown}.`, fix);
  }
  const values = new Map<string, string>();
  for (const [name, parameter] of Object.entries(parameters)) {
    const value = Object.hasOwn(given, name) ? given[name] : parameter.default;
    if (!value && parameter.optional) continue;
    if (value === undefined)
      throw new ExperimentError(`The component ${owner} needs a value for ${name}.`, 'Give it one.');
    const wanted = wantedInstead(parameter, value);
    if (wanted)
      throw new ExperimentError(
        `The parameter ${name} of ${owner} cannot be ${JSON.stringify(value)}.`,
        `Give ${wanted}.`,
      );
    values.set(name, value);
  }
  return values;
}

/** GEL takes the jobs of a workflow for its own, and has no use for this. */
function runOfWorkflow(file: string, values: ReadonlyMap<string, string>): string[] {
  const root = path.dirname(createRequire(import.meta.url).resolve('superscalar/package.json'));
  const run = [process.execPath, path.join(root, 'dist/bin/superscalar.js'), 'run', '--cluster', 'off', file];
  return [...run, '--input', '.', '--output', 'output', ...Array.from(values, (pair) => pair.join('='))];
}

/** `home` is the folder of the workflow. Values are put in as they are, and never read again as templates. */
export function invoke(
  component: Component,
  given: Readonly<Record<string, string>>,
  home: string,
): ComponentInvocation {
  const values = bindParameters(component, given);
  const folder = path.isAbsolute(component.folder) ? component.folder : path.join(home, component.folder);
  const fill = (template: string | undefined): string | undefined => {
    let isWhole = true;
    const text = template?.replace(COMPONENT_HOLE, (_, name: string | undefined) => {
      const value = name === undefined ? '${' : name === OWN_FOLDER ? folder : values.get(name);
      isWhole &&= value !== undefined;
      return value ?? '';
    });
    return isWhole ? text : undefined;
  };
  const isOn = (name: string): boolean =>
    values.has(name) &&
    !(component.parameters[name].type === 'boolean' && /^false$/i.test(values.get(name)!));
  const fromFolder = (text: string): string => (/^\.\.?\//.test(text) ? path.join(folder, text) : text);
  const ofTypes = (...types: string[]): string[] =>
    [...values].flatMap(([name, value]) => (types.includes(component.parameters[name].type) ? value : []));

  const words = (component.command ?? [])
    .flatMap((word) => (typeof word === 'string' ? word : isOn(word.if) ? word.then : []))
    .flatMap((word) => fill(word) ?? []);
  // As in a shell, a name with a slash is a path.
  if (words[0]?.includes('/') && !words[0].startsWith(folder) && !path.isAbsolute(words[0]))
    words[0] = path.join(folder, words[0]);
  const settings: ComponentSettings = Object.fromEntries(
    COMPONENT_SETTINGS.map((name) => [name, fill(component[name])]),
  );
  const variables = Object.entries(component.env ?? {}).map(([name, text]) => [name, fill(text)] as const);
  return {
    ...settings,
    conda: settings.conda && fromFolder(settings.conda.replace(/^(?![./\0]).*\.ya?ml$/i, './$&')),
    container:
      settings.container && fromFolder(settings.container.replace(/^(?![./\0])[^:]*\.sif$/i, './$&')),
    words:
      component.workflow === undefined ? words : runOfWorkflow(path.join(folder, component.workflow), values),
    env: Object.fromEntries(
      variables.filter((pair): pair is readonly [string, string] => pair[1] !== undefined),
    ),
    needs: ofTypes('file', 'folder'),
    makes: ofTypes('output'),
  };
}
