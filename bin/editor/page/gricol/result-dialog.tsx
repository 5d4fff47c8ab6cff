// Makes results from a real output. Each value that the user picks gets a pattern that finds it in every run.
import { Play } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { Failure } from '../../../../compiler/diagnostics/failure.js';
import type { TextSpan } from '../../../../compiler/frontends/types.js';
import { resultsOf } from '../../model/gricol/expressions.js';
import { freeValueName, modulesOf, setResult } from '../../model/gricol/modules.js';
import { patternFor, type ResultPattern } from '../../model/gricol/pattern.js';
import { nameForPick, numbersIn } from '../../model/gricol/picks.js';
import { setValue } from '../../model/gricol/study.js';
import { checkName, freeName, requireFreeName } from '../../model/names.js';
import { getIn, scalarText, type YamlMap } from '../../model/yaml/data.js';
import { Button } from '../controls/buttons.js';
import { Dialog } from '../controls/dialog.js';
import { SelectField, TextField } from '../controls/fields.js';
import { Callout } from '../controls/messages.js';
import { closeDialog } from '../state/layout.js';
import { useRequest } from '../state/server.js';
import { useAttempt } from '../tools/attempt.js';
import { decodeText, type FileBytes, OpenFileButton } from '../tools/bytes.js';
import { useComponent } from '../tools/components.js';
import { RemoveButton } from './fields.js';
import { FileChooser, readBytes } from './file-chooser.js';
import { overlaps, PickText } from './pick-text.js';
import { changeStudy, useStudy } from './state.js';
import { useTrial } from './trial.js';

interface ShownOutput {
  readonly name: string;
  readonly text: string;
  readonly isWhole: boolean;
  /** Where a run leaves it. It is empty for what the program prints. */
  readonly file: string;
  readonly isOfRun: boolean;
}

interface ResultPick extends TextSpan, ResultPattern {
  readonly name: string;
  readonly value: string;
  readonly source: string;
  readonly file: string;
}

const MOST_BYTES = 1 << 20;
const PRINTED = 'stdout.txt';

