// Makes a skeleton from a real input file. Each value that the user picks becomes a parameter.
import { type ReactNode, useEffect, useState } from 'react';
import { NAME } from '../../../../runtime/workflows/values.js';
import { freeFileName, freeValueName, setSkeleton } from '../../model/gricol/modules.js';
import { nameForPick } from '../../model/gricol/picks.js';
import { holeSpans, makeSkeleton, type SkeletonPick } from '../../model/gricol/skeleton.js';
import { setValue } from '../../model/gricol/study.js';
import { readValues, showValues } from '../../model/gricol/typing.js';
import { checkName, freeName } from '../../model/names.js';
import { literal } from '../../model/tools/draft.js';
import { entriesOf, getIn, itemsOf, scalarText, typedScalar } from '../../model/yaml/data.js';
import { Button } from '../controls/buttons.js';
import { Dialog } from '../controls/dialog.js';
import { CheckField, TextField } from '../controls/fields.js';
import { Callout } from '../controls/messages.js';
import { folderEntries } from '../state/files.js';
import { closeDialog } from '../state/layout.js';
import { mistakeIn, useAttempt } from '../tools/attempt.js';
import { decodeText, type FileBytes, OpenFileButton } from '../tools/bytes.js';
import { RemoveButton, suggestNames } from './fields.js';
import { FileChooser, readBytes } from './file-chooser.js';
import { overlaps, PickText, type TextMark } from './pick-text.js';
import { changeStudyAndFile, useInputNames, useStudy } from './state.js';

interface ValuePick extends SkeletonPick {
  /** As they are typed. */
  readonly values: string;
}

const MOST_BYTES = 8 << 20;
const FOLDER = 'skeletons';

function PickFields(props: {
  pick: ValuePick;
  block: string;
  isRepeat: boolean;
  onChange: (pick: ValuePick | undefined) => void;
}): ReactNode {
  const { pick, isRepeat, onChange } = props;
  const known = suggestNames(useInputNames(props.block), 'bare', false);
  return (
    <div className="stack module" role="group" aria-label={pick.name}>
      <TextField
        label="Parameter"
        isCode
        value={pick.name}
        validate={checkName}
        suggestions={known}
        onCommit={(name) => onChange({ ...pick, name })}
        after={<RemoveButton what={pick.name} onClick={() => onChange(undefined)} />}
      />
      {isRepeat || known.some(({ value }) => value === pick.name) ? (
        <p className="hint">This takes the value that {pick.name} has already.</p>
      ) : (
        <TextField
          label="Its values"
          value={pick.values}
          hint="With commas between. A range can be chosen afterwards."
          validate={(text) => (text.trim() ? mistakeIn(() => readValues(text)) : 'Give at least one.')}
          onCommit={(values) => onChange({ ...pick, values })}
        />
      )}
      <CheckField
        label="Keep its width and decimals"
        value={pick.keepsForm ?? false}
        onCommit={(keepsForm) => onChange({ ...pick, keepsForm })}
      />
    </div>
  );
}

