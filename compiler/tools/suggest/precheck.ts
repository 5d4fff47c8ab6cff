// Compiles the program as if it had the proposed tags, to learn what `check` would say of them. That spares most vain trials.
import path from 'node:path';
import { readTask } from '../../annotations/read.js';
import { searchesIn } from '../../annotations/searches.js';
import type { Annotations, SourceRange, TaskFunction } from '../../annotations/types.js';
import { ProgramLayout } from '../../build/layout.js';
import type { LoadedProgram } from '../../build/load.js';
import { inPlace } from '../../build/placement.js';
import { analyse } from '../../build/translate.js';
import { writtenPlace } from '../../rewriting.js';
import { isLoop, walk } from '../../syntax.js';
import type { Compilation, Diagnostic, Finding, Obstacle } from '../../types.js';
import { ts } from '../../typescript.js';
import type { Proposal } from './choose.js';
import { isTaskOf, type Subject } from './subjects.js';

export interface Precheck {
  /** With `@speculate` where that makes a loop parallel. */
  readonly proposals: readonly Proposal[];
  /** Those that would be refused, or would wait. */
  readonly obstacles: ReadonlyMap<Subject, Obstacle>;
}

export function precheck(given: readonly Proposal[], sources: LoadedProgram, written: Annotations): Precheck {
  const plain = compileWith(given, [], sources, written);
  const held = new Set(waitingIn(plain.findings));
  const { findings, diagnostics } = held.size > 0 ? compileWith(given, [...held], sources, written) : plain;
  for (const statement of waitingIn(findings)) held.delete(statement);

  const obstacles = new Map<Subject, Obstacle>();
  const error = diagnostics.find(({ severity }) => severity === 'error');
  if (error) {
    const isAtFault = ({ subject }: Proposal): boolean =>
      holds(subject.statement ?? subject.node, error.place);
    return {
      proposals: given,
      obstacles: obstacles.set((given.find(isAtFault) ?? given.at(-1)!).subject, toObstacle(error)),
    };
  }
  const proposals = given.map((proposal) => {
    const { subject } = proposal;
    const own = findings.filter(({ tasks }) => tasks.some((task) => isTaskOf(subject, task)));
    const ignored = diagnostics.find(
      ({ place }) => own.length === 0 && holds(subject.statement ?? subject.node, place),
    );
    const obstacle = ignored ? toObstacle(ignored) : obstacleAmong(own, subject);
    if (obstacle && !proposal.serves) obstacles.set(subject, obstacle);
    return { ...proposal, speculated: own.flatMap(statementOf).filter((statement) => held.has(statement)) };
  });
  return { proposals, obstacles };
}

function compileWith(
  proposals: readonly Proposal[],
  speculated: readonly ts.Statement[],
  sources: LoadedProgram,
  written: Annotations,
): Compilation {
  const { program, files } = sources;
  const diagnostics: Diagnostic[] = [];
  const [tasks, statements] = [[...written.tasks], [...(written.statements ?? [])]];
  for (const { subject, tags: proposed } of proposals) {
    const { node, name, place, statement } = subject;
    const tags = [{ name: 'task', body: '' }, ...proposed].map(({ name, body }) => ({
      name,
      place,
      body: { text: body, start: place.start },
      inSentence: false,
    }));
    const report = (diagnostic: Diagnostic): undefined => void diagnostics.push({ ...diagnostic, place });
    if (statement) statements.push({ node: statement, name, place, tags });
    else tasks.push(readTask(node as TaskFunction, tags, files, program.getTypeChecker(), report));
  }
  const annotations = {
    ...written,
    tasks,
    statements,
    speculated: new Set([...written.speculated, ...speculated]),
  };
  const layout = new ProgramLayout(sources, inPlace(path.dirname(files.at(-1)!.fileName), sources));
  return analyse(sources, layout, { annotations, diagnostics });
}

/** One parallel loop, or else one parallel call, is enough. But a loop round a loop counts as parallel whatever that does. */
function obstacleAmong(findings: readonly Finding[], { node, statement }: Subject): Obstacle | undefined {
  const ofKind = (kind: Finding['kind']): Finding[] => findings.filter((finding) => finding.kind === kind);
  const itself = findings.filter((finding) => statementOf(finding)[0] === node);
  const deciding = [itself, ofKind('loop'), ofKind('call'), ofKind('task')].find(({ length }) => length > 0);
  const refusal =
    !statement && findings.every(({ kind, obstacle }) => kind !== 'call' || obstacle) && ofKind('task')[0];
  return refusal
    ? refusal.obstacle
    : deciding?.every(({ obstacle }) => obstacle)
      ? deciding[0].obstacle
      : undefined;
}

function toObstacle({ place, message, fix }: Diagnostic): Obstacle {
  return { place, reason: message.replace(/\.$/, ''), fix };
}

function holds(node: ts.Node, place: SourceRange): boolean {
  const { file, start } = writtenPlace(place);
  return file === node.getSourceFile() && node.pos <= start && start < node.end;
}

function waitingIn(findings: readonly Finding[]): ts.Statement[] {
  return findings.filter(({ obstacle }) => obstacle).flatMap(statementOf);
}

/** The loop or the search that `@speculate` would mark. There is none for a call of `map` or its like. */
function statementOf({ kind, place }: Finding): ts.Statement[] {
  if (kind !== 'loop') return [];
  const { file, start } = writtenPlace(place);
  let found: ts.Statement | undefined;
  walk(file, (node) => {
    if (!holds(node, place)) return false;
    if (ts.isStatement(node)) found = node;
    return true;
  });
  const isMarkable = found && (isLoop(found) ? found.getStart() === start : searchesIn(found).length > 0);
  return isMarkable ? [found!] : [];
}
