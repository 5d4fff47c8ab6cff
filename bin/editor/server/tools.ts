// Finds the components in reach of a workflow, and saves new ones.
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import path from 'node:path';
import { Failure } from '../../../compiler/diagnostics/failure.js';
import { importComponent, readComponent } from '../../../compiler/frontends/component.js';
import type { FoundComponent, ToolRoutes } from '../model/study-protocol.js';
import { MOST_TOOL_BYTES } from '../model/tools/import.js';
import type { EditorContext, RouteHandlers } from './context.js';
import { listFiles } from './file-list.js';

const SUFFIX = /\.component\.ya?ml$/i;

/** Where the EMBOSS on the `PATH` has its ACD files. Debian's programs are links to /usr/lib/emboss. */
export function acdFolder(): string | undefined {
  const programs = (process.env.PATH ?? '')
    .split(path.delimiter)
    .map((folder) => path.join(folder, 'acdc'))
    .filter((program) => existsSync(program));
  const folders = programs.flatMap((program) => [program, realpathSync(program)]);
  return [
    process.env.EMBOSS_ACDROOT,
    ...folders.map((each) => path.join(each, '../../share/EMBOSS/acd')),
  ].find((folder) => folder && existsSync(folder));
}

export function toolRoutes({ folder }: EditorContext): RouteHandlers<ToolRoutes> {
  /** Parsing hundreds of files each time that the window gets the focus would be felt. */
  const known = new Map<string, { contents: Buffer; found: FoundComponent[] }>();

  /** One that cannot be used is left out. The check of a workflow that names it says why. */
  function read(name: string): FoundComponent[] {
    try {
      const { contents } = folder.read(name, MOST_TOOL_BYTES + 1);
      if (!known.get(name)?.contents.equals(contents)) {
        const component = importComponent({ readFile: () => contents, error() {} }, name, {
          start: 0,
          end: 0,
        });
        known.set(name, { contents, found: component ? [{ file: name, component }] : [] });
      }
      return known.get(name)!.found;
    } catch {
      return [];
    }
  }

  return {
    'components.list'({ named }) {
      for (const name of named) if (SUFFIX.test(name)) folder.admit(name);
      const near = listFiles(folder).flatMap((entry) => (SUFFIX.test(entry.path) ? entry.path : []));
      return [...new Set([...near, ...named.map((name) => path.posix.normalize(name))])].flatMap(read);
    },
    'components.create'({ file: name, text }) {
      const [problem] = readComponent(name, text).problems;
      if (problem) throw new Failure(problem.message, problem.fix);
      if (!SUFFIX.test(name) || existsSync(folder.resolve(name)))
        throw new Failure(`${name} is there already, or cannot name a component.`, 'Choose another name.');
      folder.write(name, text);
      return {};
    },
    'components.acd'({ program }) {
      const acds = /^\w+$/.test(program) ? acdFolder() : undefined;
      const acd = acds && path.join(acds, `${program}.acd`);
      return acd && existsSync(acd) ? readFileSync(acd, 'utf8') : null;
    },
  };
}
