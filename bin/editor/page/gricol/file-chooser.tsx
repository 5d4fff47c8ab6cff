// The files of the study's folder, for a dialog that begins with one.
import { FileText } from 'lucide-react';
import type { ReactNode } from 'react';
import { IconTile } from '../controls/menu.js';
import { folderEntries } from '../state/files.js';
import { request } from '../state/server.js';
import { useStore } from '../state/store.js';
import { type FileBytes, tooLarge } from '../tools/bytes.js';

const MOST_SHOWN = 60;
const NO_DATA = /\.(gricol\.ya?ml|component\.ya?ml|gel|png|jpe?g|pdf|svg|gz|zip|db|o|so)$/i;

/** With `isEndEnough`, a file that is too large gives its end. */
export async function readBytes(
  path: string,
  mostBytes: number,
  isEndEnough = false,
): Promise<FileBytes & { isWhole: boolean }> {
  const { data, bytes } = await request('outputs.read', { path, offset: -mostBytes, length: mostBytes });
  if (bytes > mostBytes && !isEndEnough) throw tooLarge(path, mostBytes);
  const binary = atob(data);
  return {
    name: path,
    binary: bytes > mostBytes ? binary.slice(binary.indexOf('\n') + 1) : binary,
    isWhole: bytes <= mostBytes,
  };
}

/** Those that are `likely` come first. */
export function FileChooser(props: {
  pattern?: RegExp;
  likely?: readonly string[];
  onChoose: (path: string) => void;
}): ReactNode {
  const { pattern, likely = [], onChoose } = props;
  const files = useStore(folderEntries)
    .filter(({ path, kind }) => kind !== 'folder' && (pattern?.test(path) ?? !NO_DATA.test(path)))
    .map(({ path, kind }) => ({ path, rank: likely.includes(path) ? 0 : kind === 'file' ? 1 : 2 }))
    .sort((a, b) => a.rank - b.rank);
  return (
    <div className="file-chooser" role="group" aria-label="Files beside the study">
      {files.slice(0, MOST_SHOWN).map(({ path }) => (
        <button key={path} type="button" className="item" title={path} onClick={() => onChoose(path)}>
          <IconTile icon={FileText} />
          <span className="words">
            <b>{path}</b>
          </span>
        </button>
      ))}
    </div>
  );
}
