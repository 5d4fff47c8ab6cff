// The counts on the nodes: how far a run has got, or else what the next would do.
import { formatCompleteness } from '../../../../runtime/plugins/monitor/completeness.js';
import { formatCount } from '../../../../runtime/plugins/monitor/words.js';
import { isUnderWay, type StepForecast } from '../../model/run-protocol.js';
import type { DiagramNode } from '../canvas/diagram.js';
import { type NodeBadge, setBadges } from '../state/badges.js';
import { drawing } from '../state/drawing.js';
import { showPanel } from '../state/layout.js';
import { showFailures } from './failures.js';
import { forecastState, RUN_PANEL, runState } from './state.js';
import { drawnName, lineOf, reasonsOf, sumOf, totalProgress } from './steps.js';

/** A job may be called in several places. Lines tell those apart, as long as they are still the lines of the drawing. */
function isAt(node: DiagramNode, lines: readonly number[]): ((line: number) => boolean) | undefined {
  const { diagram, text } = drawing.get();
  const twins = diagram.nodes.filter(({ step }) => step === node.step);
  if (twins.length < 2) return undefined;
  const drawn = new Set(twins.map((each) => lineOf(each, text)));
  const own = lineOf(node, text);
  return drawn.size > 1 && lines.every((line) => drawn.has(line)) ? (line) => line === own : undefined;
}

export function forecastFor(node: DiagramNode): StepForecast[] {
  const steps = forecastState.get().forecast?.steps.filter(({ step }) => drawnName(step) === node.step) ?? [];
  const isOwn = isAt(
    node,
    steps.map(({ line }) => line),
  );
  return steps.filter(({ line }) => isOwn?.(line) ?? true);
}

function forecastBadge(steps: readonly StepForecast[]): NodeBadge {
  const [due, possible, current] = (['due', 'possible', 'current'] as const).map((key) => sumOf(steps, key));
  const title = reasonsOf(steps).join('\n');
  const onClick = (): void => showPanel(RUN_PANEL);
  if (due > 0)
    return { text: `${formatCount(due)}${possible > 0 ? '+' : ''} to run`, colour: 'ready', title, onClick };
  if (possible > 0)
    return {
      text: `${formatCount(possible)} may run`,
      colour: 'waiting',
      title: 'That depends on the steps before it',
      onClick,
    };
  return { text: `${formatCount(current)} done`, colour: 'returned', title: 'Up to date' };
}

function badgesOf(node: DiagramNode): NodeBadge[] {
  if (node.step === undefined) return [];
  const { run } = runState.get() ?? {};
  const steps = run?.steps.filter(({ step }) => drawnName(step) === node.step) ?? [];
  const byLine = steps.flatMap((each) =>
    Object.entries(each.byLine).map(([line, counts]) => ({ line: Number(line), ...counts })),
  );
  const isOwn = isAt(
    node,
    byLine.map(({ line }) => line),
  );
  const own = isOwn && byLine.filter(({ line }) => isOwn(line));
  const all = totalProgress(steps);
  const [done, failed] = own ? [sumOf(own, 'done'), sumOf(own, 'failed')] : [all.done, all.failed];
  const foreseen = forecastFor(node);

  const badges: NodeBadge[] = [];
  if (failed > 0) {
    const onClick = (): void =>
      showFailures(
        run!.calls.find(
          ({ state, step, line }) =>
            state === 'failed' && drawnName(step) === node.step && (isOwn?.(line) ?? true),
        ),
      );
    badges.push({
      text: `${formatCount(failed)} failed`,
      colour: 'threw',
      title: 'Show the command, the log and the folder',
      onClick,
    });
  }
  const isShared = own !== undefined && all.done + all.failed < all.total;
  if (
    isUnderWay(run) &&
    (!own || isShared) &&
    all.total > 0 &&
    (!all.isEstimate || all.done + all.running > 0)
  ) {
    const colour = all.running > 0 ? 'running' : all.done === all.total ? 'returned' : 'waiting';
    const title = `${formatCount(all.done)} done, ${formatCount(all.running)} running${isShared ? `, in all the places that call ${node.step}` : ''}`;
    badges.push({ text: `${formatCompleteness(all)}${isShared ? ' in all' : ''}`, colour, title });
  } else if (!isUnderWay(run) && foreseen.length > 0) badges.push(forecastBadge(foreseen));
  else if (done > 0) badges.push({ text: `${formatCount(done)} done`, colour: 'returned' });
  return badges;
}

export function startBadges(): void {
  for (const store of [runState, forecastState]) store.subscribe(() => setBadges('runs', badgesOf));
}
