import type { ts } from '../../typescript.js';
import { dotted } from '../builtins.js';
import type { Symbols } from '../symbols.js';

const MEMBERS = '123456789_'
  .split('')
  .map((name) => `$${name}`)
  .concat('lastMatch', 'lastParen', 'leftContext', 'rightContext', 'input');

/** Where the program reads `RegExp.$1` or the like. Each thread has its own, and the runtime's own patterns change them. */
export function findUseOfLastMatch(symbols: Symbols): ts.Node | undefined {
  return MEMBERS.flatMap((name) => symbols.accessesNamed(name)).find((access) => {
    const holder = symbols.foreign(access.expression);
    return holder !== undefined && dotted(holder) === 'RegExp';
  });
}
