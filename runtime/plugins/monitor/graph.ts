// The task graph at a size that can be drawn: by call site or by a workflow's steps, or some calls one by one.
import {
  durationOf,
  placeOfCall,
  type TracedCall,
  type Need,
  type Place,
  type StepOutline,
  type TracedRun,
} from './run.js';
import { formatPlace } from './words.js';

/** The calls of one task from one line, or all those of a block or a job. */
export interface Site extends Place {
  readonly key: string;
  readonly name: string;
  readonly step?: StepOutline;
  readonly calls: TracedCall[];
  ms: number;
}

/** `inner` is from a call to one that its body has made, and `flow` joins the steps of a workflow. */
export interface Tie extends Omit<Need, 'kind'> {
  readonly kind: Need['kind'] | 'barrier' | 'inner' | 'flow';
}

export interface Edge extends Omit<Tie, 'call'> {
  readonly from: string;
  readonly to: string;
  count: number;
  isCritical: boolean;
}

export function keyOfCall(id: number): string {
  return `call${id}`;
}

/** A run as its author knows it. What a workflow's language does between the steps is left out. */
export class CallGraph {
  readonly calls: readonly TracedCall[];
  readonly sites: readonly Site[];
  /** By id. A call that is left out has none. */
  readonly siteOf: (Site | undefined)[] = [];
  readonly critical: ReadonlySet<number>;
  readonly #run: TracedRun;
  /** For each call on the critical path, the one before it. */
  readonly #before: ReadonlyMap<number, number | undefined>;

  constructor(run: TracedRun, criticalPath: readonly number[]) {
    this.#run = run;
    const steps = run.header.outline.workflow?.steps;
    this.sites = steps ? this.#groupByStep(steps) : this.#groupByPlace();
    this.calls = steps ? run.calls.filter(({ id }) => this.siteOf[id]) : run.calls;
    const path = criticalPath.filter((id) => this.siteOf[id]);
    this.critical = new Set(path);
    this.#before = new Map(path.map((id, index) => [id, path[index - 1]]));
  }

