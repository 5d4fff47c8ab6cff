// What a job has used of its own directory. It is compared with a directory as a value, so nothing has to be staged.
import fs from 'node:fs';
import { posix } from 'node:path';
import { digestOfText, modulesAmong, scriptText } from '../reads/facts.js';
import { describeChange, type Use } from '../reads/index.js';
import type { Aspect } from '../reads/uses.js';
import type { Files, LayerEntry } from './directory.js';

/**
 * A job that has met a link depends on all `links`. `ages` is the order in time of the files that it has used. Of a
 * listing, `only` the names that match a regular expression may count.
 */
export type InputFact = readonly [
  question: Aspect | 'links' | 'ages',
  name: string,
  answer: string,
  only?: string,
];

const ABSENT = '';

function describe(entry: LayerEntry | undefined): string {
  return entry ? digestOfText(`${entry.kind} ${entry.mode} ${entry.content}`) : ABSENT;
}

function agesOf(names: readonly string[], files: Files): string {
  const times = names.flatMap((name) =>
    files.get(name)?.kind === 'file' ? (files.get(name)!.time ?? 0) : [],
  );
  const ranks = new Map([...new Set(times)].sort((a, b) => a - b).map((time, rank) => [time, rank]));
  return digestOfText(times.map((time) => ranks.get(time)).join());
}

function answerOf(
  question: InputFact[0],
  name: string,
  files: Files,
  used: readonly string[],
  only = '.*',
): string {
  if (question === 'entry') return describe(files.get(name));
  if (question === 'ages') return agesOf(used, files);
  const prefix = name && `${name}/`;
  const beneath = [...files.all.keys()].filter((each) => each.startsWith(prefix)).sort();
  if (question === 'tree' || question === 'links') {
    const names = beneath.filter((each) => question === 'tree' || files.get(each)!.kind === 'link');
    const lines = names.map((each) => [each, files.get(each)!.mode, files.get(each)!.content]);
    return digestOfText(JSON.stringify(lines) + agesOf(names, files));
  }
  const counted = new RegExp(`^(?:${only})$`, 'is');
  const children = beneath
    .map((each) => each.slice(prefix.length))
    .filter((each) => !each.includes('/') && counted.test(each));
  const shown =
    question === 'modules' ? modulesAmong(children, (each) => files.has(prefix + each)) : children;
  return digestOfText(shown.map((each) => `${each} ${files.get(prefix + each)!.kind}`).join('/'));
}

/** The names that were used, with the folders on the way to them. Each folder comes before what it holds. */
export function namesUsed(uses: readonly Use[]): string[] {
  const names = new Set(uses.map((use) => use.path));
  for (const name of names) names.add(posix.dirname(name));
  return [...names].filter((name) => name !== '' && name !== '.').sort();
}

/** Without `uses`, all of the directory counts. `matched` is from `namesMatchedBy`. */
export function factsAbout(files: Files, uses: readonly Use[] | undefined, matched?: string): InputFact[] {
  if (!uses) return [['tree', '', answerOf('tree', '', files, [])]];
  const names = namesUsed(uses);
  const questions: (readonly [InputFact[0], string, (string | undefined)?])[] = [
    ...names.map((name) => ['entry', name] as const),
    ...uses.flatMap(({ aspect, path, isByFirst }) =>
      aspect === 'entry' ? [] : [[aspect, path, isByFirst ? matched : undefined] as const],
    ),
    ['ages', ''],
  ];
  if (names.some((name) => files.get(name)?.kind === 'link')) questions.push(['links', '']);
  return questions.map(([question, name, only]) => {
    const answer = answerOf(question, name, files, names, only);
    return only === undefined ? [question, name, answer] : [question, name, answer, only];
  });
}

function entriesIn(facts: readonly InputFact[]): string[] {
  return facts.flatMap(([question, name]) => (question === 'entry' ? name : []));
}

/** Completes "It runs because ...". */
export function whyInputDiffers(facts: readonly InputFact[], files: Files): string | undefined {
  const used = entriesIn(facts);
  const differing = facts.find(
    ([question, name, answer, only]) => answerOf(question, name, files, used, only) !== answer,
  );
  if (!differing) return undefined;
  const [question, name, answer] = differing;
  if (question === 'links') return 'a link in its directory has changed';
  if (question === 'ages') return 'its files are now made in another order';
  return describeChange(question, name || 'its directory', answer === ABSENT, !files.has(name));
}

/** Those of the files that it has used which could be programs or scripts. */
export function textsUsed(facts: readonly InputFact[], files: Files): string[] {
  return entriesIn(facts).flatMap((name) => {
    const { kind, content = '', source, mode = 0 } = files.get(name) ?? {};
    if (kind !== 'file') return [];
    if (source === undefined) return Buffer.from(content, 'base64').toString();
    return mode & 0o111 ? fs.readFileSync(source, 'latin1') : (scriptText(source) ?? []);
  });
}
