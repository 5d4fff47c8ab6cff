// Chooses the form for what is selected in a study.
import { Maximize2, Merge, Plus, Repeat } from 'lucide-react';
import type { ComponentType, ReactNode } from 'react';
import { mergeBlocks, renameBlock, wrapInCycle } from '../../model/gricol/blocks.js';
import { renameValue } from '../../model/gricol/expressions.js';
import { findLink } from '../../model/gricol/links.js';
import { type ModuleAddress, modulesOf, removeModules } from '../../model/gricol/modules.js';
import { type BlockEntry, separateBlock, sharersOf, type StudyModel } from '../../model/gricol/study.js';
import { checkName } from '../../model/names.js';
import { scalarText } from '../../model/yaml/data.js';
import { Button } from '../controls/buttons.js';
import { Section, TextField } from '../controls/fields.js';
import { showMenu } from '../controls/menu.js';
import { Callout } from '../controls/messages.js';
import type { CanvasPlace } from '../language.js';
import { opened } from '../state/document.js';
import { applyEdit, showScope } from '../state/drawing.js';
import { useStore } from '../state/store.js';
import { ComputationForm } from './compute-form.js';
import { ConditionForm, CycleForm, ForkForm, MergeForm } from './control-forms.js';
import { type ModuleFormProps, NamedValues, RemoveButton, ValueField } from './fields.js';
import { ReceiveForm, ReplacementForm, SelectionForm } from './file-forms.js';
import { blockId, blocksIn, linkId, linksIn, moduleId, modulesAt, type Stage, STAGES } from './ids.js';
import { ConnectionForm, MessageForm, SourceFields } from './link-form.js';
import { describeModule, describeRuns } from './looks.js';
import { FIRST_ROUNDS, MODULES } from './palette.js';
import { changeStudy, previews, useStudy } from './state.js';
import { FilterForm, ParameterForm, RunCountLine, TableForm, ZipForm } from './sweep-forms.js';

const MODULE_FORMS: Readonly<Record<ModuleAddress['kind'], ComponentType<ModuleFormProps>>> = {
  receive: ReceiveForm,
  table: TableForm,
  zip: ZipForm,
  parameters: ParameterForm,
  where: FilterForm,
  select: SelectionForm,
  replace: ReplacementForm,
  compute: ComputationForm,
};

const STAGE_TITLES: Readonly<Record<Stage, string>> = {
  Parameterisation: 'Parameters',
  Selection: 'From earlier runs',
  Replacement: 'Input files',
  Computation: 'Program',
};

/** Buttons for the commonest additions. The others are in a menu. */
const SHORTCUTS: Readonly<Partial<Record<string, string>>> = {
  'List of values': 'Add a parameter',
  Spreadsheet: 'Paste cells…',
  Skeleton: 'Pick values in an input file…',
};

function StageSection({
  block,
  stage,
  isFolded,
}: {
  block: BlockEntry;
  stage: Stage;
  isFolded?: boolean;
}): ReactNode {
  const modules = modulesAt(block, stage);
  const items = MODULES.filter(({ group }) => group === stage).map((item) => ({
    ...item,
    group: undefined,
    detail: item.description,
    // The block stays selected, and its form shows the new part.
    run: () =>
      applyEdit<StudyModel>((model) => {
        const edit = item.add(model, { scope: [block.name], selection: [] });
        return edit && { text: edit.text };
      }),
  }));
  const title = STAGE_TITLES[stage];
  const more = (
    <Button
      kind="quiet"
      icon={Plus}
      aria-label={`Add to ${title}`}
      onClick={({ currentTarget }) => showMenu(`Add to ${title}`, currentTarget, items)}
    >
      Add
    </Button>
  );
  const shortcuts = modules.length > 0 ? [] : items.filter((item) => SHORTCUTS[item.title]);
  return (
    <Section
      title={isFolded && modules.length > 0 ? `${title} (${modules.length})` : title}
      actions={more}
      isFolded={isFolded}
    >
      {modules.map((module, i) => {
        const Form = MODULE_FORMS[module.kind];
        const isOnly = module.kind === 'compute' && modules.length === 1;
        const remove = !isOnly && (
          <RemoveButton
            what={describeModule(module).title}
            onClick={() => changeStudy((data) => removeModules(data, block.name, [module]))}
          />
        );
        return (
          <div key={`${module.kind} ${i}`} className="stack module">
            <Form block={block} module={module} remove={remove} />
          </div>
        );
      })}
      {shortcuts.length > 0 && (
        <div className="row">
          {shortcuts.map(({ title: name, icon, run }) => (
            <Button key={name} icon={icon} onClick={run}>
              {SHORTCUTS[name]}
            </Button>
          ))}
        </div>
      )}
      {stage === 'Selection' && modules.length === 0 && (
        <p className="hint">The values of earlier blocks are there already. Add their files here.</p>
      )}
      {stage === 'Parameterisation' && <RunCountLine block={block} />}
    </Section>
  );
}

function SolverForm({ block }: { block: BlockEntry }): ReactNode {
  const isAlone =
    block.body.after === undefined && block.cycle === undefined && modulesAt(block, 'Selection').length === 0;
  const stages = [
    'Parameterisation',
    'Replacement',
    ...(isAlone ? [] : ['Selection' as const]),
    'Computation',
  ] as const;
  return stages.map((stage) => (
    <StageSection key={stage} block={block} stage={stage} isFolded={stage === 'Selection'} />
  ));
}

