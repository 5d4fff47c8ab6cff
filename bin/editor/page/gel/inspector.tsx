import { Group, Plus, Ungroup, X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { GelName } from '../../../../compiler/frontends/gel/model.js';
import { addDefinition, removeDefinition, setValue } from '../../model/gel/definitions.js';
import type { GelDocument } from '../../model/gel/document.js';
import { usableName, renameVariable, stepsCalling, usesOf } from '../../model/gel/names.js';
import { noteAt, setNote } from '../../model/gel/notes.js';
import { unwrapStep, wrapSteps } from '../../model/gel/steps.js';
import { constantValue } from '../../model/gel/values.js';
import { Button, IconButton } from '../controls/buttons.js';
import { Section, TextField } from '../controls/fields.js';
import { showMenu } from '../controls/menu.js';
import type { CanvasPlace } from '../language.js';
import { applyEdit } from '../state/drawing.js';
import { StepForm } from './container-forms.js';
import { asEdit, editWorkflow } from './edits.js';
import type { StepFormProps } from './job-form.js';
import { type ContainerKind, CONTAINERS } from './looks.js';
import { newHead } from './palette.js';
import { NameField, ValueField } from './value-fields.js';

function Variables({ document }: { document: GelDocument }): ReactNode {
  const { variables } = document.script;
  const names = variables.map(({ name }) => name);
  const add = (): boolean =>
    editWorkflow((current) => addDefinition(current, 'variables', `${usableName('setting', names)} = ""`));
  return (
    <Section title="Variables">
      <p className="hint">A variable holds a setting in one place. Any field can use it as {'${name}'}.</p>
      {variables.map((variable, i) => {
        const edit = (operate: (current: GelDocument, own: typeof variable) => GelDocument): boolean =>
          editWorkflow((current) => operate(current, current.script.variables[i]));
        const isUsed = usesOf(document, variable).length > 0;
        return (
          <div className="row" key={i}>
            <NameField
              label={`Name of variable ${i + 1}`}
              isLabelHidden
              value={variable.name}
              taken={names}
              onCommit={(name) => edit((current, own) => renameVariable(current, own, name))}
            />
            <ValueField
              label={variable.name}
              isLabelHidden
              value={variable.value}
              onChange={(value) =>
                edit((current, own) => setValue(current, own.value, value ?? constantValue('')))
              }
            />
            <IconButton
              icon={X}
              label={isUsed ? `${variable.name} is in use` : `Remove ${variable.name}`}
              disabled={isUsed}
              onClick={() => edit(removeDefinition)}
            />
          </div>
        );
      })}
      <Button icon={Plus} kind="quiet" onClick={add}>
        Add a variable
      </Button>
    </Section>
  );
}

function unusedIn(document: GelDocument): GelName[] {
  const { imports = [], jobs } = document.script;
  return [...imports, ...jobs].filter(({ name }) => stepsCalling(document, name).length === 0);
}

function UnusedJobs({ document }: { document: GelDocument }): ReactNode {
  const unused = unusedIn(document);
  return (
    unused.length > 0 && (
      <Section title="Jobs that no step uses">
        {unused.map(({ name }, i) => (
          <div className="row" key={i}>
            <span className="grow">{name}</span>
            <IconButton
              icon={X}
              label={`Remove ${name}`}
              onClick={() => editWorkflow((current) => removeDefinition(current, unusedIn(current)[i]))}
            />
          </div>
        ))}
      </Section>
    )
  );
}

function Note({ document, step }: StepFormProps): ReactNode {
  const note = noteAt(document, step.outer);
  return (
    <Section title="Note" isFolded={note === ''}>
      <TextField
        label="Note"
        isLabelHidden
        rows={2}
        value={note}
        placeholder="What this step is for"
        hint="It is kept as a comment above the step."
        onCommit={(text) => editWorkflow((current) => setNote(current, current.step(step.id).outer, text))}
      />
    </Section>
  );
}

function showWrapMenu(at: Element): void {
  const wrap = (kind: ContainerKind): boolean =>
    applyEdit((document: GelDocument, { selection }) =>
      asEdit(wrapSteps(document, selection, newHead(document, kind, document.step(selection[0])))),
    );
  showMenu(
    'Put in',
    at,
    Object.entries(CONTAINERS).map(([kind, look]) => ({
      ...look,
      detail: look.description,
      run: () => wrap(kind as ContainerKind),
    })),
  );
}

export function GelInspector({
  model: document,
  place: { selection },
}: {
  model: GelDocument;
  place: CanvasPlace;
}): ReactNode {
  if (selection.length === 0)
    return (
      <>
        <Variables document={document} />
        <UnusedJobs document={document} />
      </>
    );
  const step = selection.length === 1 ? document.step(selection[0]) : undefined;
  return (
    <>
      {step && <StepForm document={document} step={step} />}
      {step && <Note document={document} step={step} />}
      <Section title="Arrange">
        <Button icon={Group} onClick={({ currentTarget }) => showWrapMenu(currentTarget)}>
          Put in a loop or a condition…
        </Button>
        {step?.role === 'container' && (
          <Button
            icon={Ungroup}
            onClick={() => applyEdit((current: GelDocument) => asEdit(unwrapStep(current, step.id)))}
          >
            Remove it, and keep its steps
          </Button>
        )}
      </Section>
    </>
  );
}
