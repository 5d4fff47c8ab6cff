// Running: the button in the header, the panel, the counts on the nodes, and a step's part of the inspector.
import './run.css';
import { ChartLine, CircleX, FlaskConical, Play, RotateCw, Square } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatCompleteness } from '../../../../runtime/plugins/monitor/completeness.js';
import { isUnderWay } from '../../model/run-protocol.js';
import type { DiagramNode } from '../canvas/diagram.js';
import { Button, IconButton } from '../controls/buttons.js';
import { Section } from '../controls/fields.js';
import type { EditorFeature } from '../feature.js';
import { showResults } from '../results/state.js';
import { drawing, selection } from '../state/drawing.js';
import { DESIGN_VIEW, shownPanel, shownView, showPanel } from '../state/layout.js';
import { notify } from '../state/notices.js';
import { useStore } from '../state/store.js';
import { forecastFor, startBadges } from './badges.js';
import { failuresOf, showFailures } from './failures.js';
import { ForecastWords } from './forecast-words.js';
import { RunPanel } from './panel.js';
import { Spinner } from './parts.js';
import { RunSettingsForm } from './settings.js';
import {
  forecastState,
  isBusy,
  isLaunching,
  RUN_PANEL,
  runState,
  startFollowing,
  startRun,
  stopRun,
} from './state.js';
import { drawnName, isStudy, LAUNCH_LOOKS, sumOf, totalProgress } from './steps.js';
import { showTrial } from './trial.js';

function RunButtons(): ReactNode {
  const state = useStore(runState);
  const { run, trial } = state ?? {};
  const progress = totalProgress(run?.steps ?? []);
  const isResumed = run?.state === 'stopped' || run?.state === 'interrupted';
  const isStarting = useStore(isLaunching);
  const isStopping = run?.state === 'stopping' || trial?.state === 'stopping';
  return (
    <>
      {isUnderWay(run) && (
        <Button kind="quiet" onClick={() => showPanel(RUN_PANEL)}>
          <Spinner label="Running" />{' '}
          {progress.total > 0 ? `${formatCompleteness(progress)} done` : 'Starting'}
        </Button>
      )}
      {isUnderWay(trial) && (
        <Button kind="quiet" onClick={() => showTrial(trial!.tried!)}>
          <Spinner label="Running" /> Trying {trial!.tried}
        </Button>
      )}
      {/* It is one element throughout, so that it keeps the focus. */}
      <Button
        id="run"
        kind={isBusy(state) ? 'danger' : 'primary'}
        icon={isBusy(state) ? Square : Play}
        title={isBusy(state) ? 'What has finished is kept.' : 'Makes all that is not up to date.'}
        onClick={({ detail: clicks }) => clicks < 2 && (isBusy(state) ? stopRun() : startRun())}
      >
        {isStopping
          ? 'Stopping'
          : isBusy(state)
            ? 'Stop'
            : isStarting
              ? 'Starting'
              : isResumed
                ? 'Resume'
                : 'Run'}
      </Button>
    </>
  );
}

function RunMark(): ReactNode {
  const { run } = useStore(runState) ?? {};
  if (!run || run.state === 'finished') return undefined;
  const [colour, word] = LAUNCH_LOOKS[run.state];
  return <i className={`dot ${colour}`} title={word} aria-hidden />;
}

function StepSection({ node, step }: { node: DiagramNode; step: string }): ReactNode {
  const state = useStore(runState);
  useStore(forecastState);
  const foreseen = forecastFor(node);
  const failure = failuresOf(state?.run).find((each) => drawnName(each.step) === step);
  const hasCurrent = sumOf(foreseen, 'current') > 0;
  return (
    <section className="step-run stack" aria-label="Running">
      {foreseen.length > 0 && (
        <p>
          <ForecastWords steps={foreseen} />
        </p>
      )}
      <div className="row wrap">
        <Button icon={FlaskConical} onClick={() => showTrial(step, foreseen.at(0)?.verdicts[0].label)}>
          Try one
        </Button>
        {failure && (
          <Button kind="danger" icon={CircleX} onClick={() => showFailures(failure)}>
            Failure
          </Button>
        )}
        <span className="grow" />
        {hasCurrent && isStudy() && (
          <IconButton icon={ChartLine} label="See its results" onClick={() => showResults(step)} />
        )}
        {hasCurrent && (
          <IconButton
            icon={RotateCw}
            label="Run again, although it is up to date"
            disabled={isBusy(state)}
            onClick={() => startRun(step)}
          />
        )}
      </div>
    </section>
  );
}

function InspectorSection({ node }: { node: DiagramNode | undefined }): ReactNode {
  const isWhole = useStore(selection).length + useStore(drawing).scope.length === 0;
  if (node?.step !== undefined) return <StepSection node={node} step={node.step} />;
  return (
    isWhole && (
      <Section title="Running">
        <RunSettingsForm />
      </Section>
    )
  );
}

/** The end of a run is told wherever the reader is, unless the panel shows it. */
function announceEndings(): void {
  let wasUnderWay = false;
  runState.subscribe(() => {
    const { run } = runState.get()!;
    const hasEnded = wasUnderWay && !isUnderWay(run);
    wasUnderWay = isUnderWay(run);
    if (!hasEnded || (shownView.get() === DESIGN_VIEW && shownPanel.get() === RUN_PANEL)) return;
    const details = {
      label: 'Details',
      run: () => (failuresOf(run).length > 0 ? showFailures() : showPanel(RUN_PANEL)),
    };
    if (run?.state === 'finished') notify({ message: 'The run has finished.' });
    else if (run?.state === 'failed')
      notify({ message: 'The run has failed.', isError: true, action: details });
    else if (run?.state === 'interrupted')
      notify({ message: 'The run was ended from elsewhere.', isError: true, action: details });
  });
}

export const running: EditorFeature = {
  start() {
    startBadges();
    announceEndings();
    startFollowing();
  },
  panels: [{ id: RUN_PANEL, title: 'Run', icon: Play, Content: RunPanel, Mark: RunMark }],
  Toolbar: RunButtons,
  InspectorSection,
};
