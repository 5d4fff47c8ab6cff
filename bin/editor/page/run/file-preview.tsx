// One file that a run has made: as text, as a table or as a picture.
import { Download, FileQuestion } from 'lucide-react';
import Papa from 'papaparse';
import { type ReactNode, useMemo, useState } from 'react';
import { formatBytes } from '../../../../runtime/plugins/monitor/words.js';
import { Button, IconButton, Segments } from '../controls/buttons.js';
import { Callout, EmptyState } from '../controls/messages.js';
import { notifyOfError } from '../state/notices.js';
import { request, useRequest } from '../state/server.js';
import { download } from './parts.js';

const TEXT_BYTES = 128 << 10;
const PIECE_BYTES = 16 << 20;
const [MOST_ROWS, MOST_COLUMNS] = [300, 60];
/** As the source of an image, an SVG file runs no script. */
const IMAGE_TYPES: Partial<Record<string, string>> = {
  png: 'png',
  jpg: 'jpeg',
  jpeg: 'jpeg',
  gif: 'gif',
  webp: 'webp',
  svg: 'svg+xml',
};

const bytesOf = (base64: string): Uint8Array<ArrayBuffer> =>
  Uint8Array.from(atob(base64), (each) => each.charCodeAt(0));

async function save(path: string, name: string): Promise<void> {
  const pieces = [];
  for (let offset = 0, bytes = 1; offset < bytes; offset += PIECE_BYTES) {
    const piece = await request('outputs.read', { path, offset, length: PIECE_BYTES });
    pieces.push(new Blob([bytesOf(piece.data)]));
    bytes = piece.bytes;
  }
  download(name, pieces);
}

function Sheet({ text }: { text: string }): ReactNode {
  const { data } = useMemo(
    () => Papa.parse<string[]>(text, { preview: MOST_ROWS + 1, skipEmptyLines: true }),
    [text],
  );
  const isCut = data.length > MOST_ROWS || data.some((row) => row.length > MOST_COLUMNS);
  return (
    <>
      <table className="sheet">
        <tbody>
          {data.slice(0, MOST_ROWS).map((row, i) => (
            <tr key={i}>
              <th>{i + 1}</th>
              {row.slice(0, MOST_COLUMNS).map((cell, j) => (
                <td key={j}>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {isCut && <p className="hint">The table goes on. Download it to see all.</p>}
    </>
  );
}

export function FilePreview({ path, version }: { path: string; version?: unknown }): ReactNode {
  const name = path.split('/').at(-1)!;
  const ending = name.split('.').at(-1)!.toLowerCase();
  const [image, isTable] = [
    Object.hasOwn(IMAGE_TYPES, ending) && IMAGE_TYPES[ending],
    ['csv', 'tsv'].includes(ending),
  ];
  const [part, setPart] = useState<'table' | 'start' | 'end'>(isTable ? 'table' : 'start');
  const length = image ? PIECE_BYTES : TEXT_BYTES;
  const { output, failure } = useRequest(
    'outputs.read',
    { path, offset: part === 'end' ? -length : 0, length },
    version,
  );
  const text = useMemo(
    () => (output && !image ? new TextDecoder().decode(bytesOf(output.data)) : ''),
    [output, image],
  );
  const isCut = output !== undefined && output.bytes > length;
  const parts = [
    ...(isTable ? [{ value: 'table', label: 'Table' } as const] : []),
    { value: 'start', label: isCut ? 'Start' : 'Text' } as const,
    ...(isCut ? [{ value: 'end', label: 'End' } as const] : []),
  ];
  const isShown = image ? !isCut : !text.includes('\0');

  function contents(): ReactNode {
    if (failure) return <Callout message={failure.message} fix={failure.fix} />;
    if (!output) return undefined;
    if (output.bytes === 0) return <p className="empty">This file is empty.</p>;
    if (!isShown)
      return (
        <EmptyState icon={FileQuestion} title="This file cannot be shown here">
          <Button icon={Download} onClick={() => void save(path, name).catch(notifyOfError)}>
            Download
          </Button>
        </EmptyState>
      );
    if (image) return <img alt={name} src={`data:image/${image};base64,${output.data}`} />;
    return part === 'table' ? <Sheet text={text} /> : <pre>{text}</pre>;
  }

  return (
    <section className="preview" aria-label={name}>
      <header>
        <b title={path}>{name}</b>
        <span className="caption">
          {output &&
            `${formatBytes(output.bytes)}${isCut && isShown ? `, of which ${formatBytes(length)} are shown` : ''}`}
        </span>
        {isShown && parts.length > 1 && (
          <Segments label="Part of the file" value={part} options={parts} onChange={setPart} />
        )}
        <IconButton
          icon={Download}
          label={`Download ${name}`}
          onClick={() => void save(path, name).catch(notifyOfError)}
        />
      </header>
      <div
        className={part === 'end' ? 'contents from-end' : 'contents'}
        tabIndex={0}
        aria-label={`Contents of ${name}`}
        role="document"
      >
        {contents()}
      </div>
    </section>
  );
}
