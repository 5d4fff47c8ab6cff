// A job from a command line.
import { type ReactNode, useState } from 'react';
import { Failure } from '../../../../compiler/diagnostics/failure.js';
import type { GelCall } from '../../../../compiler/frontends/gel/model.js';
import { jobFromCommand } from '../../model/gel/command.js';
import { addJob } from '../../model/gel/definitions.js';
import type { GelDocument, GelStep } from '../../model/gel/document.js';
import { faultOfName, usableName, jobNames } from '../../model/gel/names.js';
import { focusCanvas } from '../canvas/commands.js';
import { Button } from '../controls/buttons.js';
import { Dialog } from '../controls/dialog.js';
import { Field, TextField } from '../controls/fields.js';
import type { TextEdit } from '../language.js';
import { applyEdit } from '../state/drawing.js';
import { folderEntries } from '../state/files.js';
import { closeDialog } from '../state/layout.js';
import { loopNamesAround } from './edits.js';
import { useFiles, useVariables } from './suggestions.js';

interface NewJobProps {
  readonly document: GelDocument;
  /** Where it will be called. */
  readonly step: GelStep;
  readonly isTest?: boolean;
  /** Puts the call in a document that has the new definition. */
  readonly use: (document: GelDocument, call: GelCall) => TextEdit;
}

export function NewJobDialog({ document, step, isTest, use }: NewJobProps): ReactNode {
  const [line, setLine] = useState('');
  const [typedName, setName] = useState('');
  const suggestions = [
    ...useVariables(document, step),
    ...useFiles().data.map((file) => ({ ...file, isInserted: true })),
  ];
  const loops = loopNamesAround(step);
  const define = (current: GelDocument): ReturnType<typeof addJob> => {
    const visible = [...loops, ...current.script.variables.map(({ name }) => name)];
    const { name, attributes } = jobFromCommand(
      line,
      visible,
      folderEntries.get().map(({ path }) => path),
    );
    return addJob(current, typedName || name, attributes, loops);
  };
  let preview: { name: string; source: string } | undefined;
  let error: string | undefined;
  try {
    const { document: next, call } = define(document);
    const { start, end } = next.definitionAt(next.script.jobs.at(-1)!.span);
    preview = { name: call.name, source: next.text.slice(start, end) };
  } catch (failure) {
    if (!(failure instanceof Failure)) throw failure;
    error = line.trim() === '' ? undefined : `${failure.message} ${failure.fix}`;
  }
  const nameFault = typedName === '' ? undefined : faultOfName(typedName, jobNames(document));
  const add = (): void => {
    const isDone =
      preview &&
      !nameFault &&
      applyEdit((current: GelDocument) => {
        const { document: next, call } = define(current);
        return use(next, call);
      });
    if (!isDone) return;
    closeDialog();
    setTimeout(focusCanvas);
  };
  return (
    <Dialog
      title={isTest ? 'New test' : 'New job'}
      actions={
        <>
          <Button onClick={closeDialog}>Cancel</Button>
          <Button kind="primary" disabled={!preview || nameFault !== undefined} onClick={add}>
            Add
          </Button>
        </>
      }
    >
      <div className="stack" onKeyDown={(event) => event.key === 'Enter' && (event.preventDefault(), add())}>
        <TextField
          label="Command"
          isCode
          isLive
          rows={2}
          value={line}
          onCommit={setLine}
          suggestions={suggestions}
          placeholder={isTest ? 'grep -l unfinished *.log || true' : 'sort names.txt > sorted.txt'}
          error={error}
          hint={
            isTest
              ? 'A test says yes by printing anything. It must not fail, so end a grep with || true.'
              : 'As you would type it in a terminal. It runs in a folder with the files of the steps before it, and ${name} stands for a variable.'
          }
        />
        <TextField
          label="Name"
          isLive
          value={typedName}
          onCommit={setName}
          placeholder={preview?.name ?? usableName('', jobNames(document))}
          error={nameFault}
        />
        {preview && (
          <Field label="In the file">
            <pre className="log">{preview.source}</pre>
          </Field>
        )}
      </div>
    </Dialog>
  );
}
