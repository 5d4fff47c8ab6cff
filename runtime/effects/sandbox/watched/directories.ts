// A trace shows that a program has looked at a directory, and not whether it used the directory's time. That changes
// with every file that an earlier call makes there. So it counts unless the look is known to ignore it. The same goes for
// its size and its link count, which an overlay does not show truly.
import { basename, dirname, resolve } from 'node:path';
import { disk, isWithin } from '../../files/store/disk.js';
import { SYSTEM_FOLDER } from '../../files/store/lower-layer.js';
import type { SandboxRequest } from '../sandbox.js';
import { CODE_FILE, type Scripts, SHELL, STANDARD_LIBRARY, type DirectoryUse } from './scripts.js';
import type { TracedAccess } from './trace.js';

const words = (text: string): Set<string> => new Set(text.trim().split(/\s+/));

/** They ask only what is there. */
const INDIFFERENT = words(`
  cat cmp cut diff grep egrep head tail sed awk gawk mawk sort uniq wc tr tee dd split join paste comm xargs env
  mkdir rmdir rm mv ln install mktemp chmod pwd realpath readlink dirname basename which
  gzip gunzip bzip2 xz zstd unzip md5sum sha1sum sha256sum cc gcc g++ c++ cpp cc1 cc1plus as ld collect2 clang
`);
/** They use it only when they are given one of these options. */
const WITH_OPTION: Readonly<Record<string, RegExp>> = {
  cp: /"(-[a-zA-Z]*[apu]|--(archive|preserve|update))/,
  find: /"-(\w*(newer|time|min|used|printf|ls)|links|size)/,
  ls: /"(-[a-zA-Z]*[cglnostuS]|--(?!color))/,
};
/** They use the time, and neither the size nor the link count. */
const ONLY_TIME = words('make gmake ninja git tar zip touch test [ cp ls find');
const FINDS_SHAPE = /"-(links|size|f?ls|f?printf)|, \.\.\.\]/;
const INTERPRETER = /^(node|python[\d.]*|perl|ruby)$/;
const INLINE_CODE = /"(-[a-zA-Z]*[cemprEM]|--(eval|print|import|require))|"-"/;
const STAT = /^(l?stat(?!fs)|newfstatat)/;

function isStat(access: TracedAccess | undefined): boolean {
  return access !== undefined && !access.error && STAT.test(access.flags);
}

/**
 * The looks with which bash follows a path, one step at a time from the top. It does so to enter a directory, and as it starts.
 * `isStart` tells the look that comes before the latter.
 */
function walksIn(
  all: readonly TracedAccess[],
  isStart: (access: TracedAccess) => boolean,
): Set<TracedAccess> {
  const walks = new Set<TracedAccess>();
  for (const [first, { path }] of all.entries()) {
    if (dirname(path) !== '/' || !isStat(all[first])) continue;
    const isFirstWalk = first > 1 && isStart(all[first - 1]);
    const goal = isFirstWalk ? all[first - 2].path : undefined;
    let last = first;
    const goesOn = (next: TracedAccess | undefined): boolean =>
      isStat(next) && dirname(next!.path) !== '/' && isWithin(all[last].path, dirname(next!.path));
    while (all[last].path !== goal && goesOn(all[last + 1])) last++;
    if (all[last].path === goal || all.at(last + 1)?.flags.startsWith('chdir'))
      for (const step of all.slice(first, last + 1)) walks.add(step);
  }
  return walks;
}

export class DirectoryLooks {
  /** `accesses` are all of the program's. */
  constructor(
    private readonly accesses: readonly TracedAccess[],
    private readonly request: SandboxRequest,
    private readonly scripts: Scripts,
  ) {}

