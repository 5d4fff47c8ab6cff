// One run of a job or a block: its command, what it printed and its folder.
import type { ReactNode } from 'react';
import type { CallSummary } from '../../model/run-protocol.js';
import { Callout } from '../controls/messages.js';
import { FileBrowser } from './file-browser.js';
import { Copyable, Facts, Log } from './parts.js';
import { formatDuration, isStudy, partsOfError } from './steps.js';

export function parametersOf({ parameters }: CallSummary): string {
  return parameters.replaceAll('\n', ', ');
}

export function CallDetails({ call }: { call: CallSummary }): ReactNode {
  const { state, results, fix, command, folder, host, ms } = call;
  const hasFailed = state === 'failed';
  const { problem, log } = partsOfError(call);
  return (
    <div className="stack call">
      {hasFailed && <Callout message={problem} fix={fix} />}
      <Facts
        rows={[
          ['Parameters', call.parameters && <code>{parametersOf(call)}</code>],
          ['Results', results && <code className="outcome">{results.replaceAll('\n', ', ')}</code>],
          ['Command', command && <Copyable text={command} what="command" />],
          [
            'Time',
            state === 'reused'
              ? 'None, since it was up to date'
              : `${formatDuration(ms)}${host ? ` on ${host}` : ''}`,
          ],
          ['Log', log && <Log label="Log">{log}</Log>],
          ['Folder', folder && <Copyable text={folder} what="path of the folder" />],
        ]}
      />
      {folder && (
        <FileBrowser
          key={folder}
          folder={folder}
          preferred={isStudy() ? [...(hasFailed ? ['stderr.txt'] : []), 'stdout.txt'] : []}
        />
      )}
      {hasFailed && !folder && !isStudy() && (
        <p className="hint">
          Only the folders of the first ten failures are kept. Try this job to get its own.
        </p>
      )}
    </div>
  );
}
