// The results of a computation, with their patterns.
import { MousePointerClick, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { renameValue, resultsOf } from '../../model/gricol/expressions.js';
import { freeValueName, setResult } from '../../model/gricol/modules.js';
import { checkName } from '../../model/names.js';
import { getIn, isMapping, scalarText, type YamlMap } from '../../model/yaml/data.js';
import { Button } from '../controls/buttons.js';
import { Field, TextField } from '../controls/fields.js';
import { showDialog } from '../state/layout.js';
import { useComponent } from '../tools/components.js';
import { type ModuleFormProps, RemoveButton, useProblem } from './fields.js';
import { ResultDialog } from './result-dialog.js';
import { changeStudy } from './state.js';

function ResultRow({ block, module, name }: ModuleFormProps & { name: string }): ReactNode {
  const path = [...module.path, 'results', name];
  const given = getIn(module.value, ['results', name]);
  const source: YamlMap = isMapping(given) ? given : {};
  const set = (key: string, text: string): boolean =>
    changeStudy((data) => setResult(data, module.path, name, { ...source, [key]: text || undefined }));
  const isReturned =
    getIn(module.value, ['function']) !== undefined || getIn(module.value, ['program']) !== undefined;
  const problem = useProblem(path);
  return (
    <div className="result-row">
      <div className="pair">
        <TextField
          label={`Name of the result ${name}`}
          isLabelHidden
          isCode
          value={name}
          validate={checkName}
          onCommit={(to) => changeStudy((data) => renameValue(data, block.name, path, to))}
        />
        <TextField
          label={`Pattern of ${name}`}
          isLabelHidden
          isCode
          value={scalarText(source.pattern)}
          placeholder={isReturned && source.file === undefined ? 'returned' : 'from JSON'}
          error={problem}
          onCommit={(text) => set('pattern', text)}
          after={
            <RemoveButton
              what={name}
              onClick={() => changeStudy((data) => setResult(data, module.path, name, undefined))}
            />
          }
        />
      </div>
      {source.file !== undefined && (
        <div className="pair">
          <span className="hint">in the file</span>
          <TextField
            label={`File of ${name}`}
            isLabelHidden
            isCode
            value={scalarText(source.file)}
            onCommit={(text) => set('file', text)}
          />
        </div>
      )}
    </div>
  );
}

export function ResultFields(props: ModuleFormProps): ReactNode {
  const { block, module } = props;
  const names = resultsOf(module.value);
  const stated = useComponent(scalarText(getIn(module.value, ['component'])))?.results;
  const inherited = names.length === 0 ? resultsOf({ results: stated as YamlMap }) : [];
  const hint =
    inherited.length > 0
      ? `The component gives ${inherited.join(', ')}.`
      : 'Click a number in a real output, and it is read from every run.';
  return (
    <Field label="Results" hint={names.length === 0 && hint}>
      {names.map((name, i) => (
        <ResultRow key={i} {...props} name={name} />
      ))}
      <div className="row">
        <Button
          icon={MousePointerClick}
          onClick={() => showDialog(<ResultDialog block={block.name} index={module.key as number} />)}
        >
          Pick from an output…
        </Button>
        <Button
          kind="quiet"
          icon={Plus}
          onClick={() =>
            changeStudy((data) => setResult(data, module.path, freeValueName(data, block.name, 'result'), {}))
          }
        >
          By name
        </Button>
      </div>
    </Field>
  );
}
