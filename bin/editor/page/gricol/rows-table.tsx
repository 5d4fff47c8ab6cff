import type { ReactNode } from 'react';
import type { RowsPreview } from '../../model/study-protocol.js';

/** `heads` follows the name of each column. */
export function RowsTable(props: {
  preview: RowsPreview;
  caption?: string | undefined;
  heads?: readonly ReactNode[];
  leftOut?: readonly string[];
}): ReactNode {
  const { preview, caption, heads, leftOut = [] } = props;
  const { names, rows, count } = preview;
  const classOf = (column: number): string | undefined =>
    leftOut.includes(names[column]) ? 'left-out' : undefined;
  const shown = rows.length < count ? `The first ${rows.length} are shown.` : '';
  return (
    <>
      <div className="rows-table" tabIndex={0} role="group" aria-label="Rows">
        <table>
          <thead>
            <tr>
              {names.map((name, column) => (
                <th key={name} scope="col">
                  <span className={classOf(column)}>{name}</span>
                  {heads?.[column]}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((cells, row) => (
              <tr key={row}>
                {cells.map((cell, column) => (
                  <td key={column} className={classOf(column)}>
                    {cell}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {(caption || shown) && <p className="hint">{[caption && `${caption}.`, shown].join(' ')}</p>}
    </>
  );
}
