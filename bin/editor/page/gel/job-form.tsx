// A call, and the job or the component that it calls.
import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import {
  type Attribute,
  attributeOf,
  type GelExpression,
  type GelImport,
  type GelJob,
  LISTS,
  valuesFor,
} from '../../../../compiler/frontends/gel/model.js';
import {
  addJob,
  separateJob,
  setAttribute,
  setCall,
  setParameters,
  withArgument,
} from '../../model/gel/definitions.js';
import { scriptOf, setScript } from '../../model/gel/command.js';
import type { GelDocument, GelStep } from '../../model/gel/document.js';
import { callOf, faultOfName, jobNames, renameJob, stepsCalling, usesOf } from '../../model/gel/names.js';
import { constantValue, describeValue, fromTemplate } from '../../model/gel/values.js';
import { Button, IconButton } from '../controls/buttons.js';
import { Section, TextField } from '../controls/fields.js';
import { ComponentFields } from '../tools/component-fields.js';
import { useComponent } from '../tools/components.js';
import { editWorkflow, loopNamesAround } from './edits.js';
import { useFiles, useVariables } from './suggestions.js';
import { NameField, ValueField, ValueList } from './value-fields.js';

export interface StepFormProps {
  readonly document: GelDocument;
  readonly step: GelStep;
}

type Wording = Partial<Record<Attribute['name'], readonly [label: string, example?: string, hint?: string]>>;

const COMMAND: Wording = {
  exec: ['Program'],
  args: ['Arguments', undefined, 'One in each field. No shell reads them.'],
};
/** Shown only if the job has one, since a path as the program does the same. */
const FOLDER: Wording = { dir: ['Folder of the program'] };
const OUTPUT: Wording = { stdout: ['Save its output as', 'It is printed'] };
const FURTHER: Record<string, Wording> = {
  Files: {
    stdin: ['Read its input from'],
    stderr: ['Save its error messages as', 'They are printed'],
    ipdir: ['Add the files of the folder', undefined, 'They are copied in, and passed on.'],
    cmdir: ['Let it read the folder', undefined, 'For reference data, which is not copied or passed on.'],
  },
  Resources: {
    cores: ['Cores', '1'],
    memory: ['Memory', 'Such as 16GB'],
    time: ['Expected time', 'Such as 20min'],
    timeout: ['Stop it after', 'Such as 1:30:00'],
    retries: ['Tries after a failure', '0'],
    licences: ['Licences', 'Such as abaqus 2/10'],
    requires: ['Condition on the host', 'Such as host.memoryGb >= 8'],
  },
  Environment: {
    env: ['Environment variables', 'NAME=value'],
    conda: ['Conda environment', 'A name, or env.yaml'],
    container: ['Container', 'Such as docker://debian:12'],
  },
};

/** The job is looked up when the edit is made, since the text may have changed since the form was drawn. */
function editJob(name: string, operate: (document: GelDocument, job: GelJob) => GelDocument): boolean {
  return editWorkflow((document) =>
    operate(
      document,
      document.script.jobs.find((job) => job.name === name)!,
    ),
  );
}

function setArgument(
  id: string,
  names: readonly string[],
  name: string,
  value: GelExpression | undefined,
  isByName?: boolean,
): boolean {
  return editWorkflow((document) =>
    setCall(document, id, withArgument(callOf(document.step(id))!, names, name, value, isByName)),
  );
}

function Attributes({
  document,
  step,
  job,
  wording,
}: StepFormProps & { job: GelJob; wording: Wording }): ReactNode {
  const [variables, files] = [useVariables(document, step, job.parameters), useFiles()];
  const folder = attributeOf(job, 'dir')
    .map((value) => `${describeValue(value)}/`)
    .at(0);
  const data = [...variables, ...files.data];
  const offered = {
    exec: folder
      ? files.programs.flatMap((each) =>
          each.value.startsWith(folder) ? { ...each, value: each.value.slice(folder.length) } : [],
        )
      : files.programs,
    args: data,
    stdin: data,
    ipdir: files.folders,
    cmdir: files.folders,
    dir: files.folders,
    requires: [],
  };
  return Object.entries(wording).map(([key, [label, placeholder, hint]]) => {
    const name = key as Attribute['name'];
    const values = attributeOf(job, name);
    const set = (next: readonly GelExpression[]): boolean =>
      editJob(job.name, (current, old) => setAttribute(current, old, name, next, current.step(step.id)));
    const shared = {
      label,
      placeholder,
      hint,
      suggestions: offered[name as keyof typeof offered] ?? variables,
    };
    if (LISTS.includes(name))
      return <ValueList key={name} {...shared} noun={label.slice(0, -1)} values={values} onChange={set} />;
    const validate = (text: string): string | undefined =>
      name === 'exec' && text === '' ? 'Name a program.' : undefined;
    return (
      <ValueField
        key={name}
        {...shared}
        validate={validate}
        value={values.at(0)}
        onChange={(value) => set(value ? [value] : [])}
      />
    );
  });
}

