// What a built program knows of its source, so that the monitor can speak in the user's own lines.
import { posix } from 'node:path';
import type {
  Cause,
  Mark,
  Outline,
  Place as Line,
  WorkflowOutline,
} from '../../runtime/plugins/monitor/run.js';
import type { Analysis } from '../analysis/analysis.js';
import type { SourceRange } from '../annotations/types.js';
import type { WorkflowFile } from '../frontends/workflow.js';
import type { MarkPlan } from '../plan/marks.js';
import type { ProgramPlan } from '../plan/plan.js';
import { writtenPlace } from '../rewriting.js';
import { obstacleAt } from '../diagnostics/obstacles.js';
import { ancestorsOf, findOwn, isFn, placeOf, scopeOf } from '../syntax.js';
import type { Finding, Obstacle } from '../types.js';
import { ts } from '../typescript.js';

const LINES_AROUND = 4;
const LONGEST_LINE = 160;
const MOST_VARIABLES = 4;
/** Any line of a workflow may call for a job, so these are all kept. */
const WORKFLOW_LINES = 5000;

/** Names places, and keeps the lines round them. */
class Excerpts {
  readonly #root: string;
  readonly #lines = new Map<ts.SourceFile, Set<number>>();

  readonly #workflow: WorkflowFile | undefined;

  constructor(files: readonly ts.SourceFile[], workflow: WorkflowFile | undefined) {
    this.#workflow = workflow;
    if (workflow) this.#lines.set(workflow.lines, new Set(Array(WORKFLOW_LINES).keys()));
    const holds = (folder: string): boolean =>
      files.every(({ fileName }) => !posix.relative(folder, fileName).startsWith('../'));
    let root = posix.dirname(files[0].fileName);
    while (!holds(root) && root !== posix.dirname(root)) root = posix.dirname(root);
    this.#root = root;
  }

  line(place: SourceRange): Line {
    const written = this.#workflow ? this.#workflow.trace(place) : writtenPlace(place);
    if (!written) return { file: posix.relative(this.#root, this.#workflow!.file), line: 0 };
    const { file, start } = written;
    const { line } = file.getLineAndCharacterOfPosition(start);
    const kept = this.#lines.get(file) ?? new Set();
    this.#lines.set(file, kept);
    for (let near = line - LINES_AROUND; near <= line + LINES_AROUND; near++) kept.add(near);
    return { file: posix.relative(this.#root, file.fileName), line: line + 1 };
  }

  cause(obstacle: Obstacle | undefined): Cause | undefined {
    if (obstacle === undefined) return undefined;
    const { place, reason, fix, promise } = obstacle;
    return { ...this.line(place), reason, fix, promise };
  }

  get sources(): Outline['sources'] {
    return [...this.#lines].map(([file, kept]) => ({
      file: posix.relative(this.#root, file.fileName),
      lines: file.getLineStarts().flatMap((start, line, starts) => {
        if (!kept.has(line)) return [];
        return [
          [
            line + 1,
            file.text
              .slice(start, starts[line + 1])
              .slice(0, LONGEST_LINE)
              .trimEnd(),
          ] as const,
        ];
      }),
    }));
  }
}

function outlineWorkflow(
  workflow: WorkflowFile,
  { tasks }: ProgramPlan,
  excerpts: Excerpts,
): WorkflowOutline {
  const { steps, ...rest } = workflow.describe();
  const taskAt = new Map(tasks.map(({ id, annotation }) => [workflow.trace(annotation.place)?.start, id]));
  return {
    ...rest,
    steps: steps.map(({ span, ...step }) => ({
      ...step,
      ...excerpts.line({ file: workflow.lines, ...span }),
      task: taskAt.get(span.start),
    })),
  };
}

/** The places of a piece's inputs after `this`. What is declared last, as a loop's own variable is, says most about a call. */
function nearestFirst(inputs: readonly ts.Symbol[]): number[] {
  return inputs
    .map(({ name, declarations }, index) => ({
      name,
      position: declarations?.[0].pos ?? 0,
      index: index + 1,
    }))
    .filter(({ name }) => !name.startsWith('$ss'))
    .sort((a, b) => b.position - a.position)
    .slice(0, MOST_VARIABLES)
    .map(({ index }) => index);
}

export function outlineProgram(
  analysis: Analysis,
  plan: ProgramPlan,
  findings: readonly Finding[],
  workflow?: WorkflowFile,
): Outline {
  const { tasks: plans, relevance, marks } = plan;
  const { drivers, annotations } = analysis;
  const excerpts = new Excerpts(
    [
      ...plans.map(({ annotation }) => annotation.place.file),
      ...marks.map(({ node }) => node.getSourceFile()),
    ],
    workflow,
  );
  const described = workflow && outlineWorkflow(workflow, plan, excerpts);

  const foundAt = (kind: Finding['kind'], { file, start }: SourceRange): Obstacle | undefined =>
    findings.find((found) => found.kind === kind && found.place.file === file && found.place.start === start)
      ?.obstacle;

  /** From the nearest, and on through the callers of the function. */
  function around(node: ts.Node, seen = new Set<ts.Node>()): ts.Node[] {
    const scope = scopeOf(node);
    const callers = isFn(scope) && !seen.has(scope) ? drivers.sitesOf(scope) : [];
    seen.add(scope);
    return [node, ...ancestorsOf(node), ...callers.flatMap(({ call }) => around(call, seen))];
  }

  function fenceOf(node: ts.Node): Obstacle | undefined {
    if (annotations.barriers.has(node as ts.Statement)) {
      return obstacleAt(placeOf(node), 'barrier');
    }
    const parts = drivers.bears(node) && !ts.isVariableStatement(node) ? [node] : findOwn(node, () => true);
    return parts.map(relevance.fenceAt).find(Boolean);
  }

  function describe({ node, sites }: MarkPlan): Mark {
    const outer = sites.length > 0 ? around(sites[0].call) : [];
    const obstacles = [
      ...sites.map(({ call }) => foundAt('call', placeOf(call))),
      ...outer.map((loop) => foundAt('loop', placeOf(loop))),
    ];
    return {
      ...excerpts.line(placeOf(sites[0]?.reference ?? node)),
      tasks: drivers.tasksOf(sites),
      fence: excerpts.cause(fenceOf(node)),
      obstacle: excerpts.cause(obstacles.find(Boolean)),
      exit: excerpts.cause(obstacles.find((each) => each?.code === 'exit' || each?.code === 'decision')),
    };
  }

  return {
    tasks: plans.map(({ id, annotation: { name, place, piece }, parameters, captured, variables }) => ({
      ...excerpts.line(place),
      name:
        described?.steps.find(({ task }) => task === id)?.name ??
        (described ? `between ${described.stepNoun}s` : name),
      arity: parameters.length,
      variables: piece && nearestFirst([...parameters, ...captured, ...variables]),
      inputs: ['this', ...[...parameters, ...captured, ...variables].map((symbol) => symbol.name)],
      obstacle: excerpts.cause(foundAt('task', place)),
    })),
    marks: marks.map(describe),
    workflow: described,
    sources: excerpts.sources,
  };
}
