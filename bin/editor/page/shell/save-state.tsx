// Whether the file holds what the page shows, and what to do if it does not.
import { Check } from 'lucide-react';
import type { ReactNode } from 'react';
import type { EditConflict } from '../../model/changes.js';
import { Button } from '../controls/buttons.js';
import { Callout } from '../controls/messages.js';
import { documentText, opened } from '../state/document.js';
import { notifyOfError } from '../state/notices.js';
import { saveNow, saveState, settleConflicts } from '../state/saving.js';
import { useStore } from '../state/store.js';

const WORDS = {
  saved: 'Saved',
  saving: 'Saving…',
  absent: 'New file',
  failed: 'Not saved',
  conflict: 'Not saved',
};

export const save = (): void => void saveNow().catch(notifyOfError);

export function SaveLabel(): ReactNode {
  const { kind } = useStore(saveState);
  const isRemoved = kind === 'absent' && documentText.get() !== '';
  return (
    <span id="save-state" data-state={kind}>
      {kind === 'saved' && <Check size={13} aria-hidden />}
      {isRemoved ? 'Not saved' : WORDS[kind]}
    </span>
  );
}

/** Both languages have comments of this form. */
function keepBoth({ mine, theirs }: EditConflict): string {
  return mine + theirs.replaceAll(/^( *)(?=.)/gm, '$1# ');
}

function download(): void {
  const href = URL.createObjectURL(new Blob([documentText.get()]));
  Object.assign(document.createElement('a'), { href, download: opened.get().name }).click();
}

export function SaveBanner(): ReactNode {
  const state = useStore(saveState);
  const { name } = opened.get();
  if (state.kind === 'failed')
    return (
      <div className="banner" role="alert">
        <Callout message={state.failure.message} fix={state.failure.fix}>
          <Button onClick={save}>Try again</Button>
          <Button onClick={download}>Download the text</Button>
        </Callout>
      </div>
    );
  if (state.kind === 'absent' && documentText.get() !== '')
    return (
      <div className="banner" role="alert">
        <Callout
          severity="warning"
          message={`${name} has been removed or renamed.`}
          fix="Your next edit makes it again."
        >
          <Button onClick={save}>Save it again</Button>
        </Callout>
      </div>
    );
  if (state.kind !== 'conflict') return undefined;
  return (
    <div className="banner" role="alert">
      <Callout
        severity="warning"
        message={`Another editor has changed the same lines of ${name}.`}
        fix="Nothing is saved until you choose. All other changes of both are kept."
      >
        <Button onClick={() => settleConflicts(({ mine }) => mine)}>Keep mine</Button>
        <Button onClick={() => settleConflicts(({ theirs }) => theirs)}>Keep theirs</Button>
        <Button kind="primary" onClick={() => settleConflicts(keepBoth)}>
          Keep mine, and theirs as comments
        </Button>
      </Callout>
      <div className="conflicts">
        <h3>Mine</h3>
        <h3>Theirs</h3>
        {state.conflicts
          .flatMap(({ mine, theirs }) => [mine, theirs])
          .map((lines, i) => (
            <pre key={i}>{lines || '(removed)'}</pre>
          ))}
      </div>
    </div>
  );
}
