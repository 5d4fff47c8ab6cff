import { CircleAlert, Info, type LucideIcon, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';

/** For a place that has nothing to show yet. The children say what to do. */
export function EmptyState(props: { icon: LucideIcon; title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="empty-state">
      <props.icon size={26} strokeWidth={1.5} aria-hidden />
      <h2>{props.title}</h2>
      {props.children}
    </div>
  );
}

const LOOKS = {
  error: [CircleAlert, 'threw'],
  warning: [TriangleAlert, 'ready'],
  note: [Info, 'running'],
} as const;

/** A `Failure` or a problem fits `message` and `fix`. The children are buttons. */
export function Callout(props: {
  severity?: keyof typeof LOOKS;
  message: string;
  fix?: string | undefined;
  children?: ReactNode;
}): ReactNode {
  const [Icon, colour] = LOOKS[props.severity ?? 'error'];
  return (
    <div className={`callout ${colour}`}>
      <Icon size={15} aria-hidden />
      <p>
        {props.message} {props.fix && <span>{props.fix}</span>}
      </p>
      {props.children}
    </div>
  );
}