  /** What a successful look at the directory `path` may have used. Its shape is its link count and its size. */
  useOf(access: TracedAccess, path: string): DirectoryUse {
    const { flags, program } = access;
    const name = SYSTEM_FOLDER.test(program.file) ? basename(program.file) : '';
    const isOpening = flags.startsWith('open');
    if (!isOpening && !STAT.test(flags)) return 'nothing';
    if (INDIFFERENT.has(name)) return 'nothing';
    if (SHELL.test(name)) return !isOpening && this.#mayCompareTimes(access) ? 'time' : 'nothing';
    if (INTERPRETER.test(basename(program.file))) {
      if (this.#leadsToScript(access, path)) return 'nothing';
      if (flags.includes('O_DIRECTORY') || this.#isSearchForModule(access, path)) return 'time';
      return 'time and shape';
    }
    const asksForSome = flags.startsWith('statx') && !/STATX_(ALL|BASIC)/.test(flags);
    if (asksForSome && /STATX_(NLINK|SIZE|BLOCKS)/.test(flags)) return 'time and shape';
    if (asksForSome && !flags.includes('TIME')) return 'nothing';
    if (name in WITH_OPTION && !program.args.includes(', ...]') && !WITH_OPTION[name].test(program.args))
      return 'nothing';
    const showsShape = name === 'find' ? FINDS_SHAPE.test(program.args) : !ONLY_TIME.has(name);
    return showsShape && !asksForSome ? 'time and shape' : 'time';
  }

  /** For each import, Python looks at the folder of its script, and goes on to a module or to the next folder. */
  #isSearchForModule(access: TracedAccess, path: string): boolean {
    if (!basename(access.program.file).startsWith('python') || access.path !== path) return false;
    const all = this.accesses.filter(({ program }) => program === access.program);
    const index = all.indexOf(access);
    const next = all[index + 1] as TracedAccess | undefined;
    if (next === undefined || !all.some((each) => CODE_FILE.test(each.path) && isWithin(each.path, path)))
      return false;
    // The first import looks three times, and then opens the folder and lists it.
    const listing = all.findIndex((each) => each.action === 'list' && each.path === path);
    if (next.path === path) return listing > index && listing - index <= 4;
    return STANDARD_LIBRARY.test(next.path) || /\.(py|so)$/.test(next.path);
  }

  /** A shell has no use for a time but in a test, which looks at two paths in a row. */
  #mayCompareTimes(access: TracedAccess): boolean {
    const all = this.accesses.filter(({ process }) => process === access.process);
    const isDash = basename(disk.realpathSync(access.program.file)) === 'dash';
    const walks = isDash ? undefined : walksIn(all, (each) => this.#isShellStart(each));
    const isOperand = (index: number): boolean =>
      isStat(all[index]) &&
      !this.#isShellStart(all[index]) &&
      !this.#isSearch(all, index) &&
      !walks?.has(all[index]);
    const index = all.indexOf(access);
    const isPartner = (other: number): boolean =>
      isOperand(other) && resolve(all[other].path) !== resolve(access.path);
    // `-N` compares with the time of the last reading instead.
    return isOperand(index) && (isPartner(index - 1) || isPartner(index + 1) || this.scripts.asksIfUnread);
  }

  /** Whether the look is part of a search of `PATH`. */
  #isSearch(all: readonly TracedAccess[], index: number): boolean {
    const { path } = all[index];
    const run = this.accesses.findIndex((each) => each.action === 'run' && each.path === path);
    const isRunByName = run >= 0 && this.accesses[run].program.args.startsWith(`, ["${basename(path)}"`);
    if (isRunByName)
      return this.accesses.findLast((each, at) => at < run && each.path === path) === all[index];
    // Bash looks at its own directory first, and looks again at what it finds.
    const [next, after] = all.slice(index + 1, index + 3) as (TracedAccess | undefined)[];
    if (!path.endsWith('/.') || next === undefined) return false;
    const isOnPath = this.request.env.PATH?.split(':').includes(dirname(next.path)) === true;
    return isOnPath && (next.error !== undefined || after?.path === next.path);
  }

  /** A shell begins by holding `PWD` against its directory, and reads its script only after all its own looks. */
  #isShellStart(access: TracedAccess): boolean {
    const all = this.accesses.filter(({ program }) => program === access.program);
    const [first, second] = all.filter(({ flags }) => STAT.test(flags));
    const isCheck =
      second?.path.endsWith('/.') && [this.request.env.PWD, second.path.slice(0, -2)].includes(first.path);
    if (isCheck && (access === first || access === second)) return true;
    const [, script] = /^, \["[^"]*", "([^-"][^"]*)"/.exec(access.program.args) ?? [];
    const opening = all.findIndex(({ action, path }) => action === 'read' && path.endsWith(`/${script}`));
    return script !== undefined && !('BASH_ENV' in this.request.env) && opening > all.indexOf(access);
  }

  /** No code of the user's has run before an interpreter has read its script. */
  #leadsToScript(access: TracedAccess, path: string): boolean {
    if (INLINE_CODE.test(access.program.args)) return false;
    const all = this.accesses.filter(({ program }) => program === access.program);
    const isScript = ({ action, error, path: file }: TracedAccess): boolean =>
      action === 'read' &&
      !error &&
      !SYSTEM_FOLDER.test(file) &&
      !/\.(json|cfg|cnf|blob|so[.\d]*)$/.test(file);
    const script = all.findIndex(isScript);
    return script > all.indexOf(access) && isWithin(all[script].path, path);
  }
}
