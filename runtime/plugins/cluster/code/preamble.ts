// The compiler starts the worker's side of a task module with the lines that load its packages, before any text of the user's.
const TEXT = String.raw`"(?:[^"\\]|\\.)*"`;
const LOAD = new RegExp(String.raw`(?:\bimport|\$ss_module\d+\.require)\((${TEXT})\)`, 'g');
const MODULE = new RegExp(String.raw`\$ss\.module\(new URL\((${TEXT})`, 'g');
const START = 'export async function worker($ss) {\n';
const LINE = [
  String.raw`var [^\s;]+;`,
  String.raw`const \$ss_module\d+ = \$ss\.module\(.*`,
  String.raw`(?:const \[\S+\] = )?await \$ss\.load\(-?\d+, async \(\) => \[.*`,
  String.raw`\$ss\.roots\.define\(.*`,
];
const LINES = new RegExp(String.raw`^(?: *(?:${LINE.join('|')})\n)*`);

export interface Preamble {
  readonly specifiers: readonly string[];
  /** The program's modules that may do the loading, relative to the task module. */
  readonly modules: readonly string[];
}

function linesOf(source: string): string | undefined {
  return source.startsWith(START) ? LINES.exec(source.slice(START.length))![0] : undefined;
}

/** Undefined if a bundler has rewritten the task module. */
export function readPreamble(source: string): Preamble | undefined {
  const lines = linesOf(source);
  if (lines === undefined) return undefined;
  const texts = (pattern: RegExp): string[] =>
    Array.from(lines.matchAll(pattern), ([, text]) => JSON.parse(text) as string);
  return { specifiers: texts(LOAD), modules: texts(MODULE) };
}

/** Sends each load through `PathMappedApi`, so that one which fails does not stop the rest. No line moves. */
export function guardPreamble(source: string): string {
  const lines = linesOf(source);
  if (lines === undefined) return source;
  const guarded = lines.replace(LOAD, (load, text: string) =>
    load.startsWith('import')
      ? `$ss.tryImport(${text}, () => ${load})`
      : `$ss.tryRequire(${text}, () => ${load})`,
  );
  return START + guarded + source.slice(START.length + lines.length);
}
