import { existsSync, realpathSync } from 'node:fs';
import path from 'node:path';
import type { LoadedProgram } from './load.js';

/** Where the parts of a program are when it runs. */
export interface OutputPlacement {
  readonly link: string;
  readonly taskModule: string;
  /** For a source or JSON file of the program. */
  runsAt(fileName: string): string;
  /** For a file that an ES module cannot import as it is: the ES module that stands for it. */
  facadeOf(fileName: string): string | undefined;
}

export function generatedFiles(folder: string, stem: string): Pick<OutputPlacement, 'link' | 'taskModule'> {
  return {
    link: path.join(folder, `${stem}.superscalar.mjs`),
    taskModule: path.join(folder, `${stem}.superscalar-tasks.mjs`),
  };
}

/** Node resolves imports from real paths, and the folder may not exist yet. */
export function realFolder(folder: string): string {
  const absolute = path.resolve(folder);
  if (existsSync(absolute) || path.dirname(absolute) === absolute) return realpathSync.native(absolute);
  return path.join(realFolder(path.dirname(absolute)), path.basename(absolute));
}

/** The entry's folder becomes `outDir`. What lies above it goes into `_parent`, and packages' JSON into `_packages`. */
export function inFolder(outDir: string, entry: string, { modules }: LoadedProgram): OutputPlacement {
  const folderFormat = modules.get(entry)?.format;

  function runsAt(fileName: string): string {
    const renamed: Record<string, string> = { '..': '_parent', node_modules: '_packages' };
    const segments = path.relative(path.dirname(entry), fileName).replace(':', '').split(path.sep);
    const mirrored = path.join(
      outDir,
      ...segments.map((name) => (Object.hasOwn(renamed, name) ? renamed[name] : name)),
    );
    const format = modules.get(fileName)?.format;
    if (format) {
      const isExplicit = /\.[cm][jt]s$/.test(fileName) || format !== folderFormat;
      const letter = format === 'module' ? 'm' : 'c';
      return mirrored.replace(/\.\w+$/, isExplicit ? `.${letter}js` : '.js');
    }
    // Under its own name, a copy of package.json would decide the format of the files round it.
    const isCopy = path.relative(mirrored, fileName) !== '';
    return isCopy && path.basename(fileName) === 'package.json'
      ? mirrored.replace(/json$/, 'copy.json')
      : mirrored;
  }

  return {
    ...generatedFiles(outDir, path.parse(entry).name),
    runsAt,
    facadeOf: (fileName) => (modules.has(fileName) ? undefined : `${runsAt(fileName)}.mjs`),
  };
}

/** Modules run under their source paths, served by a loader. Only generated files go into `folder`. */
export function inPlace(folder: string, { modules, workflow }: LoadedProgram): OutputPlacement {
  const facades = new Map<string, string>();
  return {
    ...generatedFiles(folder, 'program'),
    runsAt: (fileName) => (fileName === workflow?.moduleName ? workflow.file : path.resolve(fileName)),
    facadeOf(fileName) {
      // Node would look for a CommonJS module's exports in the TypeScript on disk.
      if (modules.get(fileName)?.format === 'module') return undefined;
      if (!facades.has(fileName)) facades.set(fileName, path.join(folder, `facade-${facades.size}.mjs`));
      return facades.get(fileName);
    },
  };
}
