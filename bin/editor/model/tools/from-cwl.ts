// Makes a component from a CommandLineTool of the Common Workflow Language, versions 1.0 to 1.2.
import { Failure } from '../../../../compiler/diagnostics/failure.js';
import { type ComponentParameter, wantedInstead } from '../../../../runtime/workflows/component-parts.js';
import { nameFrom } from '../names.js';
import {
  entriesOf,
  getIn,
  isMapping,
  itemsOf,
  scalarText,
  type YamlMap,
  type YamlValue,
} from '../yaml/data.js';
import { readYaml } from '../yaml/source.js';
import { addParameter, type ComponentDraft, holeOf, literal } from './draft.js';
import { commandOf, type ScriptWord } from './script.js';

/** The words of one binding, with what CWL sorts them by. */
interface SortedWords {
  readonly key: readonly (number | string)[];
  readonly words: readonly ScriptWord[];
}

const TYPES = new Map<string, ComponentParameter['type']>(
  Object.entries({
    string: 'text',
    Any: 'text',
    int: 'integer',
    long: 'integer',
    float: 'number',
    double: 'number',
    boolean: 'boolean',
    File: 'file',
    stdin: 'file',
    Directory: 'folder',
    enum: 'choice',
  } as const),
);
const REFERENCE =
  /\\\$[({]|\$\(\s*(self|inputs\.\w+|inputs\[["'][\w-]+["']\]|runtime\.\w+)(?:\.(path|basename))?\s*\)|\$[({]/g;
const HAND_WRITTEN = 'Paste the command line that it runs instead.';

function shortName(id: YamlValue | undefined): string {
  return scalarText(id).split(/[#/]/).at(-1)!;
}

/** CWL writes such lists either as mappings, or as items that have an `id` or the like. */
function byKey(value: YamlValue | undefined, key: string, shorthand = 'type'): Map<string, YamlMap> {
  const entries = Array.isArray(value)
    ? value.map((item) => [scalarText(getIn(item, [key])), item] as const)
    : entriesOf(value);
  return new Map(
    entries.map(([id, each]) => [shortName(id), isMapping(each) ? each : { [shorthand]: each }]),
  );
}

function firstSentence(holder: YamlMap): string | undefined {
  const text = itemsOf(holder.label ?? holder.doc)
    .map(scalarText)
    .join(' ')
    .replace(/\s+/g, ' ')
    .trim();
  return text.split(/(?<=\w\w\.) (?=[A-Z])/)[0].slice(0, 300) || undefined;
}

function compareKeys({ key: a }: SortedWords, { key: b }: SortedWords): number {
  const i = a.findIndex((part, at) => part !== b[at]);
  if (i < 0 || i >= b.length) return a.length - b.length;
  if (typeof a[i] !== typeof b[i]) return typeof a[i] === 'number' ? -1 : 1;
  return a[i] < b[i] ? -1 : 1;
}

function findTool(text: string): YamlMap {
  const data = readYaml(text);
  const processes = itemsOf(getIn(data, ['$graph']) ?? data).filter(isMapping);
  const [tool] = processes;
  if (processes.length !== 1 || tool.class !== 'CommandLineTool')
    throw new Failure(
      'The CWL file does not describe one command-line tool.',
      'Give a file with "class: CommandLineTool". For a workflow, import each of its tools.',
    );
  if (/"\$(import|include|mixin)":/.test(JSON.stringify([tool.inputs, tool.arguments, tool.baseCommand])))
    throw new Failure('The CWL file takes parts from other files.', 'Join them with "cwltool --pack" first.');
  return tool;
}

class ToolReader {
  readonly #tool: YamlMap;
  readonly #requirements: Map<string, YamlMap>;
  readonly #parameters: Record<string, ComponentParameter> = {};
  /** The parameter of each input. */
  readonly #names = new Map<string, string>();
  readonly #notes = new Set<string>();
  readonly #bound: SortedWords[] = [];
  #stdin: string | undefined;

  constructor(tool: YamlMap) {
    this.#tool = tool;
    this.#requirements = byKey(tool.requirements, 'class');
  }

  read(fileName: string | undefined): ComponentDraft {
    const tool = this.#tool;
    const base = itemsOf(tool.baseCommand).map(scalarText);
    const name = nameFrom(
      fileName?.replace(/\..*/, '') || base.slice(0, 2).join('_') || shortName(tool.id),
      'tool',
    );
    const bindings = [...byKey(tool.inputs, 'id')].flatMap(([id, input]) => this.#input(id, input, []));
    for (const bind of bindings) bind();
    for (const [i, argument] of itemsOf(tool.arguments).entries()) {
      const binding = isMapping(argument) ? argument : { valueFrom: argument };
      this.#bind(binding, [positionOf(binding), i], undefined);
    }
    const words = [...base.map(literal), ...this.#bound.sort(compareKeys).flatMap((each) => each.words)];
    if (typeof words[0] !== 'string') throw new Failure('The CWL file names no program.', HAND_WRITTEN);
    this.#checkStaging();

    const outputs = byKey(tool.outputs, 'id');
    const [stdout, stderr] = (['stdout', 'stderr'] as const).map((stream) => {
      const given = tool[stream] === undefined ? undefined : this.#template(tool[stream]);
      const isCaptured =
        tool[stream] !== undefined || [...outputs.values()].some(({ type }) => type === stream);
      if (given !== undefined || !isCaptured) return given;
      return holeOf(
        addParameter(this.#parameters, stream, { type: 'output', default: `${name}.${stream.slice(3)}` }),
      );
    });
    const variables = byKey(this.#need('EnvVarRequirement').envDef, 'envName', 'envValue');
    const env = Array.from(variables, ([key, { envValue }]) => [key, this.#text(envValue, key)]);
    const stdin = tool.stdin === undefined ? this.#stdin : this.#text(tool.stdin, 'stdin');
    const image = scalarText(this.#need('DockerRequirement').dockerPull);
    const isContained = this.#requirements.has('DockerRequirement');
    if (image && !isContained)
      this.#notes.add(
        `It uses the installed program. For the image that the file suggests, add "container: docker://${image}".`,
      );
    if (itemsOf(tool.successCodes).some((code) => code !== 0))
      this.#notes.add('The file counts other exit codes than 0 as success, and here they are failures.');
    const amount = (value: YamlValue | undefined, unit = ''): string | undefined =>
      typeof value === 'number' && value > 0 ? Math.ceil(value) + unit : undefined;
    const resources = this.#need('ResourceRequirement');
    const files = this.#outputFiles(outputs, [stdout, stderr]);
    return {
      name,
      description: firstSentence(tool) ?? `Runs ${base.join(' ') || name}.`,
      parameters: this.#parameters,
      ...commandOf(words, this.#parameters, Object.fromEntries(env)),
      stdin,
      stdout,
      stderr,
      container: image && isContained ? `docker://${image}` : undefined,
      cores: this.#names.has('runtime.cores')
        ? holeOf(this.#names.get('runtime.cores')!)
        : (amount(resources.coresMin) ?? (this.#template(resources.coresMin) || undefined)),
      memory: amount(resources.ramMin, 'MB'),
      timeout: amount(this.#need('ToolTimeLimit').timelimit),
      outputs: files,
      notes: [...this.#notes],
    };
  }

  /** A requirement, or else a hint. */
  #need(kind: string): YamlMap {
    return this.#requirements.get(kind) ?? byKey(this.#tool.hints, 'class').get(kind) ?? {};
  }

  /** The alternatives of a type, with the shorthands `T?` and `T[]` and the file's own types spelled out. */
  #typesOf(type: YamlValue | undefined): YamlMap[] {
    return (Array.isArray(type) ? type : [type]).flatMap((each): YamlMap[] => {
      if (isMapping(each)) return [each];
      const text = scalarText(each) || 'null';
      if (text.endsWith('?')) return [{ type: 'null' }, ...this.#typesOf(text.slice(0, -1))];
      if (text.endsWith('[]')) return [{ type: 'array', items: text.slice(0, -2) }];
      return [byKey(this.#need('SchemaDefRequirement').types, 'name').get(shortName(text)) ?? { type: text }];
    });
  }

  /** Adds its parameters, and gives what binds them. That waits, since a binding may refer to any input. */
  #input(id: string, input: YamlMap, above: SortedWords['key'], mayBeAbsent = false): (() => void)[] {
    if (above.length > 16)
      throw new Failure('The types of the CWL file are nested too deeply.', HAND_WRITTEN);
    const all = this.#typesOf(input.type);
    const kinds = all.filter(({ type }) => type !== 'null');
    const kind = kinds.find(({ type }) => type !== 'array') ?? kinds[0] ?? {};
    const optional = mayBeAbsent || kinds.length < all.length;
    const binding = [input.inputBinding, kind.type === 'array' ? undefined : kind.inputBinding].find(
      isMapping,
    );
    const key = [...above, positionOf(binding), id];
    if (kind.type === 'record') {
      const fields = kinds.flatMap((each) => [...byKey(each.fields, 'name')]);
      const inner = fields.flatMap(([field, each]) =>
        this.#input(field, each, key, optional || kinds.length > 1),
      );
      if (binding?.prefix !== undefined)
        this.#bound.push({ key, words: [literal(scalarText(binding.prefix))] });
      return inner;
    }
    const isList = kind.type === 'array';
    const separator = isList ? binding?.itemSeparator : undefined;
    const items = isList ? this.#typesOf(kind.items) : kinds.filter(({ type }) => type !== 'array');
    const types = new Set(items.map((each) => TYPES.get(scalarText(each.type))));
    if (types.has(undefined) && types.size === 1 && binding)
      this.#notes.add(`${id} has a type that is taken as text.`);
    const type = (separator === undefined && types.size === 1 && [...types][0]) || 'text';
    const choices =
      type === 'choice' ? items.flatMap((each) => itemsOf(each.symbols).map(symbolOf)) : undefined;
    const defaults = itemsOf(input.default).map((each) =>
      scalarText(isMapping(each) ? (each.path ?? each.location) : each),
    );
    const joined = separator === undefined ? '' : ` Put "${scalarText(separator)}" between several.`;
    const description = `${firstSentence(input) ?? ''}${joined}`.trim() || undefined;
    // A component's parameter takes one value, so a list is so many parameters. Reads often come in pairs.
    const count = isList && separator === undefined ? Math.max(defaults.length, type === 'file' ? 2 : 1) : 1;
    if (isList && separator === undefined && binding)
      this.#notes.add(
        `${id} is a list, of which the component takes ${count === 1 ? 'one value' : `${count} values`}.`,
      );
    const names = Array.from({ length: count }, (_, i) => {
      const given = separator === undefined ? defaults[i] : defaults.join(scalarText(separator));
      const value = given && !wantedInstead({ type, choices }, given) ? given : undefined;
      const isOptional = value === undefined && (optional || i > 0 || input.default != null);
      const parameter = { type, choices, default: value, optional: isOptional || undefined, description };
      return addParameter(this.#parameters, id, parameter);
    });
    this.#names.set(id, names[0]);
    if (kind.type === 'stdin') this.#stdin = holeOf(names[0]);
    const itemBinding =
      isList && separator === undefined && isMapping(kind.inputBinding) ? kind.inputBinding : undefined;
    if (!binding && !itemBinding) return [];
    const bind = (): void => {
      if (!isList || separator !== undefined || binding?.valueFrom !== undefined)
        return this.#bind(binding!, key, names[0]);
      if (binding?.prefix !== undefined) this.#add(key, names[0], [literal(scalarText(binding.prefix))]);
      for (const [i, name] of names.entries()) this.#bind(itemBinding ?? {}, [...key, i], name);
    };
    return [bind];
  }

  /** The words are there only if that parameter has a value. */
  #add(key: SortedWords['key'], name: string | undefined, words: string[], isSwitch = false): void {
    const isConditional = name !== undefined && (isSwitch || this.#parameters[name].optional);
    if (words.length === 0) return;
    // oxlint-disable-next-line unicorn/no-thenable -- It is a key of the file.
    this.#bound.push({ key, words: isConditional ? [{ if: name, then: words }] : words });
  }

  /** `own` is the parameter of the input that has the binding. */
  #bind(binding: YamlMap, key: SortedWords['key'], own: string | undefined): void {
    const prefix = binding.prefix === undefined ? [] : [literal(scalarText(binding.prefix))];
    if (scalarText(binding.position).includes('$'))
      this.#notes.add('The file works out the place of an argument, which is taken as 0 here.');
    const source = binding.valueFrom === undefined ? '$(self)' : scalarText(binding.valueFrom);
    if (/^\$\(null\)$/.test(source.trim()) || (source === '$(self)' && own === undefined)) return;
    const isCode = binding.shellQuote === false && this.#requirements.has('ShellCommandRequirement');
    if (isCode && own === undefined && /[\s|&;<>*`'"]/.test(source + prefix.join())) {
      if (/\$[({]/.test(source)) return this.#bindCode([...prefix, source].join(' '), key);
      return void this.#bound.push({ key, words: [{ code: [...prefix, source].join(' ') }] });
    }
    let value = this.#template(source, own);
    if (value === undefined) {
      const wanted = own ? `${own}_argument` : prefix[0] ? nameFrom(prefix[0], 'argument') : 'argument';
      // A whole script may give no value at all.
      const mayBeAbsent = own ? this.#parameters[own].optional : source.trimStart().startsWith('${');
      value = this.#ask(wanted, source, mayBeAbsent);
      own = undefined;
    }
    const sole = /^\$\{(\w+)\}$/.exec(value)?.[1];
    if (sole && this.#parameters[sole].type === 'boolean') return this.#add(key, sole, prefix, true);
    const words = binding.separate === false ? [prefix.join('') + value] : [...prefix, value];
    const condition = sole && this.#parameters[sole].optional ? sole : own;
    // A word is left out by itself when its parameter has no value.
    this.#add(key, words.length === 1 && condition === sole ? undefined : condition, words);
  }

  /** Shell code with references between its words. */
  #bindCode(source: string, key: SortedWords['key']): void {
    const words = source
      .trim()
      .split(/ +/)
      .map((word): ScriptWord => {
        if (!/\$[({]/.test(word)) return { code: word };
        const template = /[\n|&;<>*`'"]/.test(word) || /['"]/.test(source) ? undefined : this.#template(word);
        if (template !== undefined) return template;
        throw new Failure('The CWL file builds a shell script with expressions.', HAND_WRITTEN);
      });
    this.#bound.push({ key, words });
  }

  /** Undefined if it needs JavaScript, or a part of a file's name. */
  #template(given: YamlValue | undefined, self?: string): string | undefined {
    const text = scalarText(given);
    let isKnown = true;
    const template = (/\$[({]/.test(text) ? text.trim() : text).replace(
      REFERENCE,
      (whole, reference?: string) => {
        if (whole.startsWith('\\')) return literal(whole.slice(1));
        if (reference === 'runtime.outdir' || reference === 'runtime.tmpdir') return '.';
        if (reference === 'runtime.cores' && !this.#names.has(reference)) {
          const least = this.#need('ResourceRequirement').coresMin;
          const cores = {
            type: 'integer',
            min: '1',
            default: Number.isInteger(least) ? scalarText(least) : '1',
          } as const;
          this.#names.set(reference, addParameter(this.#parameters, 'cores', cores));
        }
        const name =
          reference === 'self' ? self : this.#names.get(reference?.replace(/^inputs\W+|["']\]$/g, '') ?? '');
        isKnown &&= name !== undefined;
        return holeOf(name ?? '');
      },
    );
    return isKnown ? template : undefined;
  }

  #text(given: YamlValue | undefined, name: string): string {
    return this.#template(given) ?? this.#ask(name, scalarText(given), false);
  }

  /** What the file works out with an expression, the user gives. */
  #ask(wanted: string, source: string, optional: boolean | undefined): string {
    const description = `In CWL this is ${source.replace(/\s+/g, ' ').trim().slice(0, 200)}`;
    const name = addParameter(this.#parameters, wanted, {
      type: 'text',
      optional: optional || undefined,
      description,
    });
    this.#notes.add(`${name} is an expression in the file, and a value to be given here.`);
    return holeOf(name);
  }

  /** Inputs lie in the job's folder anyway. Files that the tool's description itself writes do not. */
  #checkStaging(): void {
    for (const entry of itemsOf(this.#need('InitialWorkDirRequirement').listing)) {
      const { entry: what = entry, entryname } = isMapping(entry) ? entry : {};
      if (entryname !== undefined && !/^\$[({]/.test(scalarText(what).trim()))
        throw new Failure(
          `The CWL file writes ${scalarText(entryname)} before it runs, which a component cannot.`,
          `Save that file beside the workflow. ${HAND_WRITTEN}`,
        );
      if (entryname !== undefined || !/^\$\(inputs\.\w+\)$/.test(scalarText(what).trim()))
        this.#notes.add(
          'The file renames or rearranges its inputs before it runs, and the component does not.',
        );
    }
  }

  /** Those with fixed names. An input that names one becomes a parameter of the type `output`. */
  #outputFiles(outputs: ReadonlyMap<string, YamlMap>, streams: readonly (string | undefined)[]): string[] {
    const files = [...outputs.values()]
      .filter(({ type }) => type === 'File')
      .map((output) => this.#template(getIn(output, ['outputBinding', 'glob'])));
    for (const template of [...files, ...streams]) {
      const name = /^\$\{(\w+)\}$/.exec(template ?? '')?.[1];
      if (name && this.#parameters[name].type === 'text')
        this.#parameters[name] = { ...this.#parameters[name], type: 'output' };
    }
    return files.filter((file) => file !== undefined).filter((file) => /^\w[\w.-]*$/.test(file));
  }
}

function positionOf(binding: YamlMap | undefined): number {
  return Number(scalarText(binding?.position)) || 0;
}

/** In a packed file, a symbol has its input's id before it. */
function symbolOf(symbol: YamlValue): string {
  return scalarText(symbol).startsWith('#') ? shortName(symbol) : scalarText(symbol);
}

/** Throws a `Failure` for what a component cannot do. `fileName` gives the component its name. */
export function draftFromCwl(text: string, fileName?: string): ComponentDraft {
  return new ToolReader(findTool(text)).read(fileName);
}
