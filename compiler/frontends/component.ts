// Reads the file of a component, and checks it.
import path from 'node:path';
import { isNode, LineCounter, parseDocument } from 'yaml';
import { z } from 'zod';
import { closest } from '../../runtime/spelling.js';
import { type Component, LICENCE_RULE, readLicence } from '../../runtime/workflows/component.js';
import {
  COMPONENT_HOLE,
  COMPONENT_SETTINGS,
  OWN_FOLDER,
  PARAMETER_TYPES,
  wantedInstead,
} from '../../runtime/workflows/component-parts.js';
import { NAME, NAME_RULE, NUMERAL } from '../../runtime/workflows/values.js';
import { REQUIREMENT } from './requirement.js';
import type { TextSpan, WorkflowSource } from './types.js';

const SUFFIX = /\.component\.ya?ml$/i;
const MOST_BYTES = 256 * 1024;

const text = z
  .string('Give text. Inside [ ] or { }, put quotes round text that holds ${...}.')
  .regex(/^[^\0]*$/, 'Remove the NUL.');
const words = z.array(text, 'Give a list.');
const bound = text.regex(NUMERAL, 'Give a number.').optional();
const parameter = z.strictObject(
  {
    type: z.enum(PARAMETER_TYPES, `Give one of ${PARAMETER_TYPES.join(', ')}.`),
    description: text.optional(),
    default: text.optional(),
    optional: z.stringbool('Give true or false.').optional(),
    choices: words.optional(),
    min: bound,
    max: bound,
  },
  'Give a mapping, such as { type: file }.',
);
// oxlint-disable-next-line unicorn/no-thenable -- It is a key of the file.
const condition = z.strictObject({ if: text, then: words });
const word = z.union([text, condition], 'Give a word, or { if: NAME, then: [WORDS] }.');
const schema = z.strictObject(
  {
    description: z.string('Say in a sentence what it does.'),
    parameters: z
      .record(z.string().regex(NAME), parameter, `Give a mapping by name. ${NAME_RULE}`)
      .default({}),
    command: z
      .array(word, "Give a list, such as [program, --flag, '${name}'].")
      .min(1, 'Name the program.')
      .optional(),
    workflow: text.regex(/\.gel$/i, 'Name a .gel file.').optional(),
    ...Object.fromEntries(COMPONENT_SETTINGS.map((name) => [name, text.optional()])),
    env: z
      .record(z.string().regex(/^[A-Za-z_]\w*$/), text, 'Give a mapping by the names of variables.')
      .optional(),
    licences: z.array(text.refine(readLicence, LICENCE_RULE), 'Give a list.').optional(),
    requires: text.regex(REQUIREMENT, 'Give conditions on the host, such as host.memoryGb >= 8.').optional(),
    results: z.unknown().optional(),
    outputs: words.optional(),
  },
  'Give a mapping with a description and a command.',
);

/** A mistake in a component's file. Lines count from 1. */
export interface ComponentProblem {
  readonly line: number;
  readonly message: string;
  readonly fix: string;
}

type Refuse = (keys: readonly PropertyKey[], message: string, fix: string) => void;

function validate(component: Component, refuse: Refuse): void {
  const { command, workflow, parameters, env = {} } = component;
  const names = Object.keys(parameters);
  const requireName = (keys: readonly PropertyKey[], name: string): void => {
    const meant = closest(name, names);
    const fix = meant
      ? `Did you mean ${meant}?`
      : 'Add it to "parameters", or write $${ for the characters ${.';
    if (!names.includes(name)) refuse(keys, `There is no parameter ${name}.`, fix);
  };
  const checkHoles = (keys: readonly PropertyKey[], template = ''): void => {
    for (const [hole, name] of template.matchAll(COMPONENT_HOLE)) {
      if (name !== undefined && !hole.endsWith('}')) refuse(keys, 'A ${ is never closed.', 'Add the }.');
      else if (name !== undefined && name !== OWN_FOLDER) requireName(keys, name);
    }
  };

  if ((command === undefined) === (workflow === undefined))
    refuse([], 'A component has either "command" or "workflow".', 'Give one of the two.');
  const setting = ([...COMPONENT_SETTINGS, 'env', 'licences', 'requires'] as const).find(
    (name) => component[name],
  );
  if (workflow !== undefined && setting)
    refuse([setting], `A workflow cannot have "${setting}".`, 'Give it to the jobs of that workflow.');
  if (command && typeof command[0] !== 'string')
    refuse(['command', 0], 'The program cannot depend on a condition.', 'Name it first.');
  command?.forEach((each, i) => {
    if (typeof each !== 'string') requireName(['command', i], each.if);
    for (const template of typeof each === 'string' ? [each] : each.then)
      checkHoles(['command', i], template);
  });
  for (const name of COMPONENT_SETTINGS) checkHoles([name], component[name]);
  for (const [name, template] of Object.entries(env)) checkHoles(['env', name], template);
  for (const [name, each] of Object.entries(parameters)) {
    const keys = ['parameters', name];
    const wanted = each.default !== undefined && wantedInstead(each, each.default);
    if (name === OWN_FOLDER) refuse(keys, `\${${name}} is the component's folder.`, 'Rename the parameter.');
    else if ((each.type === 'choice') !== Boolean(each.choices?.length))
      refuse(keys, 'The type "choice" and a list of "choices" go together.', 'Give both, or neither.');
    else if (wanted)
      refuse(keys, `The default of ${name} cannot be ${JSON.stringify(each.default)}.`, `Give ${wanted}.`);
  }
}

