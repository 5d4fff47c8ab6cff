// Where and how the workflow runs.
import type { ReactNode } from 'react';
import type { RunState } from '../../model/run-protocol.js';
import { Button, Segments } from '../controls/buttons.js';
import { Dialog } from '../controls/dialog.js';
import { CheckField, Field, TextField } from '../controls/fields.js';
import { folderEntries } from '../state/files.js';
import { closeDialog, showDialog } from '../state/layout.js';
import { useStore } from '../state/store.js';
import { configureRun, runState } from './state.js';
import { callNoun, isStudy } from './steps.js';

const PLACES = [
  { value: 'local', label: 'This computer' },
  { value: 'cluster', label: 'The cluster' },
] as const;

function Folders({ settings }: RunState): ReactNode {
  const folders = useStore(folderEntries).flatMap(({ path, kind }) =>
    kind === 'folder' ? { value: path } : [],
  );
  return (
    <>
      <TextField
        label="Input folder"
        value={settings.input}
        placeholder="None"
        hint="The first job gets a copy of its files. It is never changed."
        suggestions={[...folders, { value: '.', detail: "The workflow's own folder" }]}
        onCommit={(input) => configureRun({ input })}
      />
      <TextField
        label="Output folder"
        value={settings.output}
        hint="It gets the files that the last job leaves."
        validate={(text) => (text.trim() ? undefined : 'The results need a folder.')}
        onCommit={(output) => configureRun({ output })}
      />
    </>
  );
}

export function RunSettingsForm(): ReactNode {
  const state = useStore(runState);
  if (!state) return undefined;
  const { settings, cluster, cores } = state;
  const onCluster = cluster
    ? `The workers of ${cluster}, which are started under Hosts.`
    : 'No cluster is set up yet. Do that under Hosts.';
  return (
    <>
      {!isStudy() && <Folders {...state} />}
      <Field label="Run on" hint={settings.place === 'cluster' && onCluster}>
        <Segments
          label="Run on"
          value={settings.place}
          options={PLACES}
          onChange={(place) => configureRun({ place })}
        />
      </Field>
      {settings.place === 'local' && (
        <TextField
          label={`${isStudy() ? 'Runs' : 'Jobs'} at once`}
          value={settings.workers ? String(settings.workers) : ''}
          placeholder={`One for each of the ${cores} cores`}
          validate={(text) =>
            /^\s*([1-9]\d{0,2})?\s*$/.test(text) ? undefined : 'Give a whole number from 1 to 999.'
          }
          onCommit={(text) => configureRun({ workers: Number(text) })}
        />
      )}
      <CheckField
        label={`Go on when a ${callNoun()} fails`}
        value={settings.keepsGoing}
        hint={settings.keepsGoing && 'Only what follows from the failure is left out.'}
        onCommit={(keepsGoing) => configureRun({ keepsGoing })}
      />
    </>
  );
}

export function showRunSettings(): void {
  showDialog(
    <Dialog
      title="Run settings"
      actions={
        <Button kind="primary" onClick={closeDialog}>
          Done
        </Button>
      }
    >
      <RunSettingsForm />
    </Dialog>,
  );
}