/** `index` is the place of the computation among those of the block. */
export function ResultDialog({ block, index }: { block: string; index: number }): ReactNode {
  const { data: study, blocks } = useStudy();
  const modules = modulesOf(blocks.get(block)!).filter(({ kind }) => kind === 'compute');
  const module = modules[index];
  const stated = useComponent(scalarText(getIn(module.value, ['component'])))?.results;
  const printed =
    scalarText(getIn(module.value, ['stdout'])) ||
    (index === modules.length - 1 ? PRINTED : `stdout.${index + 1}.txt`);
  const trial = useTrial(block);
  const { output: sample, isLoading } = useRequest(
    'study.sample',
    { output: scalarText(study.output), block },
    trial.version,
  );
  const [shown, setShown] = useState<ShownOutput>();
  const [picks, setPicks] = useState<readonly ResultPick[]>([]);
  const [failure, attempt] = useAttempt();

  const show = (bytes: Promise<FileBytes & { isWhole?: boolean }>, own?: string): void =>
    attempt(async () => {
      const { name, isWhole = true } = await bytes;
      const file = own === undefined || own === printed ? '' : own;
      setShown({
        name: own ?? name,
        text: decodeText(await bytes).text,
        isWhole,
        file,
        isOfRun: own !== undefined,
      });
    });
  const showOwn = (name: string): void =>
    show(readBytes(`${sample!.folder}/${name}`, MOST_BYTES, true), name);
  useEffect(() => {
    if (sample?.files.length)
      showOwn(printed !== PRINTED && sample.files.includes(printed) ? printed : sample.files[0]);
  }, [sample]);

  const toggle = ({ name: source, text, isWhole, file }: ShownOutput, span: TextSpan): void => {
    const others = picks.filter((pick) => pick.source !== source || !overlaps(pick, span));
    if (others.length < picks.length) return setPicks(others);
    const found = patternFor(text, span, isWhole);
    if (!found)
      throw new Failure(
        'Nothing in the text tells this value from others like it.',
        'Pick one that has a label, or the last of its kind.',
      );
    const name = freeName(
      freeValueName(study, block, nameForPick(text, span)),
      picks.map((pick) => pick.name),
    );
    setPicks([...picks, { ...span, ...found, name, source, file, value: text.slice(span.start, span.end) }]);
  };
  const save = (): void => {
    const names = picks.map(({ name }) => name);
    for (const [i, name] of names.entries())
      requireFreeName(name, [...resultsOf(module.value), ...names.slice(0, i)]);
    changeStudy((data) => {
      // A block's own results replace those of its component, so those are written out first.
      if (stated && resultsOf(module.value).length === 0)
        setValue(data, [...module.path, 'results'], structuredClone(stated) as YamlMap);
      for (const { name, pattern, value, file, source } of picks) {
        const [number] = numbersIn(value);
        const type = number?.start === 0 && number.end === value.length ? 'number' : undefined;
        setResult(data, module.path, name, {
          file: (source === shown!.name ? shown!.file : file) || undefined,
          pattern,
          type,
        });
      }
    });
    closeDialog();
  };

  const tryButton = (
    <Button
      icon={Play}
      kind={shown ? 'plain' : 'primary'}
      disabled={trial.isRunning}
      onClick={() => attempt(trial.start)}
    >
      {trial.isRunning ? 'Running…' : sample ? 'Try again' : 'Try one run'}
    </Button>
  );
  return (
    <Dialog
      title={shown ? 'Which values are the results?' : 'Which output?'}
      isWide={shown !== undefined}
      actions={
        <>
          <OpenFileButton mostBytes={MOST_BYTES} onOpen={show} />
          {tryButton}
          <span className="grow" />
          {shown && (
            <Button kind="primary" disabled={picks.length === 0} onClick={() => attempt(save)}>
              {picks.length > 1 ? `Add ${picks.length} results` : 'Add the result'}
            </Button>
          )}
        </>
      }
    >
      {failure && <Callout message={failure.message} fix={failure.fix} />}
      {trial.error && <Callout severity="warning" message={trial.error} />}
      {shown ? (
        <div className="picking">
          <PickText
            key={shown.name}
            text={shown.text}
            isFromEnd
            marks={picks
              .filter(({ source }) => source === shown.name)
              .map((pick) => ({ ...pick, label: pick.name }))}
            onPick={(span) => attempt(() => toggle(shown, span))}
          />
          <div className="stack">
            {shown.isOfRun && sample ? (
              <SelectField
                label="From a recent run"
                value={shown.name}
                options={sample.files.map((value) => ({
                  value,
                  label: value === printed ? 'What the program printed' : value,
                }))}
                onCommit={showOwn}
              />
            ) : (
              <TextField
                label="A run leaves this text in the file"
                isCode
                value={shown.file}
                placeholder="None: the program prints it"
                suggestions={[{ value: shown.name.split('/').at(-1)! }]}
                onCommit={(file) => setShown({ ...shown, file })}
              />
            )}
            {picks.length === 0 && (
              <p className="muted">
                {shown.text.trim()
                  ? 'Click each number that you want to have from every run.'
                  : 'This is empty.'}
              </p>
            )}
            {picks.map((pick, i) => (
              <div key={`${pick.source} ${pick.start}`} className="module">
                <TextField
                  label="Result"
                  isCode
                  value={pick.name}
                  validate={checkName}
                  hint={`It is ${pick.meaning}. Here that is ${pick.value}.`}
                  onCommit={(name) => setPicks(picks.with(i, { ...pick, name }))}
                  after={<RemoveButton what={pick.name} onClick={() => setPicks(picks.toSpliced(i, 1))} />}
                />
              </div>
            ))}
          </div>
        </div>
      ) : (
        !isLoading && (
          <>
            <p className="muted">
              {block} has not run yet. Try one run to see what it prints, or choose an output that you have.
            </p>
            <FileChooser onChoose={(path) => show(readBytes(path, MOST_BYTES, true))} />
          </>
        )
      )}
    </Dialog>
  );
}
