// A shell lists a folder only to match wildcards. If its script spells them all, no other name there can matter.
import path from 'node:path';
import type { Call } from './call.js';

const QUOTED = /'[^']*'|"(?:\\.|[^"\\`$]|\$(?!\())*"/g;
/** Whatever could make a wildcard that the script does not spell, or change how one is matched. */
const UNFORESEEABLE =
  /[$`\\'"{}()~#\0]|(^|[\s;&|])(\.|eval|source|shopt|set|trap|alias|compgen|command|builtin|exec)(\s|$)/;
const UNKNOWN = '\u0001';

/** A regular expression for all names that the job's wildcards could match in any folder, if that can be told. */
export function namesMatchedBy({ program, args }: Pick<Call, 'program' | 'args'>): string | undefined {
  if (!/^(ba|da)?sh$/.test(path.basename(program)) || args[0] !== '-c' || process.env.BASH_ENV)
    return undefined;
  const script = (args.at(1) ?? '').replace(QUOTED, UNKNOWN);
  const commands = script.split(/[;&|\n]/).map((command) => command.trim());
  const hasQuotedName = commands.some((command) => command.split(/\s/, 1)[0].includes(UNKNOWN));
  if (UNFORESEEABLE.test(script) || hasQuotedName) return undefined;
  const toPattern = (name: string): string =>
    name.replace(/\[.*|\W/gs, (part) => (/^[[*?]/.test(part) ? '.*' : `\\${part}`));
  // Quoted text may hold a slash, so each side of it may be a name of its own.
  const names = script.split(/[\s;&|<>/]+/).filter((name) => /[*?[]/.test(name));
  if (names.some((name) => name.includes(UNKNOWN) && name.includes('['))) return undefined;
  return names
    .flatMap((name) =>
      name
        .replaceAll(UNKNOWN, '*/*')
        .split('/')
        .filter((_, i) => /[*?[]/.test(name.split(UNKNOWN)[i])),
    )
    .map(toPattern)
    .join('|');
}
