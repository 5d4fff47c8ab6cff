// Makes a sweep from the cells of a spreadsheet, pasted or in a file.
import { ClipboardPaste } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Failure } from '../../../../compiler/diagnostics/failure.js';
import type { ColumnType, TableSource } from '../../../../runtime/workflows/tables/table.js';
import { NUMERAL } from '../../../../runtime/workflows/values.js';
import { addModule, freeFileName } from '../../model/gricol/modules.js';
import { ownBlock, setValue } from '../../model/gricol/study.js';
import { tableOfCells } from '../../model/gricol/typing.js';
import { literal } from '../../model/tools/draft.js';
import { entriesOf, keysOf, scalarText, typedScalar, type YamlMap } from '../../model/yaml/data.js';
import { Button, type ChoiceOption, Segments } from '../controls/buttons.js';
import { Dialog } from '../controls/dialog.js';
import { SelectField, TextField } from '../controls/fields.js';
import { Callout } from '../controls/messages.js';
import { folderEntries } from '../state/files.js';
import { closeDialog } from '../state/layout.js';
import { useRequest } from '../state/server.js';
import { useAttempt } from '../tools/attempt.js';
import { encodeText, OpenFileButton } from '../tools/bytes.js';
import { FileChooser } from './file-chooser.js';
import { countOf } from './looks.js';
import { RowsTable } from './rows-table.js';
import { changeStudy, changeStudyAndFile, type StudyChange, useStudy } from './state.js';

/** With `data`, in base64, it is not in the study's folder yet. */
interface ChosenTable {
  readonly file: string;
  readonly data?: string;
}

export const TABLE_FILE = /\.(csv|tsv|xlsx)$/i;
export const COLUMN_TYPES: readonly ChoiceOption<ColumnType>[] = [
  { value: 'number', label: 'Number' },
  { value: 'text', label: 'Text' },
  { value: 'boolean', label: 'Yes or no' },
];

/** Its base64 must fit in a request. */
const MOST_BYTES = 16 << 20;
const LEFT_OUT = '';
const CELLS = new Map(Object.entries({ number: NUMERAL, boolean: /^(true|false)$/i }));

function pastedTable(block: string, text: string): ChosenTable {
  return { file: `${block}.tsv`, data: btoa(encodeText(tableOfCells(text))) };
}

function ChooseStep({
  block,
  onChoose,
}: {
  block: string;
  onChoose: (table: ChosenTable) => void;
}): ReactNode {
  const [failure, attempt] = useAttempt();
  const take = (text: string): void => {
    if (!text.trim())
      throw new Failure('The clipboard has no text.', 'Select cells in your spreadsheet, and copy them.');
    onChoose(pastedTable(block, text));
  };
  const refused = (): never => {
    throw new Failure(
      'The browser does not let the page read the clipboard.',
      'Click in the box, and paste there.',
    );
  };
  return (
    <Dialog
      title="Values from a spreadsheet"
      actions={
        <>
          <OpenFileButton
            accept=".csv,.tsv,.txt,.xlsx"
            mostBytes={MOST_BYTES}
            onOpen={(opened) =>
              attempt(async () => onChoose({ file: (await opened).name, data: btoa((await opened).binary) }))
            }
          />
          <span className="grow" />
          <Button
            kind="primary"
            icon={ClipboardPaste}
            onClick={() => attempt(async () => take(await navigator.clipboard.readText().catch(refused)))}
          >
            Paste
          </Button>
        </>
      }
    >
      <textarea
        className="paste-box"
        aria-label="Paste cells here"
        placeholder="Copy cells in your spreadsheet, with the names of the columns, and paste them here."
        rows={4}
        value=""
        onChange={({ target }) => target.value.length > 1 && attempt(() => take(target.value))}
      />
      {failure && <Callout message={failure.message} fix={failure.fix} />}
      <FileChooser pattern={TABLE_FILE} onChoose={(file) => onChoose({ file })} />
    </Dialog>
  );
}

