// How each kind of step is named and shown.
import {
  Files,
  FolderInput,
  Hash,
  List,
  type LucideIcon,
  Package,
  Repeat,
  Split,
  Table,
  Terminal,
} from 'lucide-react';
import {
  attributeOf,
  type GelCall,
  type Statement,
  valuesFor,
} from '../../../../compiler/frontends/gel/model.js';
import { describeCommand, scriptOf } from '../../model/gel/command.js';
import type { GelDocument } from '../../model/gel/document.js';
import { describeValue } from '../../model/gel/values.js';

export interface StepLook {
  readonly title: string;
  readonly detail: string;
  readonly icon: LucideIcon;
  readonly colour: string;
}

export const JOB = { icon: Terminal, colour: 'c0' };
export const COMPONENT = { icon: Package, colour: 'c1' };

export const CONTAINERS = {
  files: {
    title: 'For each file',
    description: 'That matches a pattern',
    icon: Files,
    colour: 'c2',
    variable: 'file',
  },
  table: {
    title: 'For each row',
    description: 'Of a sample sheet',
    icon: Table,
    colour: 'c2',
    variable: 'row',
  },
  values: { title: 'For each value', description: 'In a list', icon: List, colour: 'c2', variable: 'value' },
  range: {
    title: 'For each number',
    description: 'From one to another',
    icon: Hash,
    colour: 'c2',
    variable: 'i',
  },
  while: {
    title: 'While',
    description: 'Repeats as long as a test says',
    icon: Repeat,
    colour: 'c3',
    variable: '',
  },
  if: { title: 'If', description: 'Chooses by a test', icon: Split, colour: 'c3', variable: '' },
  into: {
    title: 'Into a folder',
    description: 'Keeps the new files apart',
    icon: FolderInput,
    colour: 'c4',
    variable: '',
  },
} as const;

export type ContainerKind = keyof typeof CONTAINERS;

export function describeJob(document: GelDocument, name: string, call?: GelCall): string {
  const job = document.script.jobs.find((each) => each.name === name);
  if (!job) return (call?.args ?? []).map(describeValue).join(', ');
  const script = scriptOf(job);
  if (script !== undefined) return script;
  const given = call
    ? valuesFor(
        call,
        job.parameters.map((each) => each.name),
      )
    : undefined;
  const filled = (template: string): string =>
    template.replaceAll(/\$\{(\w+)\}/g, (whole, key: string) =>
      given?.has(key) ? describeValue(given.get(key)!) : whole,
    );
  return describeCommand((key) => attributeOf(job, key).map(describeValue).map(filled));
}

export function lookOf(document: GelDocument, statement: Statement): StepLook {
  if ('variable' in statement) {
    const { icon, colour } = CONTAINERS['over' in statement ? statement.over : 'range'];
    const what =
      'over' in statement
        ? `${statement.over === 'values' ? 'in' : 'of'} ${statement.items.map(describeValue).join(', ')}`
        : `from ${describeValue(statement.from)} to ${describeValue(statement.to)}`;
    return {
      icon,
      colour,
      title: `For each ${statement.variable.name}`,
      detail: `${what}, ${statement.kind.startsWith('p') ? 'all at once' : 'in turn'}`,
    };
  }
  if ('test' in statement) {
    const { title, icon, colour } = CONTAINERS[statement.kind];
    const { name } = statement.test;
    return document.isHole(name)
      ? { icon, colour, title: `${title} …`, detail: 'Choose a test' }
      : { icon, colour, title: `${title} ${name}`, detail: 'prints anything' };
  }
  if (statement.kind === 'into') return { ...CONTAINERS.into, detail: describeValue(statement.folder) };
  const call = statement as GelCall;
  const isImported = document.script.imports?.some(({ name }) => name === call.name);
  return {
    ...(isImported ? COMPONENT : JOB),
    title: call.name,
    detail: describeJob(document, call.name, call),
  };
}
