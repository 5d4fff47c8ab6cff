// A project's own files are emitted by TypeScript, with the project's options.
import path from 'node:path';
import type MagicString from 'magic-string';
import { ts } from '../typescript.js';
import { chainMaps, mapOfEdits } from './emit.js';
import { createHost } from './host.js';
import type { BuildInputs } from './inputs.js';
import type { OutputFile } from './output.js';
import type { Project } from './project-config.js';

/** TypeScript's `EmitOnly.Js`, which `emit` takes although its public type is a boolean. */
const ONLY_CODE = 0 as unknown as boolean;

export function emitFiles(
  program: ts.Program,
  only: ts.SourceFile | undefined,
  part: 'code' | 'declarations',
) {
  const outputs: OutputFile[] = [];
  const write: ts.WriteFileCallback = (fileName, text, withBom) => {
    // A record of an incremental build would make a later `tsc` take our output for its own.
    if (!fileName.endsWith('.tsbuildinfo'))
      outputs.push({ path: path.resolve(fileName), text: withBom ? `\uFEFF${text}` : text });
  };
  const { diagnostics } = program.emit(only, write, undefined, part === 'code' ? ONLY_CODE : true);
  return { outputs, problems: diagnostics };
}

/** The JavaScript of the edited files, with maps that lead back to the text that the user wrote. */
export function emitEdited(
  project: Project,
  edits: ReadonlyMap<string, MagicString>,
  inputs: BuildInputs,
): OutputFile[] {
  if (edits.size === 0 || project.options.emitDeclarationOnly) return [];
  const hasConstEnums = project.program.getSourceFiles().some(({ text }) => /\bconst\s+enum\b/.test(text));
  const options = {
    ...project.options,
    declaration: false,
    declarationMap: false,
    composite: false,
    noCheck: true,
    // Otherwise the emitter works out the type before every dot, in case it is a const enum.
    isolatedModules: project.options.isolatedModules || !hasConstEnums,
  };
  const host = createHost(inputs, project.variant);
  const program = ts.createProgram({
    rootNames: project.program.getRootFileNames(),
    projectReferences: project.program.getProjectReferences(),
    options,
    oldProgram: project.program,
    host: {
      ...host,
      getSourceFile(fileName, settings) {
        const text = edits.get(fileName)?.toString();
        return text === undefined
          ? project.program.getSourceFile(fileName)
          : ts.createSourceFile(fileName, text, settings);
      },
    },
  });
  return [...edits].flatMap(([fileName, edited]) =>
    emitFiles(program, program.getSourceFile(fileName), 'code').outputs.map(({ path: file, text }) => {
      if (file.endsWith('.map')) return { path: file, text: leadBack(text, edited) };
      const inline = /(?<=\/\/# sourceMappingURL=data:application\/json;base64,)\S+(?=\s*$)/;
      const rewrite = (data: string): string =>
        Buffer.from(leadBack(Buffer.from(data, 'base64').toString(), edited)).toString('base64');
      return { path: file, text: options.inlineSourceMap ? text.replace(inline, rewrite) : text };
    }),
  );
}

function leadBack(json: string, edits: MagicString): string {
  const map = JSON.parse(json) as { sourcesContent?: string[] };
  const { mappings, names } = chainMaps([json, mapOfEdits(edits)]);
  return JSON.stringify({ ...map, names, mappings, sourcesContent: map.sourcesContent && [edits.original] });
}
