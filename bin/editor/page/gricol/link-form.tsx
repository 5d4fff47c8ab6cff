// The forms of connections: pipes, barriers and messages.
import type { ReactNode } from 'react';
import { renameValue } from '../../model/gricol/expressions.js';
import {
  downstreamOf,
  keepingSound,
  linksInto,
  redirected,
  setLink,
  type StudyLink,
  waitsForAll,
} from '../../model/gricol/links.js';
import { type BlockEntry, type StudyModel, waysOut } from '../../model/gricol/study.js';
import { checkName } from '../../model/names.js';
import {
  getIn,
  isMapping,
  itemsOf,
  keysOf,
  scalarText,
  typedScalar,
  type YamlMap,
} from '../../model/yaml/data.js';
import { type ChoiceOption, Segments } from '../controls/buttons.js';
import { SelectField, TextField } from '../controls/fields.js';
import { type ModuleFormProps, NameChips, suggestNames, useProblem } from './fields.js';
import { changeStudy, useNames, useStudy } from './state.js';

type Gathering = 'all' | 'lowest' | 'highest' | 'group';

const GATHERINGS: readonly ChoiceOption<Gathering>[] = [
  { value: 'all', label: 'Every point' },
  { value: 'lowest', label: 'The point with the lowest…' },
  { value: 'highest', label: 'The point with the highest…' },
  { value: 'group', label: 'One point for each group' },
];

/** The ways that can be connected here without a ring, and without crossing the edge of a cycle. */
function waysFor({ blocks }: StudyModel, { role, to }: Pick<StudyLink, 'role' | 'to'>): ChoiceOption[] {
  const later = role === 'repeat' ? new Set() : downstreamOf(blocks, to);
  const level = role === 'repeat' ? to : blocks.get(to)!.cycle;
  return [...blocks.values()]
    .filter(({ name, cycle }) => cycle === level && !later.has(name))
    .flatMap((block) =>
      waysOut(block).map((value, i) => ({
        value,
        label: block.kind === 'condition' ? `${block.name}, if ${i === 0 ? 'yes' : 'no'}` : value,
      })),
    );
}

function relink(
  link: Pick<StudyLink, 'role' | 'to' | 'key'>,
  value: StudyLink['value'] | undefined,
): boolean {
  return changeStudy((data) => keepingSound(data, () => setLink(data, link, value)));
}

/** A link that has no settings is written as its way alone, unless only the long form makes it a barrier. */
function useSettings(link: StudyLink, isImplied: boolean): [YamlMap, (changes: YamlMap) => boolean] {
  const settings = isMapping(link.value)
    ? link.value
    : { [link.role === 'receive' ? 'from' : 'barrier']: link.way };
  const change = (changes: YamlMap): boolean => {
    const changed = { ...settings, ...changes };
    return relink(link, isImplied && keysOf(changed).length === 1 ? link.way : changed);
  };
  return [settings, change];
}

function BestField({
  link,
  side,
  change,
}: {
  link: StudyLink;
  side: 'lowest' | 'highest';
  change: (changes: YamlMap) => unknown;
}): ReactNode {
  return (
    <TextField
      label={side === 'lowest' ? 'Lowest' : 'Highest'}
      isCode
      value={scalarText(getIn(link.value, [side]))}
      error={useProblem([...link.path, side])}
      suggestions={suggestNames(useNames(link.from), 'bare', false)}
      hint="A result, or an expression such as abs(x - 1)."
      onCommit={(text) => change({ [side]: text })}
    />
  );
}

function BarrierFields({ link, isImplied }: { link: StudyLink; isImplied: boolean }): ReactNode {
  const [settings, change] = useSettings(link, isImplied);
  const names = useNames(link.from);
  const side = (['lowest', 'highest'] as const).find((key) => settings[key] !== undefined);
  const gathering = side ?? (settings.group === undefined ? 'all' : 'group');
  const group = itemsOf(settings.group).map(scalarText);
  const choose = (next: Gathering): boolean => {
    const best = settings.lowest ?? settings.highest ?? names.results.at(0) ?? names.parameters.at(0) ?? '';
    const isBest = next === 'lowest' || next === 'highest';
    return change({
      group: next === 'group' || (isBest && group.length > 0) ? group : undefined,
      lowest: next === 'lowest' ? best : undefined,
      highest: next === 'highest' ? best : undefined,
      keep: isBest ? settings.keep : undefined,
    });
  };
  return (
    <>
      <SelectField label="What goes on" value={gathering} options={GATHERINGS} onCommit={choose} />
      {side && <BestField link={link} side={side} change={change} />}
      {side && (
        <TextField
          label="How many"
          value={scalarText(settings.keep)}
          placeholder="1"
          onCommit={(text) => change({ keep: text ? typedScalar(text) : undefined })}
        />
      )}
      {gathering !== 'all' && (
        <NameChips
          label="For each"
          options={names.parameters}
          chosen={group}
          hint={side ? 'With none, the best of all goes on.' : 'With none, one point stands for all.'}
          onChange={(chosen) => change({ group: side && chosen.length === 0 ? undefined : chosen })}
        />
      )}
    </>
  );
}

