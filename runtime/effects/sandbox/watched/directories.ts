// A trace shows that a program has looked at a directory, and not whether it used the directory's time. That changes
// with every file that an earlier call makes there. So it counts unless the look is known to ignore it.
import { basename } from 'node:path';
import { disk, isWithin } from '../../files/store/disk.js';
import { SYSTEM_FOLDER } from '../../files/store/lower-layer.js';
import type { SandboxRequest } from '../sandbox.js';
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
const SHELL = /^(ba|da)?sh$/;
const TIME_TEST = /-(nt|ot|N)\b/;
const READS_STDIN = /^, \["[^"]*"(, "-\w*")*\]|"-\w*s"/;
const NO_SCRIPT = /^\/(dev|proc|sys|usr\/(lib|share)\/locale)\/|\.(so[.\d]*|cache)$/;
const MOST_SCRIPT_BYTES = 1 << 20;
const INTERPRETER = /^(node|python[\d.]*|perl|ruby)$/;
const INLINE_CODE = /"(-[a-zA-Z]*[cemprEM]|--(eval|print|import|require))|"-"/;
const STAT = /^(l?stat(?!fs)|newfstatat)/;

export type DirectoryUse = 'nothing' | 'time' | 'time and shape';

export class DirectoryLooks {
  #comparesTimes: boolean | undefined;

  /** `accesses` are all of the program's. `upper` holds the files that differ from the real ones. */
  constructor(
    private readonly accesses: readonly TracedAccess[],
    private readonly request: SandboxRequest,
    private readonly upper: string,
  ) {}

  /** What a successful look at the directory `path` may have used. Its shape is its link count and its size. */
  useOf(access: TracedAccess, path: string): DirectoryUse {
    const { flags, program } = access;
    const name = SYSTEM_FOLDER.test(program.file) ? basename(program.file) : '';
    const isOpening = flags.startsWith('open');
    if (!isOpening && !STAT.test(flags)) return 'nothing';
    if (INDIFFERENT.has(name)) return 'nothing';
    if (SHELL.test(name))
      return !isOpening && (this.#comparesTimes ??= this.#hasTimeTest()) && !this.#isShellStart(access)
        ? 'time'
        : 'nothing';
    if (INTERPRETER.test(basename(program.file)) && this.#leadsToScript(access, path)) return 'nothing';
    const asksForSome = flags.startsWith('statx') && !/STATX_(ALL|BASIC)/.test(flags);
    if (asksForSome && /STATX_(NLINK|SIZE|BLOCKS)/.test(flags)) return 'time and shape';
    if (asksForSome && !flags.includes('TIME')) return 'nothing';
    if (name in WITH_OPTION && !program.args.includes(', ...]') && !WITH_OPTION[name].test(program.args))
      return 'nothing';
    const showsShape =
      /^(du|tree)$/.test(name) || (name === 'find' && /"-(links|size|f?ls|f?printf)/.test(program.args));
    return showsShape ? 'time and shape' : 'time';
  }

  /** Whether any text that a shell may have run has the operator. */
  #hasTimeTest(): boolean {
    const { args, env, input } = this.request;
    if (
      [...args, ...Object.values(env), input?.toString('latin1', 0, MOST_SCRIPT_BYTES)].some((text = '') =>
        TIME_TEST.test(text),
      )
    )
      return true;
    return this.accesses.some(({ action, error, path, program }) => {
      const name = basename(program.file);
      if (action === 'run' && SHELL.test(name) && READS_STDIN.test(program.args)) return true;
      if (action !== 'read' || error || NO_SCRIPT.test(path) || !(SHELL.test(name) || name === 'make'))
        return false;
      const file = [this.upper + path, path].find(disk.existsSync);
      const stats = file === undefined ? undefined : disk.statSync(file);
      if (stats === undefined || stats.size > MOST_SCRIPT_BYTES) return true;
      return stats.isFile() && TIME_TEST.test(disk.readFileSync(file!, 'latin1'));
    });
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
      action === 'read' && !error && !SYSTEM_FOLDER.test(file) && !/\.(json|cfg|cnf)$/.test(file);
    const script = all.findIndex(isScript);
    return script > all.indexOf(access) && isWithin(all[script].path, path);
  }
}
