import { CircleAlert, CircleCheck, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { EmptyState } from '../controls/messages.js';
import { checked } from '../state/problems.js';
import { useStore } from '../state/store.js';
import { showInText } from './text-pane.js';

const MOST_SHOWN = 200;

export function ProblemCount(): ReactNode {
  const { problems } = useStore(checked);
  const colour = problems.some(({ severity }) => severity === 'error') ? 'threw' : 'ready';
  return problems.length > 0 && <span className={`status ${colour}`}>{problems.length}</span>;
}

export function ProblemsPanel(): ReactNode {
  const { text, problems } = useStore(checked);
  if (problems.length === 0) return <EmptyState icon={CircleCheck} title="No mistakes were found" />;
  return (
    <ul className="problems">
      {problems.slice(0, MOST_SHOWN).map(({ severity, span, message, fix }, i) => (
        <li key={i}>
          <button
            type="button"
            className={severity === 'error' ? 'threw' : 'ready'}
            onClick={() => showInText(span)}
          >
            {severity === 'error' ? (
              <CircleAlert size={14} aria-label="Error" />
            ) : (
              <TriangleAlert size={14} aria-label="Warning" />
            )}
            <span>
              {message} <span className="muted">{fix}</span>
            </span>
            <small>line {text.slice(0, span.start).split('\n').length}</small>
          </button>
        </li>
      ))}
    </ul>
  );
}
