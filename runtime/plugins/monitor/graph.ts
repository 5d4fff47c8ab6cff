// The task graph at a size that can be drawn: by call site, or some calls one by one.
import { durationOf, placeOfCall, type TracedCall, type Need, type Place, type TracedRun } from './run.js';
import { formatPlace } from './words.js';

/** The calls of one task from one line. */
export interface Site extends Place {
  readonly key: string;
  readonly task: number;
  readonly calls: TracedCall[];
  ms: number;
}

export interface Edge {
  readonly from: string;
  readonly to: string;
  readonly name: string;
  readonly kind: Need['kind'];
  count: number;
  isCritical: boolean;
}

export function keyOfCall(id: number): string {
  return `call${id}`;
}

/** The sites, and for each call's id its site. */
export function groupBySite({ calls, header }: TracedRun): { sites: Site[]; siteOf: Site[] } {
  const byMark = new Map<string, Site>();
  const byPlace = new Map<string, Site>();
  const siteOf = calls.map((call) => {
    const { task, visit, ran } = call;
    const mark = `${task} ${visit?.mark}`;
    if (!byMark.has(mark)) {
      const place = placeOfCall(call, header.outline);
      const name = `${task} ${formatPlace(place)}`;
      if (!byPlace.has(name))
        byPlace.set(name, { ...place, key: `site${byPlace.size}`, task, calls: [], ms: 0 });
      byMark.set(mark, byPlace.get(name)!);
    }
    const site = byMark.get(mark)!;
    site.calls.push(call);
    if (ran) site.ms += durationOf(ran);
    return site;
  });
  return { sites: [...byPlace.values()], siteOf };
}

/** The needs of `calls`, merged between vertices. `vertexOf` gives nothing for a call that is not drawn. */
export function edgesOf(
  calls: readonly TracedCall[],
  vertexOf: (id: number) => string | undefined,
  criticalPath: readonly number[],
): Edge[] {
  const before = new Map(criticalPath.map((id, index) => [id, criticalPath[index - 1]]));
  const edges = new Map<string, Edge>();
  for (const { id, needs } of calls) {
    const to = vertexOf(id);
    for (const { call, kind, name } of needs) {
      const from = vertexOf(call);
      if (from === undefined || to === undefined) continue;
      const key = `${from} ${to}`;
      const edge = edges.get(key) ?? { from, to, name, kind, count: 0, isCritical: false };
      edge.count++;
      edge.isCritical ||= before.get(id) === call;
      edges.set(key, edge);
    }
  }
  return [...edges.values()];
}
