// One run of a study: its values, how it was made, and the runs on either side of it.
import { FolderOpen, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatCount } from '../../../../runtime/plugins/monitor/words.js';
import type { RelatedRun, RelatedRuns, RunProvenance } from '../../model/results-protocol.js';
import { Button, IconButton } from '../controls/buttons.js';
import { Dialog } from '../controls/dialog.js';
import { Section } from '../controls/fields.js';
import { Callout } from '../controls/messages.js';
import { FileBrowser } from '../run/file-browser.js';
import { Copyable, Facts } from '../run/parts.js';
import { formatDuration, formatMoment } from '../run/steps.js';
import { showDialog } from '../state/layout.js';
import { useRequest } from '../state/server.js';
import { shownRun } from './state.js';
import { STATUS_COLOURS } from './table.js';

/** What the runs of a block share says nothing about any one of them. */
function describe({ parameters }: RelatedRun, all: readonly RelatedRun[]): string {
  const entries = Object.entries(parameters);
  const differing = entries.filter(([name, text]) => all.some((other) => other.parameters[name] !== text));
  return (
    (differing.length > 0 ? differing : entries).map((pair) => pair.join('=')).join(', ') || 'Its only run'
  );
}

function Relatives({ groups, own }: { groups: readonly RelatedRuns[]; own?: string }): ReactNode {
  return (
    <ol className="lineage">
      {groups.map(({ block, count, runs }) => (
        <li key={block}>
          <b>{block}</b> {count > 1 && <span className="muted">{formatCount(count)} runs</span>}
          {runs.map((run) => (
            <button key={run.id} type="button" className="link" onClick={() => shownRun.set(run.id)}>
              {describe(run, runs)}
              {run.status !== 'finished' && ` (${run.status})`}
            </button>
          ))}
          {count > runs.length && <p className="hint">and {formatCount(count - runs.length)} more</p>}
        </li>
      ))}
      {own && (
        <li className="own">
          <b>{own}</b> <span className="muted">this run</span>
        </li>
      )}
    </ol>
  );
}

function showFiles({ block, folder, inputs, status }: RunProvenance): void {
  showDialog(
    <Dialog title={`Files of a run of ${block}`} isWide>
      <Copyable text={folder} what="path of the folder" />
      <div className="tall">
        <FileBrowser
          folder={folder}
          inputs={inputs}
          preferred={[...(status === 'failed' ? ['stderr.txt'] : []), 'stdout.txt']}
        />
      </div>
    </Dialog>,
  );
}

function Provenance({ run }: { run: RunProvenance }): ReactNode {
  const {
    status,
    error,
    parameters,
    results,
    command,
    host,
    started,
    seconds,
    execution,
    ancestors,
    children,
  } = run;
  const values = (all: Readonly<Record<string, string>>, className?: string) =>
    Object.entries(all).map(
      ([name, text]) =>
        [
          name,
          <code key={name} className={className}>
            {text}
          </code>,
        ] as const,
    );
  const given = execution?.given.filter((word) => /^\w+=/.test(word)).join(' ');
  const madeBy =
    execution &&
    `${execution.study}${execution.isSameText ? '' : ', before its latest edit'}${given ? `, with ${given}` : ''}`;
  return (
    <div className="scroll">
      <div className="stack">
        {error && <Callout message={error} />}
        {status === 'superseded' && (
          <Callout severity="note" message="The study would no longer make this run as it is." />
        )}
        <Facts
          rows={[
            ...values(results, 'outcome'),
            ...values(parameters).filter(([name]) => !Object.hasOwn(results, name)),
          ]}
        />
        <Button icon={FolderOpen} onClick={() => showFiles(run)}>
          See its files
        </Button>
      </div>
      <Section title="How it was made">
        <Facts
          rows={[
            ['Command', command && <Copyable text={command} what="command" />],
            ['Study', madeBy ?? 'None: a program has recorded it'],
            ['Started', formatMoment(started)],
            ['Took', seconds !== undefined && formatDuration(1000 * seconds)],
            ['Host', host],
            ['Run', <code key="id">{run.id}</code>],
          ]}
        />
      </Section>
      {ancestors.length > 0 && (
        <Section title="Where it came from">
          <Relatives groups={ancestors} own={run.block} />
        </Section>
      )}
      {children.length > 0 && (
        <Section title="What it led to">
          <Relatives groups={children} />
        </Section>
      )}
    </div>
  );
}

export function RunDetails({ id, version }: { id: string; version: string }): ReactNode {
  const { output, failure } = useRequest('results.run', { id }, version);
  const close = (): void => {
    shownRun.set(undefined);
    (
      document.querySelector<HTMLElement>('.runs') ??
      document.querySelector<HTMLElement>('.results nav .choices')
    )?.focus();
  };
  return (
    <aside
      className="card run-details"
      aria-label="Selected run"
      onKeyDown={({ key }) => key === 'Escape' && close()}
    >
      <div className="bar">
        <h2>{output?.block}</h2>
        <span className="grow">
          {output && <span className={`status ${STATUS_COLOURS[output.status]}`}>{output.status}</span>}
        </span>
        <IconButton icon={X} label="Close the run" keys="Esc" onClick={close} />
      </div>
      {failure && <Callout message={failure.message} fix={failure.fix} />}
      {output && <Provenance run={output} />}
    </aside>
  );
}
