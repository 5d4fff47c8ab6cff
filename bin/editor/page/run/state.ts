// What the page knows of the workflow's runs, and the actions that change it.
import { Failure } from '../../../../compiler/diagnostics/failure.js';
import {
  isUnderWay,
  type RunForecast,
  type RunSettings,
  type RunState,
  type TrialChoice,
} from '../../model/run-protocol.js';
import { documentText } from '../state/document.js';
import { listFilesAgain } from '../state/files.js';
import { showPanel, shownView, DESIGN_VIEW } from '../state/layout.js';
import { notice, notifyOfError } from '../state/notices.js';
import { savedText, saveNow } from '../state/saving.js';
import { isConnected, onServerEvent, request } from '../state/server.js';
import { createStore } from '../state/store.js';

export const RUN_PANEL = 'run';
/** A dry run takes a compilation, so it waits until the typing has stopped. */
const PAUSE_MS = 700;
const REST_FACTOR = 4;

/** Undefined until the server has answered. */
export const runState = createStore<RunState | undefined>(undefined);
/** The last forecast stays while the next is on its way. `text` is the workflow that it speaks of. */
export const forecastState = createStore<{
  readonly forecast?: RunForecast;
  readonly text?: string;
  readonly isLoading: boolean;
}>({ isLoading: false });

/** A dry run loads the modules of a study, so merely to open a stranger's file starts none. */
let isForecastWanted = false;
let timer: number | undefined;
/** A large study's forecast takes long, and is not made again for each look at another window. */
let restsUntil = 0;

export function isBusy(state = runState.get()): boolean {
  return isUnderWay(state?.run) || isUnderWay(state?.trial);
}

async function mistakeIn(text: string): Promise<Failure | undefined> {
  if (/^\s*$/.test(text.replaceAll(/#.*/g, '')))
    return new Failure('There is nothing to run yet.', 'Add a step from the palette.');
  const problems = await request('document.check', { text });
  const error = problems.find(({ severity }) => severity === 'error');
  return error && new Failure(`It cannot run with this mistake: ${error.message}`, error.fix);
}

function forecastSoon(pause = PAUSE_MS): void {
  clearTimeout(timer);
  if (!isForecastWanted || isBusy()) return forecastState.set({ ...forecastState.get(), isLoading: false });
  forecastState.set({ ...forecastState.get(), isLoading: true });
  const ask = async (): Promise<void> => {
    const [text, start] = [savedText.get(), performance.now()];
    restsUntil = Infinity;
    const mistake = await mistakeIn(text);
    const forecast = mistake
      ? { steps: [], unknown: [], problem: `${mistake.message} ${mistake.fix}` }
      : await request('runs.forecast', {});
    restsUntil = start + REST_FACTOR * (performance.now() - start);
    if (timer === own)
      forecastState.set({ ...(forecast ? { forecast, text } : forecastState.get()), isLoading: false });
  };
  const own = (timer = window.setTimeout(
    () => void ask().catch(() => forecastState.set({ isLoading: false })),
    pause,
  ));
}

export function wantForecast(): void {
  if (isForecastWanted) return;
  isForecastWanted = true;
  forecastSoon(0);
}

function takeState(state: RunState): void {
  const before = runState.get();
  runState.set(state);
  if (state.run ?? state.trial) wantForecast();
  if (!before) return;
  if (state.run?.started !== before.run?.started) forecastState.set({ isLoading: false });
  const summaryOf = (each: RunState): string =>
    JSON.stringify([isBusy(each), each.run?.started, each.settings.input, each.settings.output]);
  if (summaryOf(state) === summaryOf(before)) return;
  forecastSoon(0);
  void listFilesAgain();
}

export function refreshRunState(): void {
  request('runs.state', {}).then(takeState, () => {});
}

/** From the click until the server has started the process. */
export const isLaunching = createStore(false);

async function launch(start: () => Promise<RunState>): Promise<void> {
  if (isLaunching.get()) return;
  isLaunching.set(true);
  try {
    await saveNow();
    const mistake = await mistakeIn(documentText.get());
    if (mistake) throw mistake;
    takeState(await start());
  } finally {
    isLaunching.set(false);
  }
}

/** `force` names a step to be made again although it is current. */
export function startRun(force?: string): void {
  if (notice.get()?.isError) notice.set(undefined);
  launch(() => request('runs.start', { force })).then(
    () => shownView.get() === DESIGN_VIEW && showPanel(RUN_PANEL),
    notifyOfError,
  );
}

export function startTrial(choice: TrialChoice): Promise<void> {
  return launch(() => request('runs.try', choice));
}

export function stopRun(): void {
  request('runs.stop', {}).catch(notifyOfError);
}

export function configureRun(changes: Partial<RunSettings>): void {
  request('runs.configure', changes).catch(notifyOfError);
}

export function startFollowing(): void {
  onServerEvent('runs.changed', takeState);
  isConnected.subscribe(refreshRunState);
  savedText.subscribe(() => forecastSoon());
  // A script or an input may have been edited meanwhile.
  addEventListener('focus', () => {
    refreshRunState();
    if (performance.now() > restsUntil) forecastSoon();
  });
  refreshRunState();
}
