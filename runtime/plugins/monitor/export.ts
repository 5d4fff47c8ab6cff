// The task graph as text for Graphviz and Mermaid.
import { CallGraph, keyOfCall, type Edge } from './graph.js';
import { measureRun } from './measure.js';
import { argumentsOf, durationOf, type TracedRun } from './run.js';
import { formatPlace, formatTime, plural, shorten } from './words.js';

/** Mermaid refuses more edges than this, and a person reads no more calls. */
const MOST_EDGES = 500;
const MOST_CALLS = 200;
const LONGEST_LABEL = 60;
const CRITICAL_COLOUR = '#d6336c';

export type Detail = 'calls' | 'sites';

interface Drawing {
  readonly vertices: readonly { key: string; lines: string[]; isCritical: boolean; isCancelled?: boolean }[];
  readonly edges: readonly Edge[];
}

function draw(run: TracedRun, wanted: Detail | undefined): Drawing {
  const graph = new CallGraph(run, measureRun(run).criticalPath);
  const { calls, sites, critical } = graph;
  const isSmall = calls.length <= MOST_CALLS && calls.flatMap(({ needs }) => needs).length <= MOST_EDGES;
  if (wanted ? wanted === 'calls' : isSmall) {
    const vertices = calls.map((call) => ({
      key: keyOfCall(call.id),
      lines: [
        `${graph.siteOf[call.id]!.name}(${argumentsOf(call) ?? '…'})`,
        call.state === 'returned' && call.ran
          ? formatTime(durationOf(call.ran))
          : call.state === 'threw'
            ? 'failed'
            : call.state,
      ],
      isCritical: critical.has(call.id),
      isCancelled: call.state === 'cancelled',
    }));
    return { vertices, edges: graph.edgesOf(calls, keyOfCall) };
  }
  const vertices = sites.map((site) => ({
    key: site.key,
    lines: [site.name, formatPlace(site), `${plural(site.calls.length, 'call')}, ${formatTime(site.ms)}`],
    isCritical: site.calls.some(({ id }) => critical.has(id)),
  }));
  return { vertices, edges: graph.siteEdges() };
}

function oneLine(text: string): string {
  return shorten(text, LONGEST_LABEL)
    .toWellFormed()
    .replace(/\p{Cc}/gu, ' ');
}

function labelOf({ name, count }: Edge): string {
  return count > 1 ? `${shorten(name, LONGEST_LABEL - 12)} ×${count}` : name;
}

export function toDot(run: TracedRun, detail?: Detail): string {
  const { vertices, edges } = draw(run, detail);
  // Graphviz reads character references even in plain labels.
  const escape = (line: string): string => oneLine(line).replace(/["\\]/g, '\\$&').replaceAll('&', '&amp;');
  const style = (isCritical: boolean, isDashed = false): string =>
    (isCritical ? `, color="${CRITICAL_COLOUR}", penwidth=2` : '') + (isDashed ? ', style=dashed' : '');
  return [
    'digraph run {',
    '  node [shape=box, style=rounded, fontname="sans-serif"];',
    '  edge [fontname="sans-serif", fontsize=10];',
    ...vertices.map(
      ({ key, lines, isCritical, isCancelled }) =>
        `  ${key} [label="${lines.map(escape).join('\\n')}"${style(isCritical, isCancelled)}];`,
    ),
    ...edges.map(
      (edge) => `  ${edge.from} -> ${edge.to} [label="${escape(labelOf(edge))}"${style(edge.isCritical)}];`,
    ),
    '}\n',
  ].join('\n');
}

export function toMermaid(run: TracedRun, detail?: Detail): string {
  const { vertices, edges } = draw(run, detail);
  const escape = (line: string): string =>
    oneLine(line).replace(/[^\p{L}\p{N} .,()/…×-]/gu, (character) => `#${character.codePointAt(0)};`) || ' ';
  return [
    'flowchart TD',
    `  classDef critical stroke:${CRITICAL_COLOUR},stroke-width:2px`,
    '  classDef cancelled stroke-dasharray:4 3',
    ...vertices.map(({ key, lines, isCritical, isCancelled }) => {
      const kind = isCritical ? ':::critical' : isCancelled ? ':::cancelled' : '';
      return `  ${key}["${lines.map(escape).join('<br>')}"]${kind}`;
    }),
    ...edges.map(
      (edge) => `  ${edge.from} ${edge.isCritical ? '==>' : '-->'}|"${escape(labelOf(edge))}"| ${edge.to}`,
    ),
    '',
  ].join('\n');
}
