// Makes a component from a command line, an ACD file or a CWL tool, and lets the user put its form right.
import { ArrowLeft, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Failure } from '../../../../compiler/diagnostics/failure.js';
import {
  type ComponentParameter,
  PARAMETER_TYPES,
  wantedInstead,
} from '../../../../runtime/workflows/component-parts.js';
import { checkName, freeName } from '../../model/names.js';
import { type ComponentDraft, fixParameter, printDraft, renameParameter } from '../../model/tools/draft.js';
import { draftFrom, MOST_TOOL_BYTES } from '../../model/tools/import.js';
import { Button, IconButton } from '../controls/buttons.js';
import { Dialog } from '../controls/dialog.js';
import { Section, SelectField, TextField } from '../controls/fields.js';
import { Callout } from '../controls/messages.js';
import { listFilesAgain } from '../state/files.js';
import { closeDialog } from '../state/layout.js';
import { notify } from '../state/notices.js';
import { checkAgain } from '../state/problems.js';
import { request } from '../state/server.js';
import { useAttempt } from './attempt.js';
import { decodeText, type FileBytes, OpenFileButton } from './bytes.js';
import { components, knownFiles, listComponentsAgain } from './components.js';

const TITLE = 'New component';
const TYPE_LABELS: Readonly<Record<ComponentParameter['type'], string>> = {
  text: 'Text',
  integer: 'Whole number',
  number: 'Number',
  boolean: 'Yes or no',
  choice: 'Choice',
  file: 'Input file',
  folder: 'Input folder',
  output: 'Output file',
};

function SourceStep(props: {
  text: string;
  onType: (text: string) => void;
  onRead: (draft: ComponentDraft) => void;
}): ReactNode {
  const { text, onType, onRead } = props;
  const [failure, attempt] = useAttempt();
  const read = (source: string, fileName?: string): void => {
    const draft = draftFrom(source, knownFiles(), fileName);
    onRead({
      ...draft,
      name: freeName(
        draft.name,
        components.get().map(({ component }) => component.name),
      ),
    });
  };
  const readTyped = async (): Promise<void> => {
    const program = text.trim();
    read((/^\w+$/.test(program) && (await request('components.acd', { program }))) || text);
  };
  const open = async (opened: Promise<FileBytes>): Promise<void> =>
    read(decodeText(await opened).text, (await opened).name);
  return (
    <Dialog
      title={TITLE}
      actions={
        <>
          <OpenFileButton
            accept=".acd,.cwl,.json,.yaml,.yml"
            mostBytes={MOST_TOOL_BYTES}
            onOpen={(file) => attempt(() => open(file))}
          />
          <span className="grow" />
          <Button kind="primary" disabled={!text.trim()} onClick={() => attempt(readTyped)}>
            Continue
          </Button>
        </>
      }
    >
      <p className="muted">
        A component gives a program a form, and puts it in the palette of every workflow and study in this
        folder.
      </p>
      <TextField
        label="A command that works, or a description of the tool"
        hint="Paste a command line, an EMBOSS ACD file or a CWL tool. For an installed EMBOSS program, its name is enough."
        placeholder="blastn -query reads.fa -db genes -evalue 1e-10 -out hits.tsv"
        value={text}
        rows={7}
        isCode
        isLive
        onCommit={onType}
      />
      {failure && <Callout message={failure.message} fix={failure.fix} />}
    </Dialog>
  );
}