function Script({ document, step, job }: StepFormProps & { job: GelJob }): ReactNode {
  const script = scriptOf(job)!;
  const visible = [
    ...[...job.parameters, ...document.script.variables].map(({ name }) => name),
    ...loopNamesAround(step),
  ];
  const variables = useVariables(document, step, job.parameters).map((each) => ({
    ...each,
    value: `"${each.value}"`,
  }));
  return (
    <TextField
      label="Shell script"
      isCode
      rows={Math.min(12, Math.max(3, script.split('\n').length + 1))}
      hint={'It gets a variable as "${name}".'}
      value={script}
      suggestions={variables}
      onCommit={(text) =>
        editJob(job.name, (current, old) => setScript(current, old, text, visible, current.step(step.id)))
      }
    />
  );
}

function Parameters({ document, step, job }: StepFormProps & { job: GelJob }): ReactNode {
  const suggestions = [...useVariables(document, step), ...useFiles().data];
  const names = job.parameters.map(({ name }) => name);
  const given = valuesFor(callOf(step)!, names);
  const setNames = (next: readonly string[]): boolean =>
    editJob(job.name, (current, old) => setParameters(current, old, next));
  return (
    <Section title="Parameters" isFolded={names.length === 0} key={String(names.length === 0)}>
      {job.parameters.map((parameter) => {
        const { name } = parameter;
        const isUsed = usesOf(document, parameter).length > 0;
        return (
          <ValueField
            key={name}
            label={name}
            value={given.get(name)}
            suggestions={suggestions}
            hint={isUsed ? undefined : `To use it, write \${${name}} in the command.`}
            onChange={(value) => setArgument(step.id, names, name, value ?? constantValue(''))}
            after={
              !isUsed && (
                <IconButton
                  icon={X}
                  label={`Remove ${name}`}
                  onClick={() => setNames(names.filter((each) => each !== name))}
                />
              )
            }
          />
        );
      })}
      <TextField
        label="New parameter"
        isLabelHidden
        placeholder="Add a parameter, by its name"
        value=""
        validate={(name) => (name ? faultOfName(name, names) : undefined)}
        onCommit={(name) => setNames([...names, name])}
      />
    </Section>
  );
}

function JobName({ document, name }: { document: GelDocument; name: string }): ReactNode {
  return (
    <NameField
      label="Name"
      value={name}
      taken={jobNames(document)}
      onCommit={(next) => editWorkflow((current) => renameJob(current, name, next))}
    />
  );
}

function JobForm(props: StepFormProps & { job: GelJob }): ReactNode {
  const { document, step, job } = props;
  const others = stepsCalling(document, job.name).length - 1;
  const isSet = (wording: Wording): boolean => job.attributes.some(({ name }) => name in wording);
  return (
    <>
      <Section title="Job">
        <JobName document={document} name={job.name} />
        {scriptOf(job) === undefined ? (
          <Attributes {...props} wording={{ ...(isSet(FOLDER) && FOLDER), ...COMMAND }} />
        ) : (
          <Script {...props} />
        )}
        <Attributes {...props} wording={OUTPUT} />
        {others > 0 && (
          <p className="hint">
            {others === 1 ? 'One other step uses' : `${others} other steps use`} this job, and will change
            with it.{' '}
            <button
              type="button"
              className="link"
              onClick={() => editJob(job.name, (current, old) => separateJob(current, step.id, old))}
            >
              Give this step its own copy
            </button>
          </p>
        )}
      </Section>
      <Parameters {...props} />
      {Object.entries(FURTHER).map(([title, wording]) => (
        <Section key={title} title={title} isFolded={!isSet(wording)}>
          <Attributes {...props} wording={wording} />
        </Section>
      ))}
    </>
  );
}

function ComponentForm({ document, step, imported }: StepFormProps & { imported: GelImport }): ReactNode {
  const component = useComponent(imported.file);
  const [variables, files] = [useVariables(document, step), useFiles()];
  const names = Object.keys(component?.parameters ?? {});
  const values = [...valuesFor(callOf(step)!, names)].filter(([name]) => name !== undefined);
  return (
    <>
      {component && (
        <Section title="Parameters">
          <p className="hint">{component.description}</p>
          <ComponentFields
            component={component}
            values={new Map(values.map(([name, value]) => [name, describeValue(value)]))}
            variables={variables}
            files={files.data}
            isComputed={(value) => value.includes('${')}
            onChange={(name, value) =>
              setArgument(step.id, names, name, value === undefined ? undefined : fromTemplate(value), true)
            }
          />
        </Section>
      )}
      <Section title="Component" isFolded={component !== undefined} key={String(!component)}>
        <JobName document={document} name={imported.name} />
        <p className="hint">From {imported.file}</p>
      </Section>
    </>
  );
}

export function CallForm(props: StepFormProps): ReactNode {
  const { jobs, imports } = props.document.script;
  const { name } = callOf(props.step)!;
  const [job, imported] = [
    jobs.find((each) => each.name === name),
    imports?.find((each) => each.name === name),
  ];
  if (job) return <JobForm {...props} job={job} />;
  if (imported) return <ComponentForm {...props} imported={imported} />;
  const define = (): boolean =>
    editWorkflow((document) => addJob(document, name, { exec: [constantValue(name)] }).document);
  return (
    !props.document.isHole(name) && (
      <Section title="Job">
        <Button onClick={define}>Define the job {name}</Button>
      </Section>
    )
  );
}
