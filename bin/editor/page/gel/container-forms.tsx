// The heads of loops, conditions and folders.
import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import type { GelCall, GelExpression, Statement } from '../../../../compiler/frontends/gel/model.js';
import { setCall, setHead } from '../../model/gel/definitions.js';
import type { GelDocument } from '../../model/gel/document.js';
import { type GelLoop, jobNames, renameVariable } from '../../model/gel/names.js';
import { constantValue } from '../../model/gel/values.js';
import { IconButton, Segments } from '../controls/buttons.js';
import { Field, Section, SelectField } from '../controls/fields.js';
import { showDialog } from '../state/layout.js';
import { editWorkflow } from './edits.js';
import { CallForm, type StepFormProps } from './job-form.js';
import { NewJobDialog } from './new-job.js';
import { newCall } from './palette.js';
import { useFiles, useVariables } from './suggestions.js';
import { NameField, ValueField, ValueList } from './value-fields.js';

function changeHead(id: string, change: object): boolean {
  return editWorkflow((document) =>
    setHead(document, id, { ...document.step(id).statement, ...change } as Statement),
  );
}

const required = (value: GelExpression | undefined): GelExpression => value ?? constantValue('');

function LoopForm({ document, step, loop }: StepFormProps & { loop: GelLoop }): ReactNode {
  const [variables, files] = [useVariables(document, step), useFiles()];
  const { name } = loop.variable;
  const isParallel = loop.kind.startsWith('p');
  const over = 'over' in loop ? loop.over : undefined;
  const rename = (next: string): boolean =>
    editWorkflow((current) =>
      renameVariable(current, (current.step(step.id).statement as GelLoop).variable, next),
    );
  const setItems = (items: readonly GelExpression[]): boolean =>
    changeHead(step.id, { items: items.length > 0 ? items : [constantValue('')] });
  return (
    <Section title="Loop">
      {'from' in loop ? (
        <div className="row">
          {(['from', 'to'] as const).map((key) => (
            <ValueField
              key={key}
              label={key === 'from' ? 'From' : 'To'}
              value={loop[key]}
              suggestions={variables.map((each) => ({ ...each, isInserted: false }))}
              onChange={(value) => changeHead(step.id, { [key]: required(value) })}
            />
          ))}
        </div>
      ) : over === 'values' ? (
        <ValueList
          label="Values"
          noun="Value"
          values={loop.items}
          suggestions={variables}
          onChange={setItems}
        />
      ) : (
        <ValueField
          label={over === 'files' ? 'Files' : 'Table'}
          hint={
            over === 'files'
              ? 'A pattern such as *.fasta, for the files that are there when the loop begins.'
              : 'A CSV, TSV or xlsx file with a header.'
          }
          value={loop.items[0]}
          suggestions={[...(over === 'files' ? files.patterns : files.tables), ...variables]}
          onChange={(value) => setItems([required(value)])}
        />
      )}
      <NameField
        label="Variable"
        value={name}
        onCommit={rename}
        hint={`Steps inside can use \${${name}${over === 'table' ? '.column' : ''}}.`}
      />
      <Field
        label="Rounds"
        hint={
          isParallel
            ? 'All start from the same files, so each needs names of its own for what it writes.'
            : 'Each gets the files that the one before has left.'
        }
      >
        <Segments
          label="Rounds"
          value={isParallel ? 'p' : ''}
          options={[
            { value: 'p', label: 'All at once' },
            { value: '', label: 'In turn' },
          ]}
          onChange={(prefix) => changeHead(step.id, { kind: loop.kind.replace(/^p?/, prefix) })}
        />
      </Field>
    </Section>
  );
}

function TestForm({ document, step, test }: StepFormProps & { test: GelCall }): ReactNode {
  const { id, statement } = step;
  const isHole = document.isHole(test.name);
  const use = (next: GelDocument, call: GelCall) => ({ text: setCall(next, id, call).text, select: [id] });
  return (
    <>
      <Section title="Condition">
        <SelectField
          label="Test"
          value={test.name}
          options={[
            ...(isHole ? [{ value: test.name, label: 'Choose a job, or add one' }] : []),
            ...jobNames(document),
          ]}
          hint={`${statement.kind === 'if' ? 'The answer is yes if' : 'The loop goes on as long as'} this job prints anything.`}
          onCommit={(name) =>
            editWorkflow((current) => setCall(current, id, newCall(current, name, current.step(id))))
          }
          after={
            <IconButton
              icon={Plus}
              label="New test"
              onClick={() => showDialog(<NewJobDialog document={document} step={step} isTest use={use} />)}
            />
          }
        />
      </Section>
      <CallForm document={document} step={step} />
    </>
  );
}

function FolderForm({ document, step, folder }: StepFormProps & { folder: GelExpression }): ReactNode {
  return (
    <Section title="Folder">
      <ValueField
        label="Folder"
        hint="The files that the steps inside write end up here, so parallel rounds can use the same names."
        value={folder}
        suggestions={useVariables(document, step)}
        onChange={(value) => changeHead(step.id, { folder: required(value) })}
      />
    </Section>
  );
}

export function StepForm(props: StepFormProps): ReactNode {
  const { statement } = props.step;
  if ('variable' in statement) return <LoopForm {...props} loop={statement} />;
  if ('test' in statement) return <TestForm {...props} test={statement.test} />;
  return statement.kind === 'into' ? (
    <FolderForm {...props} folder={statement.folder} />
  ) : (
    <CallForm {...props} />
  );
}