  /** The calls that this one had to follow. */
  tiesOf({ id, needs, visit }: TracedCall): readonly Tie[] {
    const ties: readonly Tie[] = this.#run.header.outline.workflow ? this.#throughHidden(needs) : needs;
    const [parent, before] = [visit?.parent, this.#before.get(id)];
    if ((parent ?? before) === undefined) return ties;
    const all =
      parent === undefined ? [...ties] : [...ties, { call: parent, kind: 'inner', name: 'inner' } as const];
    if (before === undefined || all.some(({ call }) => call === before)) return all;
    // The path may also leave the inner calls of one whose result this call needs.
    const isResult = this.#run.calls[before].visit?.parent !== parent && needs.length > 0;
    const kind = isResult ? 'result' : 'barrier';
    return [...all, { call: before, kind, name: kind }];
  }

  /** The ties that lead from the call, each with the call at its other end. */
  tiesFrom({ id }: TracedCall): Tie[] {
    if (!this.#run.header.outline.workflow)
      return this.calls.flatMap((user) =>
        this.tiesOf(user).flatMap((tie) => (tie.call === id ? { ...tie, call: user.id } : [])),
      );
    const sources = new Set([id]);
    const ties: Tie[] = [];
    for (const { id: user, needs } of this.#run.calls) {
      if (!needs.some(({ call }) => sources.has(call))) continue;
      if (this.siteOf[user]) ties.push({ call: user, kind: 'result', name: '' });
      else sources.add(user);
    }
    return ties;
  }

  /** The ties of `calls`, merged between vertices. `vertexOf` gives nothing for a call that is not drawn. */
  edgesOf(calls: readonly TracedCall[], vertexOf: (id: number) => string | undefined): Edge[] {
    const edges = new Map<string, Edge>();
    for (const user of calls) {
      const to = vertexOf(user.id);
      for (const { call, kind, name } of this.tiesOf(user)) {
        const from = vertexOf(call);
        if (from === undefined || to === undefined) continue;
        const key = `${from} ${to}`;
        const edge = edges.get(key) ?? { from, to, name, kind, count: 0, isCritical: false };
        edge.count++;
        edge.isCritical ||= this.#before.get(user.id) === call;
        edges.set(key, edge);
      }
    }
    return [...edges.values()];
  }

  /** Those of a workflow are the ones that its file has, whether or not any call has taken them yet. */
  siteEdges(): Edge[] {
    if (!this.#run.header.outline.workflow) return this.edgesOf(this.calls, (id) => this.siteOf[id]!.key);
    const byName = new Map(this.sites.map((site) => [site.name, site]));
    const hops = new Set<string>();
    for (const [id, before] of this.#before) {
      if (before === undefined) continue;
      const [from, to] = [before, id].map((call) => this.siteOf[call]!);
      for (const hop of waysBetween(from, to, byName)) hops.add(hop);
    }
    return this.sites.flatMap(({ key: to, step }) =>
      step!.after.flatMap(({ name, label = '' }): Edge[] => {
        const from = byName.get(name)?.key;
        const isCritical = hops.has(`${from} ${to}`);
        return from ? [{ from, to, name: label, kind: 'flow', count: 1, isCritical }] : [];
      }),
    );
  }

  #throughHidden(needs: readonly Need[]): Tie[] {
    const reached = new Map(needs.map((need) => [need.call, need]));
    for (const id of reached.keys())
      if (!this.siteOf[id]) for (const need of this.#run.calls[id]?.needs ?? []) reached.set(need.call, need);
    return [...reached.values()]
      .filter(({ call }) => this.siteOf[call])
      .map((need) => (need.kind === 'limit' ? { ...need, name: 'limit' } : { ...need, name: '' }));
  }

  #groupByStep(steps: readonly StepOutline[]): Site[] {
    const sites = steps.map((step, index): Site => {
      const { name, file, line } = step;
      return { name, file, line, step, key: `site${index}`, calls: [], ms: 0 };
    });
    const byTask = new Map(sites.map((site) => [site.step!.task, site]));
    for (const call of this.#run.calls)
      this.#put(call, call.visit?.step?.state === 'skipped' ? undefined : byTask.get(call.task));
    return sites;
  }

  #groupByPlace(): Site[] {
    const { outline } = this.#run.header;
    const byMark = new Map<string, Site>();
    const byPlace = new Map<string, Site>();
    for (const call of this.#run.calls) {
      const mark = `${call.task} ${call.visit?.mark}`;
      if (!byMark.has(mark)) {
        const place = placeOfCall(call, outline);
        const key = `${call.task} ${formatPlace(place)}`;
        const { name } = outline.tasks[call.task];
        if (!byPlace.has(key))
          byPlace.set(key, { ...place, name, key: `site${byPlace.size}`, calls: [], ms: 0 });
        byMark.set(mark, byPlace.get(key)!);
      }
      this.#put(call, byMark.get(mark));
    }
    return [...byPlace.values()];
  }

  #put(call: TracedCall, site: Site | undefined): void {
    this.siteOf[call.id] = site;
    if (site === undefined) return;
    site.calls.push(call);
    if (call.ran) site.ms += durationOf(call.ran);
  }
}

/** The edges of a shortest way from one step to another, through steps that make no calls. */
function waysBetween(from: Site, to: Site, byName: ReadonlyMap<string, Site>): string[] {
  const ways = new Map<Site, string[]>([[to, []]]);
  for (const [site, hops] of ways) {
    for (const earlier of site.step!.after.flatMap(({ name }) => byName.get(name) ?? [])) {
      const way = [...hops, `${earlier.key} ${site.key}`];
      if (earlier === from) return way;
      if (earlier.step!.task === undefined && !ways.has(earlier)) ways.set(earlier, way);
    }
  }
  return [];
}
