// Trying one job or point, and looking at what it has made.
import { FlaskConical, Square } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import type { Failure } from '../../../../compiler/diagnostics/failure.js';
import { isUnderWay, type LaunchStatus } from '../../model/run-protocol.js';
import { Button, Segments } from '../controls/buttons.js';
import { Dialog } from '../controls/dialog.js';
import { SelectField } from '../controls/fields.js';
import { Callout } from '../controls/messages.js';
import { showDialog } from '../state/layout.js';
import { useStore } from '../state/store.js';
import { CallDetails } from './call-details.js';
import { Log, Spinner } from './parts.js';
import { forecastState, isBusy, isLaunching, runState, startTrial, stopRun, wantForecast } from './state.js';
import { drawnName, formatDuration, formatMoment, isStudy } from './steps.js';

function TrialOutcome({ trial }: { trial: LaunchStatus }): ReactNode {
  const { state, tried, calls, log, wallMs } = trial;
  const [chosen, setChosen] = useState<string>();
  if (isUnderWay(trial)) {
    const running = calls.find((each) => each.state === 'running');
    return (
      <p className="row" role="status">
        <Spinner label="Running" /> {running ? `Running ${running.step}` : 'Starting'}{' '}
        <span className="muted">{formatDuration(wallMs)}</span>
      </p>
    );
  }
  const shown = [
    ...new Map(
      calls.filter(({ folder, error }) => folder ?? error).map((each) => [each.step, each]),
    ).values(),
  ];
  const main =
    calls.find((each) => each.state === 'failed') ??
    calls.findLast(({ step }) => drawnName(step) === drawnName(tried!));
  const call = shown.find(({ step }) => step === chosen) ?? main;
  if (state === 'stopped') return <Callout severity="note" message="The trial was stopped." />;
  return (
    <>
      {!main && (
        <Callout
          severity={state === 'finished' ? 'warning' : 'error'}
          message={`The trial did not come to ${tried}.`}
        />
      )}
      {state === 'finished' && main && (
        <p className="row" role="status">
          <span className="status returned">It worked</span>{' '}
          <span className="muted">{formatMoment(trial.started)}</span>
        </p>
      )}
      {log && !(main?.folder ?? main?.error) && <Log label="Log">{log}</Log>}
      {shown.length > 1 && (
        <Segments
          label="Step of the trial"
          value={call?.step ?? ''}
          options={shown.map(({ step }) => ({ value: step }))}
          onChange={setChosen}
        />
      )}
      {call && <CallDetails call={call} />}
    </>
  );
}

function TrialDialog({ step, first }: { step: string; first: string }): ReactNode {
  const state = useStore(runState);
  const { forecast, isLoading } = useStore(forecastState);
  const [label, setLabel] = useState(first);
  const [failure, setFailure] = useState<Failure>();
  useEffect(wantForecast, []);
  const listed =
    forecast?.steps.filter((each) => drawnName(each.step) === step).flatMap(({ verdicts }) => verdicts) ?? [];
  const verdicts = new Map(listed.map((each) => [each.label!, each]));
  const isStarting = useStore(isLaunching);
  const trial = state?.trial?.tried === step && !isStarting ? state.trial : undefined;
  const start = (): void => {
    setFailure(undefined);
    startTrial({ step, label: label || undefined, values: verdicts.get(label)?.parameters }).catch(
      setFailure,
    );
  };
  const shownName = (name: string): string => (isStudy() && name.slice(step.length + 1)) || name;
  return (
    <Dialog title={`Try ${step}`} isWide>
      <SelectField
        label={isStudy() ? 'Point' : 'Job'}
        value={label}
        options={[
          {
            value: '',
            label: isLoading && verdicts.size === 0 ? 'The first (the others are being listed)' : 'The first',
          },
          ...[...verdicts.keys()].map((value) => ({ value, label: shownName(value) })),
        ]}
        onCommit={setLabel}
        hint="Only this one runs, with the steps that lead to it. Your results stay as they are."
        after={
          isUnderWay(trial) ? (
            <Button icon={Square} onClick={({ detail: clicks }) => clicks < 2 && stopRun()}>
              Stop
            </Button>
          ) : (
            <Button
              kind="primary"
              icon={FlaskConical}
              disabled={isBusy(state) && !isStarting}
              onClick={start}
            >
              Try
            </Button>
          )
        }
      />
      {isStarting && (
        <p className="row">
          <Spinner label="Running" /> Starting
        </p>
      )}
      {isBusy(state) && !isStarting && !isUnderWay(trial) && (
        <Callout severity="note" message="Something else is running." fix="Wait for it to end, or stop it." />
      )}
      {failure && <Callout message={failure.message} fix={failure.fix} />}
      {trial && <TrialOutcome key={trial.started} trial={trial} />}
    </Dialog>
  );
}

/** `label` is that of the job that is offered first. */
export function showTrial(step: string, label = ''): void {
  showDialog(<TrialDialog step={step} first={label} />);
}
