import { isUnderWay } from '../../model/run-protocol.js';
import { isBusy, runState, startTrial } from '../run/state.js';
import { useStore } from '../state/store.js';

/** One run of a block, for a dialog that wants to see what it leaves. `version` changes when a run has ended. */
export function useTrial(block: string): {
  readonly isRunning: boolean;
  readonly version: string;
  readonly error: string | undefined;
  readonly start: () => Promise<void>;
} {
  const state = useStore(runState);
  const { run, trial } = state ?? {};
  const isFailed = trial?.tried === block && trial.state === 'failed';
  const failed = trial?.calls.find((call) => call.state === 'failed');
  return {
    isRunning: isBusy(state),
    version: [run, trial].map((each) => (isUnderWay(each) ? '' : each?.started)).join(),
    error: isFailed ? (failed ? `${failed.step} has failed. ${failed.error ?? ''}` : trial.log) : undefined,
    start: () => startTrial({ step: block }),
  };
}
