// What the profile alone shows to stand in the way of a task.
import type { Observed } from '../../../runtime/plugins/suggest/types.js';
import type { Analysis } from '../../analysis/analysis.js';
import { canBeTask, describeKind } from '../../annotations/targets.js';
import { isFn, type Fn } from '../../syntax.js';
import type { Obstacle } from '../../types.js';
import { ts } from '../../typescript.js';
import { anchorOf } from './comments.js';
import type { Subject } from './subjects.js';
import type { Estimate } from './timing.js';

/** A call must take this many times as long as its trip to a worker. */
const LEAST_WORK = 2;
const LEAST_WIDTH = 1.5;

export function obstacleOf(
  subject: Subject,
  estimate: Estimate,
  observed: Observed,
  analysis: Analysis,
): Obstacle | undefined {
  const { place, probed } = subject;
  if (estimate.calls < 2 && !estimate.isSplit) {
    return {
      place,
      reason: probed.isLoop ? 'it has only one round' : 'it is called only once',
      fix: 'Split the work into parts that need nothing from each other, and loop over those.',
    };
  }
  const chain = {
    place,
    reason: `each call needs ${observed.link} as an earlier call left it`,
    fix: 'Give each call its own part, or return what it adds and let the main program combine the results.',
  };
  return (
    tooSmall(subject, estimate) ??
    refusalOf(subject, observed, analysis) ??
    (estimate.width < LEAST_WIDTH ? chain : undefined)
  );
}

function tooSmall({ place, probed }: Subject, { calls, ms, tripMs, size }: Estimate): Obstacle | undefined {
  if (ms >= LEAST_WORK * calls * tripMs) return undefined;
  if (size.bytes > 1e6 || size.items > 1e3) {
    return {
      place,
      reason: 'sending its arguments and result would take about as long as the call, or longer',
      fix: 'Pass only the part that a call needs, as a typed array if it is numbers.',
    };
  }
  const unit = probed.isLoop ? 'round' : 'call';
  return {
    place,
    reason: `a ${unit} is too short to pay for the trip to a worker`,
    fix: `If the ${unit}s need nothing from each other, put them in blocks of a millisecond or more, and loop over the blocks.`,
  };
}

/** What keeps every call of a function off the workers. */
export function refusalOf(
  { node, place }: Subject,
  { stuck }: Observed,
  analysis: Analysis,
): Obstacle | undefined {
  if (!isFn(node)) return undefined;
  if (!canBeTask(node) || !anchorOf(node)) {
    return {
      place,
      reason: `${canBeTask(node) ? 'a function in this position' : describeKind(node).toLowerCase()} cannot be a task`,
      fix: 'Move its work into a plain function, and call that.',
    };
  }
  if (!stuck || (stuck.what === 'a function' && takesPortable(node, stuck.name, analysis))) return undefined;
  return {
    place,
    reason: `${stuck.name} held ${stuck.what}, which cannot go to a worker`,
    fix: 'Pass plain data, or a function that changes no outer variable.',
  };
}

/** Whether the input of this name has a type that some function which can travel fits. */
function takesPortable(node: Fn, name: string, { symbols, functionValues }: Analysis): boolean {
  const found = symbols.checker.resolveName(name, node.body, ts.SymbolFlags.Value, true);
  const symbol = found && symbols.resolve(found);
  return symbol !== undefined && functionValues.heldBy(symbol).length > 0;
}

export function littleGain({ place, probed }: Subject): Obstacle {
  const units = probed.isLoop ? 'rounds' : 'calls';
  return {
    place,
    reason: `it would gain little, since its ${units} are few or uneven, or most of its time is in other tasks`,
    fix: `Split the work into more ${units} of a like size.`,
  };
}

export function untried({ place }: Subject): Obstacle {
  return {
    place,
    reason: 'it was not tried, since other tags had been tried first',
    fix: 'Tag it yourself, and measure it with superscalar bench.',
  };
}
