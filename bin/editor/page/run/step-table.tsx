// A row for each step: how far it has got, and what the next run would do there.
import { CircleX, FlaskConical, Play } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatCompleteness } from '../../../../runtime/plugins/monitor/completeness.js';
import { formatCount } from '../../../../runtime/plugins/monitor/words.js';
import {
  isUnderWay,
  type LaunchStatus,
  type RunForecast,
  type StepProgress,
} from '../../model/run-protocol.js';
import { Button } from '../controls/buttons.js';
import { Callout, EmptyState } from '../controls/messages.js';
import { drawing, select } from '../state/drawing.js';
import { useStore } from '../state/store.js';
import { parametersOf } from './call-details.js';
import { failuresOf, showFailures } from './failures.js';
import { ForecastWords } from './forecast-words.js';
import { Spinner } from './parts.js';
import { forecastState } from './state.js';
import { drawnName, formatDuration, partsOfError, sumOf, totalProgress } from './steps.js';
import { showTrial } from './trial.js';

const MOST_LISTED = 3;

function ProgressBar({ label, steps }: { label: string; steps: readonly StepProgress[] }): ReactNode {
  const { done, failed, running, total } = totalProgress(steps);
  return (
    <div
      className="progress"
      role="progressbar"
      aria-label={label}
      aria-valuenow={done}
      aria-valuemax={total}
    >
      {Object.entries({ returned: done, threw: failed, running }).map(
        ([colour, count]) =>
          count > 0 && <i key={colour} className={colour} style={{ width: `${(100 * count) / total}%` }} />,
      )}
    </div>
  );
}

export function describeProgress(steps: readonly StepProgress[]): string {
  const all = totalProgress(steps);
  const more = (['running', 'failed', 'reused'] as const).flatMap((key) =>
    all[key] > 0 ? `${formatCount(all[key])} ${key}` : [],
  );
  const isUnknown = all.total === 0 || (all.isEstimate && all.done + more.length === 0);
  return isUnknown ? '' : [`${formatCompleteness(all)} done`, ...more].join(', ');
}

function StepRow({
  name,
  run,
  forecast,
}: {
  name: string;
  run: LaunchStatus | undefined;
  forecast: RunForecast | undefined;
}): ReactNode {
  const steps = run?.steps.filter(({ step }) => drawnName(step) === name) ?? [];
  const foreseen = forecast?.steps.filter(({ step }) => drawnName(step) === name) ?? [];
  const running =
    run?.calls.filter(({ step, state }) => state === 'running' && drawnName(step) === name) ?? [];
  const note = running
    .map(
      (call) =>
        `${formatDuration(call.ms)}${call.host ? ` on ${call.host}` : ''}: ${parametersOf(call) || call.step}`,
    )
    .join('; ');
  return (
    <tr>
      <th scope="row">
        <button
          type="button"
          title="Select it"
          onClick={() =>
            select(
              drawing
                .get()
                .diagram.nodes.flatMap(({ id, step }) => (step === name ? id : []))
                .slice(0, 1),
            )
          }
        >
          {name}
        </button>
      </th>
      {run && (
        <td>
          <div className="row">
            <ProgressBar label={name} steps={steps} />
            {describeProgress(steps) || <span className="muted">{isUnderWay(run) ? 'waiting' : 'none'}</span>}
          </div>
        </td>
      )}
      <td className="wide" title={note}>
        {isUnderWay(run) ? <span className="muted">{note}</span> : <ForecastWords steps={foreseen} />}
      </td>
      <td>
        {!isUnderWay(run) && (
          <Button kind="quiet" icon={FlaskConical} aria-label={`Try ${name}`} onClick={() => showTrial(name)}>
            Try
          </Button>
        )}
      </td>
    </tr>
  );
}

export function Steps({ run }: { run: LaunchStatus | undefined }): ReactNode {
  const { forecast, isLoading } = useStore(forecastState);
  const isLive = isUnderWay(run);
  // Steps that have been removed since the last run are left out.
  const isWhole = !isLive && forecast && !forecast.problem;
  const past = run?.steps.filter(({ total }) => !isWhole || total > 0) ?? [];
  const names = [
    ...new Set([...(isLive ? [] : (forecast?.steps ?? [])), ...past].map(({ step }) => drawnName(step))),
  ];
  const failures = failuresOf(run);
  // Such as that a cluster has no worker yet.
  const waiting =
    isLive &&
    sumOf(run!.steps, 'running') + sumOf(run!.steps, 'done') === 0 &&
    run!.log.trim().split('\n').at(-1);
  if (names.length === 0 && !forecast?.problem && !waiting)
    return (
      <EmptyState
        icon={Play}
        title={isLive ? 'Starting' : isLoading ? 'Finding out what would run' : 'Nothing would run'}
      />
    );
  return (
    <div className="scroll">
      {failures.slice(0, MOST_LISTED).map((call) => (
        <button key={call.id} type="button" className="failure" onClick={() => showFailures(call)}>
          <CircleX size={14} aria-hidden />
          <span className="grow">
            <b>{call.step}</b> {partsOfError(call).log.split('\n').at(-1) || partsOfError(call).problem}{' '}
            <span className="muted">{parametersOf(call)}</span>
          </span>
          <span className="link">Details</span>
        </button>
      ))}
      {waiting && <Callout severity="note" message={waiting} />}
      {!isLive && forecast?.problem && <Callout severity="warning" message={forecast.problem} />}
      {names.length > 0 && (
        <table className="steps">
          <thead>
            <tr>
              <th>Step</th>
              {run && <th>{isLive ? 'Progress' : 'Last run'}</th>}
              <th>
                <span className="row">
                  {isLive ? 'Running now' : 'Next run'}{' '}
                  {isLoading && <Spinner label="Finding out what would run" />}
                </span>
              </th>
              <td />
            </tr>
          </thead>
          <tbody>
            {names.map((name) => (
              <StepRow key={name} name={name} run={run} forecast={forecast} />
            ))}
          </tbody>
        </table>
      )}
      {!isLive &&
        forecast?.unknown.map(({ line, why }) => (
          <p key={line} className="hint">
            Line {line}: {why}.
          </p>
        ))}
    </div>
  );
}
