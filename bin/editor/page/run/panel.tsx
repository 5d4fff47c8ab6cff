// The panel below the canvas, with the steps or the log of the last run.
import { Activity, ChartLine, Settings2 } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { plural } from '../../../../runtime/plugins/monitor/words.js';
import { isUnderWay, type LaunchStatus } from '../../model/run-protocol.js';
import { Button, IconButton, Segments } from '../controls/buttons.js';
import { showResults } from '../results/state.js';
import { useStore } from '../state/store.js';
import { failuresOf } from './failures.js';
import { Copyable, Log } from './parts.js';
import { showRunSettings } from './settings.js';
import { forecastState, runState, wantForecast } from './state.js';
import { callNoun, formatDuration, formatMoment, LAUNCH_LOOKS, sumOf } from './steps.js';
import { describeProgress, Steps } from './step-table.js';

function Headline({ run }: { run: LaunchStatus | undefined }): ReactNode {
  const { forecast } = useStore(forecastState);
  if (!run) {
    const due = sumOf(forecast?.steps ?? [], 'due') + sumOf(forecast?.steps ?? [], 'possible');
    return (
      <span className="grow muted">
        {forecast && due > 0
          ? `Press Run to make ${due > 1 ? 'these' : 'this'} ${plural(due, callNoun())}.`
          : ''}
      </span>
    );
  }
  const [colour, word] = LAUNCH_LOOKS[run.state];
  const time = isUnderWay(run)
    ? formatDuration(run.wallMs)
    : `${formatDuration(run.wallMs)}, ${formatMoment(run.started)}`;
  return (
    <>
      <span className={`status ${colour}`} role="status">
        {word}
      </span>
      <span>{describeProgress(run.steps)}</span>
      <span className="grow muted">{time}</span>
    </>
  );
}

export function RunPanel(): ReactNode {
  const { run, settings } = useStore(runState) ?? {};
  const [chosen, setChosen] = useState<{ part: 'steps' | 'log'; of: number }>();
  useEffect(wantForecast, []);
  // A failure that is no job's is explained only there.
  const isUnexplained = run?.state === 'failed' && failuresOf(run).length === 0;
  const part = run && chosen?.of === run.started ? chosen.part : isUnexplained ? 'log' : 'steps';
  return (
    <div className="run-panel">
      <header className="row">
        <Headline run={run} />
        {run?.monitor && (
          <a className="button quiet" href={run.monitor} target="_blank" rel="noreferrer">
            <Activity size={14} aria-hidden /> Timeline
          </a>
        )}
        {run && !isUnderWay(run) && sumOf(run.steps, 'done') > 0 && (
          <Button kind="quiet" icon={ChartLine} onClick={() => showResults()}>
            See the results
          </Button>
        )}
        {run && (
          <Segments
            label="Part of the run"
            value={part}
            options={[
              { value: 'steps', label: 'Steps' },
              { value: 'log', label: 'Log' },
            ]}
            onChange={(next) => setChosen({ part: next, of: run.started })}
          />
        )}
        {settings?.place === 'cluster' && <span className="muted">on the cluster</span>}
        <IconButton icon={Settings2} label="Run settings" onClick={showRunSettings} />
      </header>
      {run && part === 'log' ? (
        <div className="stack run-log">
          <Copyable text={run.command} what="command" />
          <Log label="Log of the run">{run.log || 'It has printed nothing.'}</Log>
        </div>
      ) : (
        <Steps run={run} />
      )}
    </div>
  );
}