/** With `given`, more values are picked in a skeleton that the block has. */
export function SkeletonDialog({
  block,
  given,
}: {
  block: string;
  given?: { own: string; skeleton: string };
}): ReactNode {
  const { data: study, blocks } = useStudy();
  const names = Object.values(useInputNames(block)).flat();
  const [file, setFile] = useState<FileBytes & ReturnType<typeof decodeText>>();
  const [picks, setPicks] = useState<readonly ValuePick[]>([]);
  const [failure, attempt] = useAttempt();
  const open = (bytes: Promise<FileBytes>): void =>
    attempt(async () => setFile({ ...(await bytes), ...decodeText(await bytes) }));
  useEffect(() => given && open(readBytes(given.skeleton, MOST_BYTES)), []);

  // Another block would not have the new parameters, so a skeleton that it uses too stays as it is.
  const sharers = [...blocks.values()].filter(
    ({ name, body }) =>
      name !== block && entriesOf(body.replace).some(([, each]) => each === given?.skeleton),
  );
  const isInPlace = given !== undefined && sharers.length === 0;

  const toggle = ({ start, end, isHole }: TextMark): void => {
    const others = picks.filter((pick) => !overlaps(pick, { start, end }));
    if (others.length < picks.length) return setPicks(others);
    const value = file!.text.slice(start, end);
    const wanted =
      isHole && NAME.test(value.slice(2, -1)) ? value.slice(2, -1) : nameForPick(file!.text, { start, end });
    // A label that is the name of one of the study's values most likely means that value.
    const name = names.includes(wanted)
      ? wanted
      : freeName(freeValueName(study, block, wanted), [...names, ...others.map((pick) => pick.name)]);
    setPicks([
      ...others,
      { start, end, name, values: isHole ? '1' : showValues([typedScalar(given ? value : literal(value))]) },
    ]);
  };
  const save = async ({ name, binary, text, encode }: NonNullable<typeof file>): Promise<void> => {
    const own = given?.own ?? name.split('/').at(-1)!;
    const taken = folderEntries.get().map((entry) => entry.path);
    const path = isInPlace ? given.skeleton : freeFileName(`${FOLDER}/${own}`, taken);
    const data = btoa(encode(makeSkeleton(text, picks, given !== undefined)));
    await changeStudyAndFile({ path, data, replaces: isInPlace ? btoa(binary) : undefined }, (changed) => {
      setSkeleton(changed, block, own, path);
      const fresh = picks.filter(
        (pick, i) => !names.includes(pick.name) && picks.findIndex((each) => each.name === pick.name) === i,
      );
      for (const pick of fresh)
        setValue(changed, [...blocks.get(block)!.path, 'parameters', pick.name], readValues(pick.values));
    });
    closeDialog();
  };

  const copied = itemsOf(blocks.get(block)?.body.compute).flatMap((module) =>
    itemsOf(getIn(module, ['inputs'])).map(scalarText),
  );
  const holes = holeSpans(file && given ? file.text : '').flatMap((span) =>
    picks.some((pick) => overlaps(pick, span)) ? [] : { ...span, isHole: true },
  );
  return (
    <Dialog
      title={file ? `What varies in ${given?.own ?? file.name}?` : 'Which input file?'}
      isWide={file !== undefined}
      actions={
        file ? (
          <>
            <p className="hint grow">
              {isInPlace
                ? `This changes ${given.skeleton}.`
                : given
                  ? `${sharers[0].name} uses this skeleton too, so ${block} gets a copy of its own.`
                  : `Your file stays as it is. Its skeleton is saved in the folder ${FOLDER}.`}
            </p>
            <Button kind="primary" disabled={picks.length === 0} onClick={() => attempt(() => save(file))}>
              {given ? 'Save the skeleton' : 'Make the skeleton'}
            </Button>
          </>
        ) : (
          <OpenFileButton mostBytes={MOST_BYTES} onOpen={open} />
        )
      }
    >
      {failure && <Callout message={failure.message} fix={failure.fix} />}
      {file ? (
        <div className="picking">
          <PickText
            text={file.text}
            marks={[...holes, ...picks.map((pick) => ({ ...pick, label: pick.name }))]}
            onPick={toggle}
          />
          <div className="stack">
            {picks.length === 0 && (
              <p className="muted">
                Click each number that should change from run to run, or select any other text.
              </p>
            )}
            {picks.map((pick, i) => (
              <PickFields
                key={pick.start}
                pick={pick}
                block={block}
                isRepeat={picks.findIndex(({ name }) => name === pick.name) < i}
                onChange={(next) => setPicks(picks.toSpliced(i, 1, ...(next ? [next] : [])))}
              />
            ))}
          </div>
        </div>
      ) : (
        !given && (
          <>
            <p className="muted">
              Choose a file with which your program works. Each run will get a copy, with its own values in
              it.
            </p>
            <FileChooser likely={copied} onChoose={(path) => open(readBytes(path, MOST_BYTES))} />
          </>
        )
      )}
    </Dialog>
  );
}
