import { Failure } from '../../../../compiler/diagnostics/failure.js';
import type { ComponentDraft } from './draft.js';
import { draftFromAcd } from './from-acd.js';
import { draftFromCommand, type KnownFiles } from './from-command.js';
import { draftFromCwl } from './from-cwl.js';

export type ToolFormat = 'command' | 'acd' | 'cwl';

export const MOST_TOOL_BYTES = 256 * 1024;

export function formatOf(text: string): ToolFormat {
  if (/(^|[\s{,])["']?cwlVersion["']?\s*:|^class: *\w+\s*$/m.test(text)) return 'cwl';
  return /^\s*appl(ication)?\s*[:=]\s*\w+\s*(\[|$)/m.test(text) ? 'acd' : 'command';
}

/** From a command line, an ACD file or a CWL tool. Throws a `Failure` if it cannot be read. */
export function draftFrom(given: string, files: KnownFiles, fileName?: string): ComponentDraft {
  if (given.length > MOST_TOOL_BYTES)
    throw new Failure(
      'The text is larger than 256 KB, the limit for a component.',
      'Give one tool at a time.',
    );
  if (given.includes('\0')) throw new Failure('This is not UTF-8 text.', 'Save the file with that encoding.');
  const text = given.replace(/^\ufeff/, '');
  const format = /\.(acd|cwl)$/i.exec(fileName ?? '')?.[1].toLowerCase() ?? formatOf(text);
  if (format === 'command') return draftFromCommand(text, files);
  return format === 'acd' ? draftFromAcd(text) : draftFromCwl(text, fileName);
}
