// Compiles the program as if it had some more tags, to learn what `check` would say of them.
import path from 'node:path';
import { readTask } from '../../annotations/read.js';
import type { Annotations, TaskFunction } from '../../annotations/types.js';
import { ProgramLayout } from '../../build/layout.js';
import type { LoadedProgram } from '../../build/load.js';
import { inPlace } from '../../build/placement.js';
import { analyseTasks, compile } from '../../compile.js';
import { isLoop, walk } from '../../syntax.js';
import type { Diagnostic, Finding, Obstacle } from '../../types.js';
import type { ts } from '../../typescript.js';
import type { ProfiledFunction } from './subjects.js';
import type { ProposedTag } from './tags.js';

export interface TrialVerdict {
  /** What keeps every call off the workers. */
  readonly refusal?: Obstacle;
  /** What keeps the calls from running beside each other. */
  readonly wait?: Obstacle;
  /** Whether a loop, or something like `map`, makes its calls. */
  readonly repeats: boolean;
  /** The loop statements that hold its calls. */
  readonly loops: readonly ts.IterationStatement[];
  /** Those that are parallel only with `@speculate`. */
  readonly speculated: readonly ts.IterationStatement[];
}

export function tryAsTask(
  subject: ProfiledFunction,
  tags: readonly ProposedTag[],
  sources: LoadedProgram,
  written: Annotations,
): TrialVerdict {
  const { program, files } = sources;
  const { place } = subject;
  const layout = new ProgramLayout(sources, inPlace(path.dirname(place.file.fileName), sources));
  const problems: Diagnostic[] = [];
  const task = readTask(
    subject.node as TaskFunction,
    tags.map(({ name, body }) => ({
      name,
      place,
      body: { text: body, start: place.start },
      inSentence: false,
    })),
    files,
    program.getTypeChecker(),
    (diagnostic) => void problems.push({ ...diagnostic, place }),
  );
  // It is tried alone, since one parallel task makes a whole loop count as parallel.
  const compileWith = (loops: readonly ts.IterationStatement[]) => {
    const speculated = new Set([...written.speculated, ...loops]);
    const annotations = { ...written, tasks: [task], speculated };
    const analysed = analyseTasks(program, files, { annotations, diagnostics: [...problems] });
    return compile(program, files, layout, analysed);
  };

  const { diagnostics, findings: plain } = compileWith([]);
  const error = diagnostics.find(({ severity }) => severity === 'error');
  if (error) {
    const refusal = { place: error.place, reason: error.message.replace(/\.$/, ''), fix: error.fix };
    return { refusal, repeats: false, loops: [], speculated: [] };
  }
  const held = waitingLoops(plain);
  const findings = held.length > 0 ? compileWith(held).findings : plain;
  const stillHeld = waitingLoops(findings);
  const allWait = (kind: Finding['kind']): Obstacle | undefined => {
    const obstacles = findings.filter((finding) => finding.kind === kind).map(({ obstacle }) => obstacle);
    return obstacles.every(Boolean) ? obstacles[0] : undefined;
  };
  return {
    refusal: allWait('task'),
    wait: allWait('loop') ?? allWait('call'),
    repeats: findings.some(({ kind }) => kind === 'loop'),
    loops: findings.flatMap(loopOf),
    speculated: held.filter((loop) => !stillHeld.includes(loop)),
  };
}

function waitingLoops(findings: readonly Finding[]): ts.IterationStatement[] {
  return findings.filter(({ obstacle }) => obstacle).flatMap(loopOf);
}

/** None for a call that repeats a callback. */
function loopOf({ kind, place: { file, start } }: Finding): ts.IterationStatement[] {
  const found: ts.IterationStatement[] = [];
  walk(file, (node) => {
    if (kind === 'loop' && isLoop(node) && node.getStart() === start) found.push(node);
    return node.pos <= start && start < node.end;
  });
  return found;
}
