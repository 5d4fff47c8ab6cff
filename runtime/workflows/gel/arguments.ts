import fs from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { closest } from '../../spelling.js';

/** The folders are real paths. */
export interface Arguments {
  readonly input: string | undefined;
  readonly output: string;
  readonly invertsWhile: boolean;
  readonly keepsGoing: boolean;
  readonly isDryRun: boolean;
  readonly printsJson: boolean;
  /** With `--try`: its value, and whether that names a call. */
  readonly trial: { readonly name: string; readonly fits: Arguments['isForced'] } | undefined;
  readonly isForced: (job: string, label: string) => boolean;
  readonly variables: ReadonlyMap<string, string>;
}

const OPTIONS = {
  input: { type: 'string' },
  output: { type: 'string' },
  'invert-while': { type: 'boolean' },
  'keep-going': { type: 'boolean' },
  'dry-run': { type: 'boolean' },
  json: { type: 'boolean' },
  try: { type: 'string' },
  force: { type: 'string', multiple: true },
  help: { type: 'boolean' },
} as const;

const ALL_JOBS = '*';

/** The folder need not exist yet. */
export function realFolder(folder: string): string {
  const absolute = path.resolve(folder);
  if (fs.existsSync(absolute)) return fs.realpathSync(absolute);
  return path.join(realFolder(path.dirname(absolute)), path.basename(absolute));
}

/** A wrong command line ends the process. */
export function readArguments(
  workflow: string,
  { variables: names, jobs }: { variables: readonly string[]; jobs: readonly string[] },
): Arguments {
  const assignments = names.map((name) => ` [${name}=VALUE]`).join('');
  const usage = `Usage: superscalar run [OPTIONS] ${workflow} [--input DIR] --output DIR [--dry-run [--json]] [--try JOB] [--force [JOB]] [--keep-going] [--invert-while]${assignments}\n`;
  function refuse(message: string): never {
    process.stderr.write(`superscalar: error: ${message}\n${usage}`);
    process.exit(2);
  }

  const isBare = (word: string, next = '--'): boolean => word === '--force' && /^(--|\w+=)/.test(next);
  const args = process.argv
    .slice(2)
    .map((word, i, all) => (isBare(word, all[i + 1]) ? `--force=${ALL_JOBS}` : word));
  const { values, positionals, tokens } = parseArgs({ args, options: OPTIONS, strict: false, tokens: true });
  for (const token of tokens.filter((each) => each.kind === 'option')) {
    if (!Object.hasOwn(OPTIONS, token.name))
      refuse(`A workflow has no option ${token.rawName}. Options of run go before the name of the file.`);
    const needsValue = OPTIONS[token.name as keyof typeof OPTIONS].type === 'string';
    const hasValue = Boolean(token.value) && (token.inlineValue || !token.value?.startsWith('--'));
    if (needsValue !== hasValue)
      refuse(
        `${token.rawName} ${needsValue ? `needs a ${['force', 'try'].includes(token.name) ? 'job' : 'folder'}` : 'takes no value'}.`,
      );
  }
  if (values.help) {
    process.stdout.write(usage);
    process.exit(0);
  }

  const variables = new Map<string, string>();
  for (const word of positionals) {
    const [, name, value] =
      /^(\w+)=(.*)$/s.exec(word) ?? refuse(`${JSON.stringify(word)} is not NAME=VALUE.`);
    const meant = closest(name, names);
    if (!names.includes(name))
      refuse(`The workflow has no variable ${name}.${meant ? ` Did you mean ${meant}?` : ''}`);
    variables.set(name, value);
  }

  // Each is a name, or a call as `--dry-run` prints it.
  const forced = ((values.force ?? []) as string[]).flatMap((word) =>
    word.includes('(') ? word : word.split(','),
  );
  const isPartOf = (job: string, name: string): boolean => `${job}.`.startsWith(`${name}.`);
  const tried = values.try as string | undefined;
  for (const [name] of forced.concat(tried ?? []).map((word) => word.split('('))) {
    const meant = closest(name, jobs);
    if (name !== ALL_JOBS && !jobs.some((job) => isPartOf(job, name)))
      refuse(`The workflow has no job ${name}.${meant ? ` Did you mean ${meant}?` : ''}`);
  }
  const squeeze = (call: string): string => call.replace(/[\s"']/g, '');
  const isNamed = (word: string, job: string, label: string): boolean =>
    word === ALL_JOBS || isPartOf(job, word) || squeeze(word) === squeeze(label);
  if (values.json && !values['dry-run']) refuse('--json needs --dry-run.');
  if (tried !== undefined && values['dry-run']) refuse('Give either --try or --dry-run.');

  const isFolder = (file: string): boolean => fs.existsSync(file) && fs.statSync(file).isDirectory();
  const given = values as { input?: string; output?: string };
  if (given.output === undefined) refuse('Name the folder for the results with --output.');
  if (given.input !== undefined && !isFolder(given.input))
    refuse(`The input ${given.input} is not a folder.`);
  const input = given.input === undefined ? undefined : realFolder(given.input);
  const output = realFolder(given.output);
  if (output === input) refuse('The input folder is never changed, so the output needs another.');
  // Found out now, and not after the last job.
  let nearest = output;
  while (!fs.existsSync(nearest)) nearest = path.dirname(nearest);
  if (!isFolder(nearest)) refuse(`The output cannot be written, because ${nearest} is not a folder.`);
  try {
    fs.accessSync(nearest, fs.constants.W_OK);
  } catch {
    refuse(`The output cannot be written, because ${nearest} is read-only.`);
  }
  return {
    input,
    output,
    invertsWhile: values['invert-while'] === true,
    keepsGoing: values['keep-going'] === true && tried === undefined,
    isDryRun: values['dry-run'] === true,
    printsJson: values.json === true,
    trial:
      tried === undefined ? undefined : { name: tried, fits: (job, label) => isNamed(tried, job, label) },
    isForced: (job, label) => forced.some((word) => isNamed(word, job, label)),
    variables,
  };
}
