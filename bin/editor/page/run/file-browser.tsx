// The files in a folder of results, beside the one that is chosen.
import { CornerLeftUp, File, Folder } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { formatBytes, formatCount } from '../../../../runtime/plugins/monitor/words.js';
import { Callout } from '../controls/messages.js';
import { useRequest } from '../state/server.js';
import { ChoiceList, type ListChoice } from './choice-list.js';
import { FilePreview } from './file-preview.js';

const SEARCH_FROM = 15;
const UP = '..';

/** It begins with the first of `preferred` that has something in it, or else with any such file that is no input. */
export function FileBrowser(props: {
  folder: string;
  preferred?: readonly string[];
  inputs?: readonly string[];
  version?: unknown;
}): ReactNode {
  const { preferred = [], inputs = [], version } = props;
  const [place, setPlace] = useState<{ below: readonly string[]; search: string; chosen?: string }>({
    below: [],
    search: '',
  });
  const { below, search } = place;
  const folder = [props.folder, ...below].join('/');
  const { output, failure, isLoading } = useRequest('outputs.list', { folder, search }, version);
  const entries = output?.folder === folder ? output.entries : [];
  const isInput = (name: string): boolean => inputs.includes([...below, name].join('/'));
  const files = entries.filter(({ isFolder }) => !isFolder);
  const filled = files.filter(({ bytes }) => bytes > 0).map(({ name }) => name);
  const chosen =
    place.chosen ??
    preferred.find((name) => filled.includes(name)) ??
    filled.find((name) => !isInput(name)) ??
    files.at(0)?.name;
  const enter = (names: readonly string[]) => (): void => setPlace({ below: names, search: '' });
  const up: ListChoice = {
    id: UP,
    open: enter(below.slice(0, -1)),
    content: (
      <>
        <CornerLeftUp size={14} aria-hidden />
        <span className="grow">Back from {below.at(-1)}</span>
      </>
    ),
  };
  const choices = entries.map(({ name, isFolder, bytes }): ListChoice => ({
    id: name,
    open: isFolder ? enter([...below, name]) : undefined,
    content: (
      <>
        {isFolder ? <Folder size={14} aria-label="Folder" /> : <File size={14} aria-hidden />}
        <span className="grow" title={name}>
          {name}
        </span>
        {isInput(name) && <small className="tag">input</small>}
        {!isFolder && <small>{formatBytes(bytes)}</small>}
      </>
    ),
  }));
  if (failure) return <Callout message={failure.message} fix={failure.fix} />;
  return (
    <div className="files">
      <div className="listing">
        {(search !== '' || entries.length >= SEARCH_FROM) && (
          <input
            type="search"
            aria-label="Find a file"
            placeholder="Find a file"
            value={search}
            onChange={({ target }) => setPlace({ below, search: target.value })}
          />
        )}
        <ChoiceList
          label="Files"
          choices={below.length > 0 ? [up, ...choices] : choices}
          chosen={chosen}
          onChoose={(name) => setPlace({ ...place, chosen: name })}
        />
        {output && output.count > output.entries.length && (
          <p className="hint">
            {formatCount(output.count - output.entries.length)} more. Search to find them.
          </p>
        )}
      </div>
      {files.some(({ name }) => name === chosen) ? (
        <FilePreview key={`${folder}/${chosen}`} path={`${folder}/${chosen}`} version={version} />
      ) : (
        <p className="empty">
          {isLoading ? '' : entries.length > 0 ? 'Open a folder to see its files.' : 'There are no files.'}
        </p>
      )}
    </div>
  );
}
