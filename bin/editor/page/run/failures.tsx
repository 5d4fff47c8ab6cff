import { CircleX } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { formatCount, plural } from '../../../../runtime/plugins/monitor/words.js';
import type { CallSummary, LaunchStatus } from '../../model/run-protocol.js';
import { Dialog } from '../controls/dialog.js';
import { showDialog } from '../state/layout.js';
import { CallDetails, parametersOf } from './call-details.js';
import { ChoiceList } from './choice-list.js';
import { runState } from './state.js';
import { callNoun, isStudy, sumOf } from './steps.js';

export function failuresOf(run: LaunchStatus | undefined): CallSummary[] {
  return run?.calls.filter(({ state }) => state === 'failed') ?? [];
}

function FailuresDialog({ run, first }: { run: LaunchStatus; first: CallSummary }): ReactNode {
  const [call, setCall] = useState(first);
  const [failures, count] = [failuresOf(run), sumOf(run.steps, 'failed')];
  const choices = failures.map((each) => ({
    id: String(each.id),
    content: (
      <>
        <CircleX size={14} className="error" aria-hidden />
        <span className="words">
          <b>{each.step}</b>
          <small>{parametersOf(each)}</small>
        </span>
      </>
    ),
  }));
  return (
    <Dialog title={count > 1 ? `${plural(count, callNoun())} failed` : `${call.step} failed`} isWide>
      <div className="beside">
        {count > 1 && (
          <div className="listing">
            <ChoiceList
              label="Failures"
              choices={choices}
              chosen={String(call.id)}
              onChoose={(id) => setCall(failures.find((each) => String(each.id) === id)!)}
            />
            {count > failures.length && (
              <p className="hint">
                {formatCount(count - failures.length)} more are {isStudy() ? 'under Results' : 'in the log'}.
              </p>
            )}
          </div>
        )}
        <CallDetails call={call} />
      </div>
    </Dialog>
  );
}

export function showFailures(first = failuresOf(runState.get()?.run).at(0)): void {
  if (first) showDialog(<FailuresDialog run={runState.get()!.run!} first={first} />);
}
