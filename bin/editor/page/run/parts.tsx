// Small parts that runs, results and hosts share.
import { Check, Copy, LoaderCircle } from 'lucide-react';
import { Fragment, type ReactNode, useState } from 'react';
import { IconButton } from '../controls/buttons.js';
import { notifyOfError } from '../state/notices.js';

export function Spinner({ label }: { label: string }): ReactNode {
  return <LoaderCircle className="spinner" size={14} role="img" aria-label={label} />;
}

/** A row without a value is left out. */
export function Facts({ rows }: { rows: readonly (readonly [name: string, value: ReactNode])[] }): ReactNode {
  return (
    <dl className="facts">
      {rows.map(
        ([name, value]) =>
          Boolean(value) && (
            <Fragment key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </Fragment>
          ),
      )}
    </dl>
  );
}

export function Copyable({ text, what }: { text: string; what: string }): ReactNode {
  const [copied, setCopied] = useState<string>();
  const copy = (): void =>
    void navigator.clipboard.writeText(text).then(() => setCopied(text), notifyOfError);
  return (
    <div className="copyable">
      <code>{text}</code>
      <IconButton icon={copied === text ? Check : Copy} label={`Copy the ${what}`} onClick={copy} />
    </div>
  );
}

/** A long one is scrolled to its end. */
export function Log({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <div className="log" role="log" aria-live="off" aria-label={label} tabIndex={0}>
      <pre>{children}</pre>
    </div>
  );
}

/** Hands the browser a file to save. */
export function download(name: string, parts: BlobPart[]): void {
  const href = URL.createObjectURL(new Blob(parts, { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
