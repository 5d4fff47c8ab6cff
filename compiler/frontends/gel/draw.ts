import type { NodeGroup, WorkflowDrawing, DrawnEdge, DrawnNode } from '../drawing.js';
import type { GelCall, GelScript, Statement } from './model.js';
import { printCall, printExpression, printLoopHead } from './print.js';
import { describePrograms } from './programs.js';

/** An edge that does not know yet where it leads. */
type Exit = Omit<DrawnEdge, 'to'>;

/** Edges follow the directories. A dashed one leads back to the next round of a loop. */
export function draw(script: GelScript): WorkflowDrawing {
  const nodes: DrawnNode[] = [];
  const clusters: NodeGroup[] = [];
  const edges: DrawnEdge[] = [];

  function add(
    shape: DrawnNode['shape'],
    lines: string[],
    exits: readonly Exit[],
    cluster?: string,
    call?: GelCall,
  ): string {
    const id = String(nodes.length);
    nodes.push({ id, shape, lines, cluster, step: call?.name });
    edges.push(...exits.map((exit) => ({ ...exit, to: id })));
    return id;
  }

  function frame(label: string, cluster: string | undefined): string {
    const id = String(clusters.length);
    clusters.push({ id, label, cluster });
    return id;
  }

  function linesOf(call: GelCall): string[] {
    return [printCall(call), describePrograms(script, call)];
  }

  function visit(statement: Statement, entries: readonly Exit[], cluster?: string): readonly Exit[] {
    switch (statement.kind) {
      case 'call':
        return [{ from: add('box', linesOf(statement), entries, cluster, statement) }];
      case 'sequence':
        return statement.parts.reduce((exits, part) => visit(part, exits, cluster), entries);
      case 'parallel': {
        const fork = [{ from: add('dot', [], entries, cluster) }];
        const ends = statement.parts.flatMap((part) => visit(part, fork, cluster));
        return [{ from: add('dot', [], ends, cluster) }];
      }
      case 'if': {
        const from = add('decision', linesOf(statement.test), entries, cluster, statement.test);
        const otherwise = [{ from, label: 'else' }];
        return [
          ...visit(statement.yes, [{ from, label: 'then' }], cluster),
          ...(statement.no ? visit(statement.no, otherwise, cluster) : otherwise),
        ];
      }
      case 'while':
      case 'for':
      case 'foreach': {
        const lines =
          statement.kind === 'while'
            ? [`while ${printCall(statement.test)}`, describePrograms(script, statement.test)]
            : [printLoopHead(statement)];
        const from = add(
          'decision',
          lines,
          entries,
          cluster,
          'test' in statement ? statement.test : undefined,
        );
        const ends = visit(statement.body, [{ from, label: 'do' }], cluster);
        edges.push(...ends.map((end) => ({ ...end, to: from, dashed: true })));
        return [{ from, label: 'done' }];
      }
      case 'into':
        return visit(statement.body, entries, frame(`into ${printExpression(statement.folder)}`, cluster));
      default: {
        const inner = frame(statement.kind, cluster);
        const from = add('data', [printLoopHead(statement).replace(/^\w+ /, '')], entries, inner);
        return [{ from: add('dot', [], visit(statement.body, [{ from }], inner), inner) }];
      }
    }
  }

  add('data', ['output'], visit(script.body, [{ from: add('data', ['input'], []) }]));
  return { nodes, clusters, edges };
}