const BLOCK_FORMS = {
  solver: SolverForm,
  condition: ConditionForm,
  fork: ForkForm,
  merge: MergeForm,
  cycle: CycleForm,
};

function SharingNote({ block }: { block: BlockEntry }): ReactNode {
  const sharers = sharersOf(useStudy().blocks, block);
  const names = sharers.length > 3 ? `${sharers.length} other blocks` : sharers.join(' and ');
  return (
    sharers.length > 0 && (
      <Callout
        severity="note"
        message={`Parts of this block are shared, so changes may also apply to ${names}.`}
      >
        <Button onClick={() => changeStudy((data) => separateBlock(data, block.name))}>Separate</Button>
      </Callout>
    )
  );
}

function BlockForm({ block, isOpen }: { block: BlockEntry; isOpen: boolean }): ReactNode {
  const { name, path, kind } = block;
  const Form = BLOCK_FORMS[kind];
  const rename = (to: string): void => {
    if (changeStudy((data) => (renameBlock(data, name, to), [blockId(to)])) && isOpen) showScope([to]);
  };
  const open = kind === 'solver' && !isOpen && (
    <Button icon={Maximize2} title="Shows its data flow" onClick={() => showScope([name])}>
      Open
    </Button>
  );
  return (
    <>
      <div className="stack form">
        <TextField label="Name" value={name} validate={checkName} onCommit={rename} after={open} />
        <ValueField
          label="Description"
          isLabelHidden
          path={[...path, 'description']}
          isText
          placeholder="What it is for"
          rows={scalarText(block.body.description).length > 40 ? 3 : undefined}
        />
        <SourceFields block={block} />
        <SharingNote block={block} />
      </div>
      <Form block={block} />
    </>
  );
}

function StudyForm({ model }: { model: StudyModel }): ReactNode {
  const known = useStore(previews);
  const counts = [...model.blocks.values()].flatMap((block) => {
    const runs = known.get(block.name)?.runs;
    return runs ? [[block.name, describeRuns(runs, block) ?? 'results decide']] : [];
  });
  return (
    <>
      <div className="stack form">
        <ValueField label="What the study is about" path={['description']} isText rows={3} />
      </div>
      <Section title="Constants">
        <p className="hint">Values that every block can use.</p>
        <NamedValues
          path={['constants']}
          noun="constant"
          firstName="constant"
          rename={(data, from, to) => renameValue(data, undefined, ['constants', from], to)}
        />
      </Section>
      {counts.length > 0 && (
        <Section title="Runs">
          <dl className="counts">
            {counts.map(([name, count]) => (
              <div key={name}>
                <dt>{name}</dt>
                <dd>{count}</dd>
              </div>
            ))}
          </dl>
        </Section>
      )}
      <Section title="More settings" isFolded>
        <ValueField
          label="Folder of results"
          path={['output']}
          isText
          placeholder={opened.get().name.replace(/gricol\.ya?ml$/i, 'results')}
        />
        <p className="hint">How many there are of each licence that runs hold:</p>
        <NamedValues path={['licences']} noun="licence" firstName="solver" />
      </Section>
    </>
  );
}

function SeveralBlocks({ names }: { names: readonly string[] }): ReactNode {
  return (
    <div className="stack form">
      <Button
        icon={Repeat}
        onClick={() => changeStudy((data) => [blockId(wrapInCycle(data, names, { rounds: FIRST_ROUNDS }))])}
      >
        Repeat them in a cycle
      </Button>
      <Button icon={Merge} onClick={() => changeStudy((data) => [blockId(mergeBlocks(data, names))])}>
        Merge their points
      </Button>
    </div>
  );
}

function InsideForm({ block, selection }: { block: BlockEntry; selection: readonly string[] }): ReactNode {
  const [id] = selection;
  if (selection.length !== 1) return selection.length === 0 && <BlockForm block={block} isOpen />;
  if (Object.hasOwn(STAGES, id))
    return (
      <>
        <SharingNote block={block} />
        <StageSection block={block} stage={id as Stage} />
      </>
    );
  const module = modulesOf(block).find((each) => moduleId(each) === id)!;
  const Form = MODULE_FORMS[module.kind];
  return (
    <div className="stack form">
      <SharingNote block={block} />
      <Form block={block} module={module} onRename={(key) => [moduleId({ ...module, key })]} />
      {modulesAt(block, 'Parameterisation').some((each) => moduleId(each) === id) && (
        <RunCountLine block={block} />
      )}
    </div>
  );
}

export function StudyInspector({
  model,
  place: { scope, selection },
}: {
  model: StudyModel;
  place: CanvasPlace;
}): ReactNode {
  if (scope.length > 0) return <InsideForm block={model.blocks.get(scope[0])!} selection={selection} />;
  const names = blocksIn(selection);
  if (names.length > 1) return <SeveralBlocks names={names} />;
  if (names.length === 1) return <BlockForm block={model.blocks.get(names[0])!} isOpen={false} />;
  const link = linksIn(selection).map((address) => findLink(model.blocks, address))[0];
  if (!link) return <StudyForm model={model} />;
  return (
    <div className="stack form">
      {link.role === 'receive' ? (
        <MessageForm link={link} onRename={(key) => [linkId({ ...link, key })]} />
      ) : (
        <ConnectionForm
          link={link}
          label={link.role === 'repeat' ? 'A round ends with' : `${link.to} comes after`}
        />
      )}
    </div>
  );
}
