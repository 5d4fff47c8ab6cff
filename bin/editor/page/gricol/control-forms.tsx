// The forms of conditions, forks, merges and cycles.
import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { changeWay } from '../../model/gricol/blocks.js';
import { renameValue } from '../../model/gricol/expressions.js';
import { linksInto, upstreamOf } from '../../model/gricol/links.js';
import { type BlockEntry, setItems, waysOut } from '../../model/gricol/study.js';
import { checkName, freeName } from '../../model/names.js';
import { getIn, isMapping, itemsOf, keysOf, scalarText } from '../../model/yaml/data.js';
import { Button } from '../controls/buttons.js';
import { Field, Section, SelectField, TextField } from '../controls/fields.js';
import { NameChips, NamedValues, put, RemoveButton, suggestNames, ValueField } from './fields.js';
import { ConnectionForm } from './link-form.js';
import { changeStudy, useNames, useStudy } from './state.js';

export function ConditionForm({ block }: { block: BlockEntry }): ReactNode {
  const { blocks } = useStudy();
  const { name, path, body } = block;
  const isSolver = (each: string): boolean => blocks.get(each)!.kind === 'solver';
  const stoppable = upstreamOf(blocks, name).filter((each) => isSolver(each) || each === block.cycle);
  const signal = (key: string) => ({
    chosen: itemsOf(getIn(body, ['signal', key])).map(scalarText),
    onChange: (chosen: string[]) => changeStudy((data) => setItems(data, [...path, 'signal', key], chosen)),
  });
  return (
    <>
      <Section title="Test">
        <ValueField
          label="A point says yes if"
          path={[...path, 'if']}
          isText
          isRequired
          isCode
          suggestions={suggestNames(useNames(name), 'bare')}
          hint="Such as energy < 0 and kind == 'wild'."
        />
      </Section>
      <Section title="Signals" isFolded={body.signal === undefined}>
        <p className="hint">Each point that says yes sends them.</p>
        <NameChips
          label="End the sweep or the cycle that it came from"
          options={stoppable}
          {...signal('stop')}
        />
        <NameChips
          label="Make no more runs of"
          options={[...blocks.keys()].filter(isSolver)}
          {...signal('cancel')}
        />
      </Section>
    </>
  );
}

export function ForkForm({ block }: { block: BlockEntry }): ReactNode {
  const { name, path, body } = block;
  const suggestions = suggestNames(useNames(name), 'bare');
  const ways = waysOut(block).map((way) => way.slice(name.length + 1));
  const tests = isMapping(body.fork) ? body.fork : Object.fromEntries(ways.map((way) => [way, true]));
  const add = (): boolean => {
    const way = freeName('abcdefgh'.split('').find((each) => !ways.includes(each)) ?? 'way', ways);
    return isMapping(body.fork)
      ? put([...path, 'fork', way], true)
      : put([...path, 'fork', ways.length], way);
  };
  return (
    <Section title="Ways">
      <p className="hint">A point takes each way whose test holds.</p>
      {ways.map((way, i) => (
        <div key={i} className="pair">
          <TextField
            label={`Name of the way ${way}`}
            isLabelHidden
            isCode
            value={way}
            validate={checkName}
            onCommit={(to) => changeStudy((data) => changeWay(data, name, way, to))}
          />
          <TextField
            label={`Test of ${way}`}
            isLabelHidden
            isCode
            value={tests[way] === true ? '' : scalarText(tests[way])}
            placeholder="always"
            suggestions={suggestions}
            onCommit={(text) => put([...path, 'fork'], { ...tests, [way]: text.trim() || true })}
            after={
              ways.length > 1 && (
                <RemoveButton
                  what={way}
                  onClick={() => changeStudy((data) => changeWay(data, name, way, undefined))}
                />
              )
            }
          />
        </div>
      ))}
      <Button kind="quiet" icon={Plus} onClick={add}>
        Add a way
      </Button>
    </Section>
  );
}

export function MergeForm({ block: { name, path, body } }: { block: BlockEntry }): ReactNode {
  const hints: Record<string, string> = {
    any: `For ways that bring different points. The parameter ${name} says which way each came.`,
    all: 'For branches that have worked on the same points. It waits for all of them.',
  };
  return (
    <Section title="Merging">
      <SelectField
        label="What it does"
        value={scalarText(body.merge)}
        options={[
          { value: 'any', label: 'Passes on every point' },
          { value: 'all', label: 'Joins points with the same parameters' },
        ]}
        hint={hints[scalarText(body.merge)]}
        onCommit={(mode) => put([...path, 'merge'], mode)}
      />
    </Section>
  );
}

export function CycleForm({ block }: { block: BlockEntry }): ReactNode {
  const path = [...block.path, 'cycle'];
  const { data } = useStudy();
  const repeat = linksInto(block).find(({ role }) => role === 'repeat');
  const names = useNames(repeat?.from ?? block.name);
  const holes = suggestNames(names, 'hole');
  const changing = [...new Set(['start', 'next'].flatMap((key) => keysOf(getIn(data, [...path, key]))))];
  return (
    <>
      <Section title="Rounds">
        <ValueField
          label="At most"
          path={[...path, 'rounds']}
          isRequired
          suggestions={['2', '3', '5', '10', '20', '100'].map((value) => ({ value }))}
        />
        <ValueField
          label="A point leaves sooner if"
          path={[...path, 'until']}
          isText
          isCode
          placeholder="error < 1e-6"
          suggestions={suggestNames(names, 'bare')}
        />
        <ValueField
          label="Name of the round's number"
          path={[...path, 'counter']}
          isText
          isCode
          placeholder="round"
        />
      </Section>
      {repeat && (
        <Section title="End of a round">
          <ConnectionForm link={repeat} label="A round ends with" />
        </Section>
      )}
      <Section title="Values that change">
        <Field label="In the first round">
          <div className="stack">
            <NamedValues
              path={[...path, 'start']}
              noun="value"
              firstName="width"
              rename={(study, from, to) => renameValue(study, block.name, [...path, 'start', from], to)}
            />
          </div>
        </Field>
        {changing.map((name) => (
          <ValueField
            key={name}
            label={`${name} in the next round`}
            path={[...path, 'next', name]}
            isCode
            placeholder={`such as \${${name} / 2}`}
            suggestions={holes}
          />
        ))}
      </Section>
    </>
  );
}