function ColumnsStep(props: {
  block: string;
  chosen: ChosenTable;
  given: YamlMap | undefined;
  onBack: () => void;
}): ReactNode {
  const { block, chosen, given, onBack } = props;
  const { file, data } = chosen;
  const hasTable = useStudy().blocks.get(block)?.body.table !== undefined;
  const settings = file === given?.file && !data ? given : {};
  const [decimal, setDecimal] = useState(scalarText(settings.decimal));
  const [sheet, setSheet] = useState(scalarText(settings.sheet));
  const [choices, setChoices] = useState(
    new Map(entriesOf(settings.columns).map(([name, type]) => [name.toLowerCase(), scalarText(type)])),
  );
  const [use, setUse] = useState<'rows' | 'levels'>('rows');
  const [refusal, attempt] = useAttempt();

  const source = {
    file,
    sheet: sheet || undefined,
    decimal: (decimal || undefined) as TableSource['decimal'],
  };
  const whole = useRequest('table.preview', { table: source, data });
  const { names = [], types = [], levels } = whole.output ?? {};
  // The study may call the column `Dose (mg)` by the name `dose`, which must then stay.
  const stated = (name: string): string =>
    keysOf(settings.columns).find((each) => each.toLowerCase() === name.toLowerCase()) ??
    keysOf(settings.columns).find(
      (each) => name.toLowerCase().startsWith(`${each.toLowerCase()}_`) && !names.includes(each),
    ) ??
    name;
  const typeOf = (i: number): string =>
    choices.get(stated(names[i]).toLowerCase()) ?? (settings.columns ? LEFT_OUT : types[i]);
  const used = [...names.keys()].filter((i) => typeOf(i) !== LEFT_OUT);
  const columns = Object.fromEntries(used.map((i) => [stated(names[i]), typeOf(i) as ColumnType]));
  const typed = useRequest(
    'table.preview',
    use === 'rows' && used.length > 0 ? { table: { ...source, columns }, data } : undefined,
  );
  const strays = used.flatMap((i) => {
    const pattern = use === 'levels' ? CELLS.get(typeOf(i)) : undefined;
    const cell = pattern && levels?.[i].find((each) => !pattern.test(each));
    return cell
      ? new Failure(
          `${names[i]} has "${cell}", which is not of its type.`,
          'Correct the cell, or choose Text.',
        )
      : [];
  });
  const mistake = whole.failure ?? typed.failure ?? strays.at(0);
  const failure = refusal ?? mistake;
  const count =
    use === 'rows'
      ? whole.output?.count
      : used.reduce((product, i) => product * (levels?.[i].length ?? 0), 1);
  const isReady = !mistake && !whole.isLoading && !typed.isLoading && used.length > 0;

  const save = async (): Promise<void> => {
    if (use === 'levels')
      changeStudy((study) => {
        if (given) setValue(study, [...ownBlock(study, block).path, 'table'], undefined);
        for (const i of used)
          addModule(
            study,
            block,
            'parameters',
            names[i],
            levels![i].map((text) => (typeOf(i) === 'text' ? literal(text) : typedScalar(text))),
          );
      });
    else {
      const path =
        data === undefined
          ? file
          : freeFileName(
              file,
              folderEntries.get().map((entry) => entry.path),
            );
      const change: StudyChange = (study) =>
        setValue(study, [...ownBlock(study, block).path, 'table'], { ...source, file: path, columns });
      if (data === undefined) changeStudy(change);
      else await changeStudyAndFile({ path, data }, change);
    }
    closeDialog();
  };
  const heads = names.map((name, i) => (
    <SelectField
      key={name}
      label={`Type of ${name}`}
      isLabelHidden
      value={typeOf(i)}
      options={[...COLUMN_TYPES, { value: LEFT_OUT, label: 'Leave out' }]}
      onCommit={(type) => setChoices(new Map(choices).set(stated(name).toLowerCase(), type))}
    />
  ));
  const note =
    use === 'levels'
      ? 'The values are written into the study.'
      : [
          data && 'The cells are saved beside the study.',
          hasTable && !given && `This replaces the table of ${block}.`,
        ]
          .filter(Boolean)
          .join(' ');
  return (
    <Dialog
      title={data === undefined ? file : 'Values from a spreadsheet'}
      isWide
      actions={
        <>
          <Button onClick={onBack}>Other cells…</Button>
          <p className="hint grow">{note}</p>
          {isReady && count !== undefined && <b role="status">{countOf(count, 'run')}</b>}
          <Button kind="primary" disabled={!isReady} onClick={() => attempt(save)}>
            Use these values
          </Button>
        </>
      }
    >
      <div className="row table-options">
        {levels && names.length > 1 && (
          <Segments<typeof use>
            label="Runs"
            value={use}
            options={[
              { value: 'rows', label: 'One run for each row' },
              { value: 'levels', label: 'Every combination of the columns' },
            ]}
            onChange={setUse}
          />
        )}
        <span className="grow" />
        {/\.xlsx$/i.test(file) ? (
          <TextField
            label="Sheet"
            isLabelHidden
            value={sheet}
            placeholder="The first sheet"
            onCommit={setSheet}
          />
        ) : (
          <SelectField
            label="Decimal mark"
            isLabelHidden
            value={decimal}
            options={[
              { value: '', label: 'Decimals as they appear' },
              { value: '.', label: 'Decimal point: 1.5' },
              { value: ',', label: 'Decimal comma: 1,5' },
            ]}
            onCommit={setDecimal}
          />
        )}
      </div>
      {failure && (
        <Callout
          message={failure.message}
          fix={failure.fix.replace(/list the table's "columns" with (\w+): text/, 'give $1 the type Text')}
        />
      )}
      {whole.output && (
        <RowsTable preview={whole.output} heads={heads} leftOut={names.filter((_, i) => !used.includes(i))} />
      )}
    </Dialog>
  );
}

/** `given` is the table that the block has. */
export function TableDialog({
  block,
  given,
  pasted,
}: {
  block: string;
  given?: YamlMap;
  pasted?: string;
}): ReactNode {
  const first = pasted === undefined ? given && { file: scalarText(given.file) } : pastedTable(block, pasted);
  const [chosen, setChosen] = useState<ChosenTable | undefined>(first);
  if (!chosen) return <ChooseStep block={block} onChoose={setChosen} />;
  return <ColumnsStep block={block} chosen={chosen} given={given} onBack={() => setChosen(undefined)} />;
}
