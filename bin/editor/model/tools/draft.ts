// A component that has not been saved yet, and the changes that its form makes.
import { Failure } from '../../../../compiler/diagnostics/failure.js';
import type { Component } from '../../../../runtime/workflows/component.js';
import {
  COMPONENT_HOLE,
  COMPONENT_SETTINGS,
  type ComponentParameter,
  type ComponentWord,
  OWN_FOLDER,
} from '../../../../runtime/workflows/component-parts.js';
import { freeName, nameFrom, requireFreeName } from '../names.js';
import { typedScalar, type YamlMap } from '../yaml/data.js';
import { editYaml } from '../yaml/edit.js';

export interface ComponentDraft extends Omit<Component, 'folder' | 'command'> {
  readonly command: readonly ComponentWord[];
  /** What the source says that the component does not do in the same way. */
  readonly notes: readonly string[];
}

export function holeOf(name: string): string {
  return `\${${name}}`;
}

/** Text as a template that gives just that text. */
export function literal(text: string): string {
  return text.replaceAll('${', () => '$${');
}

/** Gives the name under which it has been added. */
export function addParameter(
  parameters: Record<string, ComponentParameter>,
  wanted: string,
  parameter: ComponentParameter,
): string {
  const name = freeName(nameFrom(wanted, 'value'), [...Object.keys(parameters), OWN_FOLDER]);
  parameters[name] = parameter;
  return name;
}

/** A template for which `change` gives nothing is left out. */
function mapTemplates(
  draft: ComponentDraft,
  change: (template: string) => string | undefined,
): ComponentDraft {
  const all = (templates: readonly string[]): string[] => templates.flatMap((each) => change(each) ?? []);
  const command = draft.command.flatMap<ComponentWord>((word) =>
    // oxlint-disable-next-line unicorn/no-thenable -- It is a key of the file.
    typeof word === 'string' ? all([word]) : { if: word.if, then: all(word.then) },
  );
  const env = Object.entries(draft.env ?? {}).flatMap(([name, text]) =>
    all([text]).map((each) => [name, each]),
  );
  const settings = COMPONENT_SETTINGS.map((name) => [name, draft[name] && change(draft[name])]);
  return { ...draft, ...Object.fromEntries(settings), command, env: Object.fromEntries(env) };
}

function fillHole(draft: ComponentDraft, name: string, text: string | undefined): ComponentDraft {
  return mapTemplates(draft, (template) => {
    const holes = Array.from(template.matchAll(COMPONENT_HOLE), ([, each]) => each);
    if (text === undefined) return holes.includes(name) ? undefined : template;
    return template.replace(COMPONENT_HOLE, (hole, each) => (each === name ? text : hole));
  });
}

export function renameParameter(draft: ComponentDraft, from: string, to: string): ComponentDraft {
  if (from === to) return draft;
  requireFreeName(to, [...Object.keys(draft.parameters), OWN_FOLDER]);
  const filled = fillHole(draft, from, holeOf(to));
  return {
    ...filled,
    parameters: Object.fromEntries(
      Object.entries(draft.parameters).map(([name, each]) => [name === from ? to : name, each]),
    ),
    command: filled.command.map((word) =>
      typeof word !== 'string' && word.if === from ? { ...word, if: to } : word,
    ),
  };
}

/** The component no longer asks for it, and does what it did when it was given no value. */
export function fixParameter(draft: ComponentDraft, name: string): ComponentDraft {
  const { [name]: fixed, ...parameters } = draft.parameters;
  if (fixed.default === undefined && !fixed.optional)
    throw new Failure(`The program needs a value for ${name}.`, 'Give it a default first.');
  const isOn = fixed.default !== undefined && !(fixed.type === 'boolean' && /^false$/i.test(fixed.default));
  const filled = fillHole(draft, name, fixed.default && literal(fixed.default));
  const command = filled.command.flatMap<ComponentWord>((word) =>
    typeof word === 'string' || word.if !== name ? word : isOn ? word.then : [],
  );
  return { ...filled, parameters, command };
}

/** The text of its file. */
export function printDraft(draft: ComponentDraft): string {
  const { description, parameters, command, env = {}, outputs = [] } = draft;
  // A component's scalars are all read as text, so numbers need no quotes.
  const plain = (data: unknown): YamlMap[string] =>
    JSON.parse(JSON.stringify(data), (_, each: unknown) =>
      typeof each === 'string' ? typedScalar(each) : each,
    );
  const file = {
    description,
    parameters: Object.keys(parameters).length > 0 ? parameters : undefined,
    command,
    ...Object.fromEntries(COMPONENT_SETTINGS.map((name) => [name, draft[name]])),
    env: Object.keys(env).length > 0 ? env : undefined,
    outputs: outputs.length > 0 ? outputs : undefined,
  };
  return editYaml('', (data) => Object.assign(data, plain(file)), { isInline: (path) => path.length > 1 });
}
