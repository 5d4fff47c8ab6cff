// Changes one member of a JSON text, and leaves every other character as it is.
import { Failure } from '../../../../compiler/diagnostics/failure.js';
import { type ConfigPath, type MemberSpan, placesIn } from '../../../deploy/places.js';

/** On one line, spaced as people write it. */
function inline(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inline).join(', ')}]`;
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  const members = Object.entries(value).map(([key, each]) => `${JSON.stringify(key)}: ${inline(each)}`);
  return members.length === 0 ? '{}' : `{ ${members.join(', ')} }`;
}

function splice(text: string, start: number, end: number, insert = ''): string {
  return text.slice(0, start) + insert + text.slice(end);
}

/** The white space before an offset, or in its line. */
const gapBefore = (text: string, offset: number): string =>
  text.slice(text.slice(0, offset).trimEnd().length, offset);
const indentAt = (text: string, offset: number): string =>
  /^[ \t]*/.exec(text.slice(text.lastIndexOf('\n', offset) + 1))![0];

/** `isBlock` puts the first member of an empty object on a line of its own. */
function append(text: string, path: ConfigPath, member: string, isBlock: boolean): string {
  const { spanOf, membersOf } = placesIn(text);
  const last = membersOf(path).at(-1);
  if (last) {
    const gap = gapBefore(text, last.start);
    return splice(text, last.end, last.end, `,${gap || (/": /.test(text) ? ' ' : '')}${member}`);
  }
  const { valueStart, end } = spanOf(path)!;
  const lineEnd = `${/\r?\n/.exec(text)?.[0] ?? '\n'}${indentAt(text, valueStart)}`;
  const unit = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  return splice(
    text,
    valueStart + 1,
    end - 1,
    isBlock ? `${lineEnd}${unit}${member}${lineEnd}` : ` ${member} `,
  );
}

/** Makes the objects on the way. Those within `blockDepth` keys of the top get a line for each member. */
export function setMember(text: string, path: readonly string[], value: unknown, blockDepth = 0): string {
  const { spanOf } = placesIn(text);
  const old = spanOf(path);
  if (old) {
    const isSame = JSON.stringify(JSON.parse(text.slice(old.valueStart, old.end))) === JSON.stringify(value);
    return isSame ? text : splice(text, old.valueStart, old.end, inline(value));
  }
  const parent = path.slice(0, -1);
  const holder = spanOf(parent);
  const written = holder ? text.slice(holder.valueStart, holder.end) : 'null';
  if (written !== 'null' && !written.startsWith('{'))
    throw new Failure(`"${parent.at(-1)}" must be an object.`, 'Correct it in a text editor.');
  const ready = written === 'null' ? setMember(text, parent, {}, blockDepth) : text;
  return append(
    ready,
    parent,
    `${JSON.stringify(path.at(-1))}: ${inline(value)}`,
    parent.length <= blockDepth,
  );
}

export function removeMember(text: string, path: ConfigPath): string {
  const { spanOf, membersOf } = placesIn(text);
  const member = spanOf(path);
  if (!member) return text;
  const siblings = membersOf(path.slice(0, -1));
  const index = siblings.indexOf(member);
  const [before, after] = [siblings[index - 1], siblings[index + 1]] as (MemberSpan | undefined)[];
  if (after) return splice(text, member.start, after.start);
  if (before) return splice(text, before.end, member.end);
  const { valueStart, end } = spanOf(path.slice(0, -1))!;
  return splice(text, valueStart + 1, end - 1);
}

export function renameMember(text: string, path: ConfigPath, name: string): string {
  const { start, valueStart } = placesIn(text).spanOf(path)!;
  return splice(text, start, text.lastIndexOf('"', valueStart - 1) + 1, JSON.stringify(name));
}