/** `file` is its path from the folder of the workflow. The component is undefined if there are problems. */
export function readComponent(
  file: string,
  source: string,
): { component?: Component; problems: ComponentProblem[] } {
  const lineCounter = new LineCounter();
  // Every scalar is read as text, so 1.10 and 007 stay as they are written.
  const document = parseDocument(source, { schema: 'failsafe', lineCounter, prettyErrors: false });
  const problems: ComponentProblem[] = [];
  const report = (offset: number, message: string, fix: string): void =>
    void problems.push({ line: Math.max(1, lineCounter.linePos(offset).line), message, fix });
  const refuse: Refuse = (keys, message, fix) => {
    const node = keys.map((_, i) => document.getIn(keys.slice(0, i + 1), true)).findLast(isNode);
    report(node?.range?.[0] ?? 0, message, fix);
  };

  let data: unknown;
  try {
    if (document.errors.length > 0) throw document.errors[0];
    data = document.toJS();
  } catch (error) {
    const fix =
      "Check the indentation. Inside [ ] or { }, put quotes round text that holds ${...}: '${name}'.";
    report(document.errors.at(0)?.pos[0] ?? 0, `This is not valid YAML: ${(error as Error).message}.`, fix);
    return { problems };
  }
  const { data: checked, error } = schema.safeParse(data, { reportInput: true });
  for (const issue of error?.issues ?? []) {
    const subject = issue.path.length > 0 ? `"${issue.path.join('.')}"` : 'The component';
    if (issue.code === 'unrecognized_keys') {
      const [key] = issue.keys;
      const known =
        issue.path[0] === 'command'
          ? ['if', 'then']
          : Object.keys((issue.path.length > 0 ? parameter : schema).shape);
      const meant = closest(key, known);
      const fix = meant ? `Did you mean "${meant}"?` : `The keys here are ${known.join(', ')}.`;
      refuse([...issue.path, key], `${subject} has no key "${key}".`, fix);
    } else
      refuse(
        issue.path,
        `${subject} is ${issue.input === undefined ? 'missing' : 'not valid'}.`,
        issue.message,
      );
  }
  if (!checked) return { problems };
  const component = { ...checked, name: path.basename(file).replace(SUFFIX, ''), folder: path.dirname(file) };
  validate(component, refuse);
  return problems.length > 0 ? { problems } : { component, problems };
}

type Importer = Pick<WorkflowSource, 'readFile' | 'error'>;

/** The text of a file that a workflow imports. Undefined after an error, which is reported at `span`. */
export function importText(source: Importer, file: string, span: TextSpan): string | undefined {
  const refuse = (message: string, fix: string): undefined => {
    source.error({ code: 'bad-import', span, message: `${file} ${message}.`, fix });
  };
  const bytes = source.readFile(file);
  if (!bytes) return refuse('cannot be read', 'Correct its path, which starts from the file that names it.');
  if (bytes.length > MOST_BYTES) return refuse('is larger than 256 KB, the limit for an import', 'Split it.');
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    return refuse('is not UTF-8 text', 'Save it with the encoding UTF-8.');
  }
}

/** Undefined after an error, which is reported at `span` with its line in the component's file. */
export function importComponent(source: Importer, file: string, span: TextSpan): Component | undefined {
  if (!SUFFIX.test(file)) {
    const fix = 'Name a file that ends in .component.yaml.';
    source.error({ code: 'bad-import', span, message: `${file} is not a component.`, fix });
    return undefined;
  }
  const contents = importText(source, file, span);
  if (contents === undefined) return undefined;
  const { component, problems } = readComponent(file, contents);
  for (const { line, message, fix } of problems)
    source.error({ code: 'bad-component', span, message: `${file}:${line}: ${message}`, fix });
  return component;
}
