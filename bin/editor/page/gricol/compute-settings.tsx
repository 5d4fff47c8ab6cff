// The files, resources and environment of a computation.
import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { getIn, isMapping, itemsOf, keysOf, scalarText, type YamlPath } from '../../model/yaml/data.js';
import { Button } from '../controls/buttons.js';
import { Field, Section, TextField } from '../controls/fields.js';
import { showMenu } from '../controls/menu.js';
import { folderEntries } from '../state/files.js';
import { useStore } from '../state/store.js';
import {
  type ModuleFormProps,
  NameChips,
  NamedValues,
  put,
  RemoveButton,
  suggestNames,
  ValueField,
} from './fields.js';
import { useInputNames, useStudy } from './state.js';

/** Files of the study's folder, as a list or by the names that they get. */
export function FileList(props: {
  label: string;
  hint: string;
  path: YamlPath;
  add: (file: string) => unknown;
}): ReactNode {
  const { label, hint, path, add } = props;
  const given = getIn(useStudy().data, path);
  const keys = isMapping(given) ? keysOf(given) : itemsOf(given).map((_, i) => i);
  const entries = useStore(folderEntries);
  const choose = (at: Element): void =>
    showMenu(
      label,
      at,
      entries.map(({ path: title }) => ({ title, run: () => add(title) })),
    );
  return (
    <Field label={label} hint={keys.length === 0 && hint}>
      {keys.map((key) => (
        <ValueField
          key={key}
          label={typeof key === 'string' ? `As ${key}` : `${label}, ${key + 1}`}
          isLabelHidden={typeof key === 'number'}
          path={[...path, key]}
          isText
          isCode
          after={
            <RemoveButton
              what={scalarText(getIn(given, [key]))}
              onClick={() => put([...path, key], undefined)}
            />
          }
        />
      ))}
      <div className="row">
        <Button
          kind="quiet"
          icon={Plus}
          aria-label={`Add to ${label}`}
          onClick={({ currentTarget }) => choose(currentTarget)}
        >
          Add a file
        </Button>
      </div>
    </Field>
  );
}

export function Settings(props: ModuleFormProps & { isProgram: boolean }): ReactNode {
  const { module, isProgram } = props;
  const at = (...keys: string[]): YamlPath => [...module.path, ...keys];
  const { data } = useStudy();
  const suggestions = suggestNames(useInputNames(props.block.name, module.key as number), 'hole');
  const held = getIn(data, at('resources', 'licences'));
  const listed = (key: string): string[] => itemsOf(getIn(data, at(key))).map(scalarText);
  const setLicences = (chosen: string[]): boolean => {
    const kept = isMapping(held) ? Object.fromEntries(chosen.map((name) => [name, held[name] ?? 1])) : chosen;
    return put(at('resources', 'licences'), chosen.length > 0 ? kept : undefined);
  };
  return (
    <Section title="More settings" isFolded>
      <div className="pair even">
        <ValueField label="Cores" path={at('resources', 'cores')} placeholder="1" />
        <ValueField label="Memory" path={at('resources', 'memory')} isText placeholder="such as 16GB" />
        <ValueField label="Expected time" path={at('resources', 'time')} placeholder="such as 20min" />
        <ValueField label="Most runs at once" path={at('limit')} placeholder="no limit" />
        <ValueField label="Further tries" path={at('retries')} placeholder="0" />
        {isProgram && <ValueField label="Stop after (seconds)" path={at('timeout')} placeholder="never" />}
      </div>
      <NameChips
        label="Licences that a run holds"
        options={keysOf(data.licences)}
        chosen={isMapping(held) ? keysOf(held) : itemsOf(held).map(scalarText)}
        onChange={setLicences}
      />
      <TextField
        label="Files that a run must leave"
        value={listed('outputs').join(', ')}
        placeholder="final.xyz, log.txt"
        isCode
        onCommit={(text) =>
          put(
            at('outputs'),
            text.trim()
              ? text
                  .trim()
                  .split(/\s*,\s*/)
                  .filter(Boolean)
              : undefined,
          )
        }
      />
      <FileList
        label="Run again when these change"
        hint="Files that a run reads are noticed without this."
        path={at('depends')}
        add={(file) => put([...at('depends'), listed('depends').length], file)}
      />
      {isProgram && (
        <>
          <ValueField
            label="Conda environment"
            path={at('conda')}
            isText
            isCode
            placeholder="a name, or env.yaml"
          />
          <ValueField
            label="Container"
            path={at('container')}
            isText
            isCode
            placeholder="docker://debian:12"
          />
          <Field label="Environment">
            <div className="stack">
              <NamedValues path={at('env')} noun="variable" firstName="NAME" suggestions={suggestions} />
            </div>
          </Field>
        </>
      )}
      <ValueField
        label="Only on hosts where"
        path={at('requires')}
        isText
        isCode
        placeholder="host.memoryGb >= 8"
      />
    </Section>
  );
}
