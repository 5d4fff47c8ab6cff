import type { ReactNode } from 'react';
import { formatCount } from '../../../../runtime/plugins/monitor/words.js';
import type { StepForecast } from '../../model/run-protocol.js';
import { reasonsOf, sumOf } from './steps.js';

/** Such as "4 to run: score.py has changed · 10 up to date". */
export function ForecastWords({ steps }: { steps: readonly StepForecast[] }): ReactNode {
  const [due, possible, current] = (['due', 'possible', 'current'] as const).map((key) => sumOf(steps, key));
  const reasons = reasonsOf(steps).join('; ');
  return (
    <span className="forecast" title={reasons}>
      {due > 0 && (
        <span>
          <b>{formatCount(due)} to run:</b> {reasons}
        </span>
      )}
      {possible > 0 && (
        <span>
          {formatCount(possible)} may run
          {due === 0 && <span className="muted">, if the steps before it give something new</span>}
        </span>
      )}
      {current > 0 && <span>{formatCount(current)} up to date</span>}
    </span>
  );
}
