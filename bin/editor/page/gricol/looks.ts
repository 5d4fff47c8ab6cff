// The icon, the colour and the few words by which each part of a study is shown.
import {
  Braces,
  Columns2,
  FileInput,
  FilePen,
  Filter,
  GitFork,
  type LucideIcon,
  Mail,
  Merge,
  Package,
  Repeat,
  SlidersHorizontal,
  Split,
  SquareTerminal,
  Table,
} from 'lucide-react';
import type { RunCount } from '../../../../compiler/frontends/gricol/run-counts.js';
import { resultsOf } from '../../model/gricol/expressions.js';
import type { StudyLink } from '../../model/gricol/links.js';
import type { ModuleAddress, StudyModule } from '../../model/gricol/modules.js';
import { type BlockEntry, type BlockKind, waysOut } from '../../model/gricol/study.js';
import { showValues } from '../../model/gricol/typing.js';
import { getIn, isMapping, itemsOf, keysOf, scalarText, type YamlValue } from '../../model/yaml/data.js';

export interface PartLook {
  readonly icon: LucideIcon;
  readonly colour: string;
}

export const BLOCK_LOOKS: Readonly<Record<BlockKind, PartLook>> = {
  solver: { icon: SquareTerminal, colour: 'c0' },
  condition: { icon: Split, colour: 'c3' },
  fork: { icon: GitFork, colour: 'c3' },
  merge: { icon: Merge, colour: 'c3' },
  cycle: { icon: Repeat, colour: 'c2' },
};

export const MODULE_LOOKS: Readonly<Record<ModuleAddress['kind'], PartLook>> = {
  table: { icon: Table, colour: 'c1' },
  zip: { icon: Columns2, colour: 'c1' },
  parameters: { icon: SlidersHorizontal, colour: 'c1' },
  where: { icon: Filter, colour: 'c1' },
  receive: { icon: Mail, colour: 'c2' },
  select: { icon: FileInput, colour: 'c2' },
  replace: { icon: FilePen, colour: 'c3' },
  compute: BLOCK_LOOKS.solver,
};

export const COMPONENT_LOOK: PartLook = { icon: Package, colour: 'c4' };
export const FUNCTION_LOOK: PartLook = { icon: Braces, colour: 'c0' };

const textAt = (value: YamlValue | undefined, ...keys: string[]): string => scalarText(getIn(value, keys));
const baseName = (path: string): string => path.split('/').at(-1)!;

export function countOf(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

export function describeRuns(runs: RunCount | undefined, { cycle }: BlockEntry): string | undefined {
  if (runs?.count === undefined) return undefined;
  return `${runs.isMost ? 'up to ' : ''}${countOf(runs.count, 'run')}${cycle === undefined ? '' : ' a round'}`;
}

export function describeSource(source: YamlValue): string {
  if (!isMapping(source)) return showValues(itemsOf(source));
  const [from, to, step, count, random] = ['from', 'to', 'step', 'count', 'random'].map((key) =>
    textAt(source, key),
  );
  const spread = random ? `${random} random, ` : count ? `${count} values, ` : '';
  return `${spread}${from} to ${to}${step && ` by ${step}`}`;
}

export function lookOfComputation(module: YamlValue | undefined): PartLook {
  if (textAt(module, 'component')) return COMPONENT_LOOK;
  return textAt(module, 'function') || textAt(module, 'program') ? FUNCTION_LOOK : BLOCK_LOOKS.solver;
}

/** The tool that it runs. For an interpreter, that is its script. */
export function describeComputation(module: YamlValue | undefined): string {
  const words = itemsOf(getIn(module, ['command'])).map(scalarText);
  const script = words.find((word) => word.startsWith('${study}/') && words.indexOf(word) === 1);
  const named = textAt(module, 'component').replace(/\.component\.ya?ml$/i, '');
  const called = (textAt(module, 'function') || textAt(module, 'program')).split('#').at(-1);
  return baseName(named || called || (script ?? words.at(0) ?? '')) || 'no program yet';
}

export function describeBlock(block: BlockEntry, runs: string | undefined): string {
  const { kind, body, name } = block;
  if (kind === 'solver')
    return [runs, itemsOf(body.compute).map(describeComputation).join(', ') || 'no program yet']
      .filter(Boolean)
      .join(' · ');
  if (kind === 'condition')
    return `if ${textAt(body, 'if')}${keysOf(body.signal)
      .map((signal) => `, ${signal}`)
      .join('')}`;
  if (kind === 'fork')
    return waysOut(block)
      .map((way) => way.slice(name.length + 1))
      .join(', ');
  if (kind === 'merge') return body.merge === 'all' ? 'joins matching points' : 'passes on every point';
  const [rounds, until] = [textAt(body, 'cycle', 'rounds'), textAt(body, 'cycle', 'until')];
  return until ? `until ${until}, at most ${rounds} rounds` : `${rounds} rounds`;
}

export function describeLink({ role, key, way, value }: StudyLink, source: BlockEntry): string | undefined {
  if (role === 'receive') return String(key);
  const own = way.split('.').at(1);
  const choice = source.kind === 'condition' ? (own === 'else' ? 'no' : 'yes') : own;
  const side = ['lowest', 'highest'].find((each) => textAt(value, each));
  const best = side && [textAt(value, 'keep'), side, textAt(value, side)].join(' ').trim();
  const group = getIn(value, ['group']);
  const grouping =
    Array.isArray(group) &&
    (group.length > 0 ? `for each ${group.map(scalarText).join(', ')}` : 'all as one');
  const label = [choice, best, grouping].filter(Boolean).join(', ');
  return label.length > 44 ? `${label.slice(0, 43)}…` : label || undefined;
}

export function describeModule({
  kind,
  key,
  value,
}: StudyModule): { title: string; detail: string } & PartLook {
  const look = kind === 'compute' ? lookOfComputation(value) : MODULE_LOOKS[kind];
  const named = (title: string, detail: string): ReturnType<typeof describeModule> => ({
    ...look,
    title,
    detail,
  });
  const from = itemsOf(getIn(value, ['from']) ?? getIn(value, ['stored']))
    .map(scalarText)
    .join(' or ');
  switch (kind) {
    case 'parameters':
      return named(String(key), describeSource(value));
    case 'table':
      return named(
        baseName(textAt(value, 'file') || scalarText(value)),
        from ? `a table from ${from}` : 'a run for each row',
      );
    case 'zip':
      return named(keysOf(value).join(', '), 'vary together');
    case 'where':
      return named('Filter', scalarText(value));
    case 'receive':
      return named(String(key), `a message from ${from || scalarText(value)}`);
    case 'select':
      return named(
        String(key),
        `${textAt(value, 'file') || textAt(value, 'files') || textAt(value, 'value') || 'a table'} from ${from}`,
      );
    case 'replace':
      return named(String(key), `from ${textAt(value, 'select') || scalarText(value)}`);
    case 'compute': {
      const results = resultsOf(value);
      return named(
        describeComputation(value),
        results.length > 0 ? `gives ${results.join(', ')}` : 'no results yet',
      );
    }
  }
}
