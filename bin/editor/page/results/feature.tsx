// The view of results: a study's runs, or the files that a GEL workflow has made.
import './results.css';
import { ChartLine, FolderOpen, Play, Repeat, Table2 } from 'lucide-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { formatCount } from '../../../../runtime/plugins/monitor/words.js';
import { isUnderWay } from '../../model/run-protocol.js';
import { Button } from '../controls/buttons.js';
import { Callout, EmptyState } from '../controls/messages.js';
import type { EditorFeature } from '../feature.js';
import { ChoiceList } from '../run/choice-list.js';
import { FileBrowser } from '../run/file-browser.js';
import { Copyable, Log, Spinner } from '../run/parts.js';
import { forecastState, isBusy, runState, startRun } from '../run/state.js';
import { isStudy, sumOf } from '../run/steps.js';
import { opened } from '../state/document.js';
import { folderEntries } from '../state/files.js';
import { useRequest } from '../state/server.js';
import { useStore } from '../state/store.js';
import { BlockResultsView } from './block.js';
import { CycleResults } from './convergence.js';
import { RunDetails } from './run-details.js';
import { RESULTS_VIEW, shownResults, shownRun } from './state.js';

/** The study may be running from a terminal, of which the editor hears nothing. */
const POLL_MS = 1500;
/** However many the runs, reading them takes no more than one part in so many of the time. */
const PAUSE_FACTOR = 8;

function RunButton(): ReactNode {
  return (
    !isBusy(useStore(runState)) && (
      <Button icon={Play} onClick={() => startRun()}>
        Run it now
      </Button>
    )
  );
}

function NoResults({ icon }: { icon: typeof Play }): ReactNode {
  const isLive = isUnderWay(useStore(runState)?.run);
  return (
    <EmptyState icon={icon} title="There are no results yet">
      <p>
        {isStudy()
          ? 'Each run appears here as soon as it has ended.'
          : 'The files appear here once the workflow has come to its end.'}
      </p>
      {isLive ? <Spinner label="Running" /> : <RunButton />}
    </EmptyState>
  );
}

function StudyResults(): ReactNode {
  const { run } = useStore(runState) ?? {};
  const [chosen, selected] = [useStore(shownResults), useStore(shownRun)];
  const [tick, setTick] = useState(0);
  const askedAt = useRef(0);
  const isLive = isUnderWay(run);
  const { output, failure, isLoading } = useRequest(
    'results.overview',
    {},
    `${tick} ${run?.started} ${isLive}`,
  );
  useEffect(() => {
    if (isLoading) return void (askedAt.current = performance.now());
    const pause = Math.max(POLL_MS, PAUSE_FACTOR * (performance.now() - askedAt.current));
    const timer = setInterval(() => document.hidden || setTick((count) => count + 1), pause);
    return () => clearInterval(timer);
  }, [isLoading]);
  if (failure) return <Callout message={failure.message} fix={failure.fix} />;
  if (!output)
    return (
      <p className="empty row">
        <Spinner label="Reading" /> Reading the results
      </p>
    );
  const { blocks, cycles, version, change } = output;
  if (blocks.length === 0) return <NoResults icon={ChartLine} />;

  // The last block that has a result to plot is most likely the one that is wanted.
  const hasPlot = blocks.findLast(
    ({ finished, columns }) => finished > 2 && columns.some(({ kind }) => kind === 'result'),
  );
  const cycle = cycles.find(({ name }) => name === chosen)?.name;
  const block = blocks.find(({ name }) => name === chosen) ?? hasPlot ?? blocks[0];
  const choices = blocks.flatMap(({ name, finished, failed }) => [
    {
      id: name,
      content: (
        <>
          <Table2 size={14} aria-hidden />
          <span className="grow">{name}</span>
          {failed > 0 && (
            <span className="status threw" title="Failed">
              {formatCount(failed)}
            </span>
          )}
          <small>{formatCount(finished)}</small>
        </>
      ),
    },
    ...cycles
      .filter((each) => each.block === name)
      .map((each) => ({
        id: each.name,
        content: (
          <>
            <Repeat size={14} aria-hidden />
            <span className="grow">{each.name}</span>
            <small>rounds</small>
          </>
        ),
      })),
  ]);
  return (
    <div className="results">
      <nav className="listing" aria-label="Blocks with results">
        <ChoiceList
          label="Blocks"
          choices={choices}
          chosen={cycle ?? block.name}
          onChoose={(name) => (shownResults.set(name), shownRun.set(undefined))}
        />
      </nav>
      <div className="stack" onKeyDown={({ key }) => key === 'Escape' && shownRun.set(undefined)}>
        {change && !isLive && (
          <Callout
            severity="warning"
            message={`These results may be out of date: ${change} since the study last ran.`}
          >
            <RunButton />
          </Callout>
        )}
        {cycle ? (
          <CycleResults key={cycle} cycle={cycle} version={version} />
        ) : (
          <BlockResultsView key={block.name} block={block} version={version} />
        )}
      </div>
      {selected && <RunDetails id={selected} version={version} />}
    </div>
  );
}

function WorkflowResults(): ReactNode {
  const { run, settings } = useStore(runState) ?? {};
  const due = sumOf(useStore(forecastState).forecast?.steps ?? [], 'due');
  const entries = useStore(folderEntries);
  const version = `${run?.started} ${run?.state}`;
  const { output, failure } = useRequest('outputs.list', settings && { folder: settings.output }, version);
  if (failure) return <Callout message={failure.message} fix={failure.fix} />;
  if (!output) return undefined;
  if (output.count === 0 && run?.state !== 'finished') return <NoResults icon={FolderOpen} />;
  if (output.count === 0)
    return (
      <div className="stack outputs">
        <Callout
          severity="note"
          message="The last run has left no files here."
          fix="To keep what a job prints, give it a file for its output."
        />
        {run!.log && <Log label="What it has printed">{run!.log}</Log>}
      </div>
    );
  const prefix = settings!.input === '.' ? '' : `${settings!.input}/`;
  const inputs = entries.flatMap(({ path }) => (path.startsWith(prefix) ? path.slice(prefix.length) : []));
  const { folder } = output;
  return (
    <div className="stack outputs">
      <header className="row">
        <h2>Output files</h2>
        <Copyable
          text={folder.startsWith('/') ? folder : `${opened.get().folder}/${folder}`}
          what="path of the folder"
        />
      </header>
      {isUnderWay(run) && (
        <Callout
          severity="note"
          message="These files are from an earlier run."
          fix="They are replaced when this one has come to its end."
        />
      )}
      {!isUnderWay(run) && due > 0 && (
        <Callout
          severity="warning"
          message={`These files may be out of date: ${formatCount(due)} ${due === 1 ? 'job has' : 'jobs have'} to run.`}
        >
          <RunButton />
        </Callout>
      )}
      <FileBrowser key={folder} folder={folder} inputs={inputs} version={version} />
    </div>
  );
}

export const results: EditorFeature = {
  views: [
    {
      id: RESULTS_VIEW,
      title: 'Results',
      icon: ChartLine,
      Content: () => (isStudy() ? <StudyResults /> : <WorkflowResults />),
    },
  ],
};