function ParameterRow(props: {
  draft: ComponentDraft;
  name: string;
  change: (next: () => ComponentDraft) => void;
}): ReactNode {
  const { draft, name, change } = props;
  const parameter = draft.parameters[name];
  const set = (part: Partial<ComponentParameter>): void =>
    change(() => ({ ...draft, parameters: { ...draft.parameters, [name]: { ...parameter, ...part } } }));
  const types = PARAMETER_TYPES.filter((type) => type !== 'choice' || parameter.type === 'choice');
  const wanted = parameter.default !== undefined && wantedInstead(parameter, parameter.default);
  return (
    <div className="parameter-row">
      <TextField
        label={`Name of ${name}`}
        isLabelHidden
        isCode
        value={name}
        validate={checkName}
        onCommit={(to) => change(() => renameParameter(draft, name, to))}
      />
      <SelectField
        label={`Type of ${name}`}
        isLabelHidden
        value={parameter.type}
        options={types.map((value) => ({ value, label: TYPE_LABELS[value] }))}
        onCommit={(type) =>
          set({
            type,
            choices: undefined,
            ...(!/integer|number/.test(type) && { min: undefined, max: undefined }),
          })
        }
      />
      <TextField
        label={`Default of ${name}`}
        isLabelHidden
        value={parameter.default ?? ''}
        placeholder={parameter.optional ? 'not set' : 'must be given'}
        suggestions={parameter.choices?.map((value) => ({ value }))}
        error={wanted ? `Give ${wanted}.` : undefined}
        onCommit={(value) => set({ default: value || undefined })}
      />
      <TextField
        label={`Description of ${name}`}
        isLabelHidden
        value={parameter.description ?? ''}
        onCommit={(text) => set({ description: text || undefined })}
      />
      <IconButton
        icon={X}
        label={`Leave ${name} out of the form`}
        onClick={() => change(() => fixParameter(draft, name))}
      />
    </div>
  );
}

function FormStep({ first, onBack }: { first: ComponentDraft; onBack: () => void }): ReactNode {
  const [draft, setDraft] = useState(first);
  const [failure, attempt] = useAttempt();
  const file = `${draft.name}.component.yaml`;
  const names = Object.keys(draft.parameters);
  const create = async (): Promise<void> => {
    if (!draft.description.trim())
      throw new Failure('The component has no description.', 'Say in a sentence what it does.');
    await request('components.create', { file, text: printDraft(draft) });
    await Promise.all([listComponentsAgain(), listFilesAgain()]);
    checkAgain();
    closeDialog();
    notify({ message: `${draft.name} is in the palette.`, detail: `It is saved as ${file}.` });
  };
  return (
    <Dialog
      title={TITLE}
      isWide
      actions={
        <>
          <Button icon={ArrowLeft} onClick={onBack}>
            Back
          </Button>
          <span className="grow">{failure && <Callout message={failure.message} fix={failure.fix} />}</span>
          <Button kind="primary" onClick={() => attempt(create)}>
            Create the component
          </Button>
        </>
      }
    >
      <div className="component-head">
        <TextField
          label="Name"
          value={draft.name}
          validate={checkName}
          onCommit={(name) => setDraft({ ...draft, name })}
        />
        <TextField
          label="What it does"
          value={draft.description}
          onCommit={(description) => setDraft({ ...draft, description })}
        />
      </div>
      {draft.notes.map((note) => (
        <Callout key={note} severity="note" message={note} />
      ))}
      {names.length === 0 ? (
        <p className="muted">The command has no values, so the form will ask for none.</p>
      ) : (
        <div className="parameter-row column-heads" aria-hidden>
          {['Parameter', 'Type', 'Default', 'Description'].map((heading) => (
            <span key={heading}>{heading}</span>
          ))}
        </div>
      )}
      {names.map((name, i) => (
        <ParameterRow key={i} draft={draft} name={name} change={(next) => attempt(() => setDraft(next()))} />
      ))}
      <Section title={file} isFolded>
        <pre className="file-text">{printDraft(draft)}</pre>
      </Section>
    </Dialog>
  );
}

export function NewComponentDialog(): ReactNode {
  const [text, setText] = useState('');
  const [draft, setDraft] = useState<ComponentDraft>();
  return draft ? (
    <FormStep first={draft} onBack={() => setDraft(undefined)} />
  ) : (
    <SourceStep text={text} onType={setText} onRead={setDraft} />
  );
}