/** With `mayEnd`, the block can be made one that starts the study. */
export function ConnectionForm({
  link,
  label,
  mayEnd,
}: {
  link: StudyLink;
  label: string;
  mayEnd?: boolean;
}): ReactNode {
  const model = useStudy();
  const isImplied = link.role === 'repeat' || waitsForAll(model.blocks.get(link.to)!);
  const isBarrier = isImplied || isMapping(link.value);
  const options = [...(mayEnd ? [{ value: '', label: 'Nothing' }] : []), ...waysFor(model, link)];
  return (
    <>
      <SelectField
        label={label}
        value={link.way.replace(/\.then$/, '')}
        options={options}
        onCommit={(way) => relink(link, way ? redirected(link, way) : undefined)}
      />
      {!isImplied && (
        <Segments
          label="Kind of connection"
          value={isBarrier ? 'Barrier' : 'Pipe'}
          options={[{ value: 'Pipe' }, { value: 'Barrier' }]}
          onChange={(kind) =>
            isBarrier !== (kind === 'Barrier') && relink(link, isBarrier ? link.way : { barrier: link.way })
          }
        />
      )}
      <p className="hint">
        {isBarrier
          ? 'All points wait until the last has come.'
          : 'Each point goes on as soon as its run has ended.'}
      </p>
      {isBarrier && <BarrierFields link={link} isImplied={isImplied} />}
    </>
  );
}

/** Where a block's points come from. */
export function SourceFields({ block }: { block: BlockEntry }): ReactNode {
  const model = useStudy();
  const links = linksInto(block).filter(({ role }) => role === 'after');
  const next = { role: 'after', to: block.name, key: links.length } as const;
  const free = waysFor(model, next).filter(({ value }) => !links.some(({ way }) => way === value));
  const start = block.cycle === undefined ? 'Nothing: it starts the study' : 'Nothing: it starts a round';
  return (
    <>
      {links.map((link) => (
        <ConnectionForm
          key={link.key}
          link={link}
          label={link.key === 0 ? 'Comes after' : 'And after'}
          mayEnd
        />
      ))}
      {(links.length === 0 || (block.kind === 'merge' && free.length > 0)) && (
        <SelectField
          label={links.length === 0 ? 'Comes after' : 'Add a way'}
          value=""
          options={[{ value: '', label: links.length === 0 ? start : 'Choose…' }, ...free]}
          onCommit={(way) => relink(next, way)}
        />
      )}
    </>
  );
}

export function MessageForm({
  link,
  onRename,
  remove,
}: { link: StudyLink } & Pick<ModuleFormProps, 'onRename' | 'remove'>): ReactNode {
  const model = useStudy();
  const [settings, change] = useSettings(link, true);
  const names = useNames(link.from);
  const side = (['lowest', 'highest'] as const).find((key) => settings[key] !== undefined);
  const value = scalarText(settings.value ?? link.key);
  const rename = (name: string): boolean =>
    changeStudy((data) => {
      // Without a value of its own, its name says what it takes.
      setLink(data, link, { ...settings, value });
      renameValue(data, link.to, link.path, name);
      return onRename?.(name);
    });
  return (
    <>
      <TextField
        label="Name of the value"
        isCode
        value={String(link.key)}
        validate={checkName}
        onCommit={rename}
        after={remove}
      />
      <SelectField
        label="Sent by"
        value={link.way}
        options={waysFor(model, link)}
        onCommit={(way) => relink(link, redirected(link, way))}
      />
      <TextField
        label="Value"
        isCode
        value={value}
        error={useProblem([...link.path, 'value'])}
        suggestions={suggestNames(names, 'bare', false)}
        hint="From the sender's points that agree with this one in the parameters that both have."
        onCommit={(text) => change({ value: text || undefined })}
      />
      <SelectField<'' | 'lowest' | 'highest'>
        label="If there are several"
        value={side ?? ''}
        options={[
          { value: '', label: 'They must agree' },
          { value: 'lowest', label: 'Take the lowest…' },
          { value: 'highest', label: 'Take the highest…' },
        ]}
        onCommit={(next) =>
          change({
            lowest: undefined,
            highest: undefined,
            ...(next && { [next]: (side && settings[side]) ?? value }),
          })
        }
      />
      {side && <BestField link={link} side={side} change={change} />}
      <TextField
        label="If there is none"
        value={scalarText(settings.default)}
        placeholder="It is an error"
        onCommit={(text) => change({ default: text ? typedScalar(text) : undefined })}
      />
    </>
  );
}
