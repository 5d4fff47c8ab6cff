import type { WorkflowDescription } from '../types.js';
import { draw } from './draw.js';
import { tasksOf } from './generate.js';
import type { GelScript } from './model.js';

export function describe(script: GelScript): WorkflowDescription {
  const { nodes, edges } = draw(script);
  const jobs = new Map(nodes.map(({ id, step }) => [id, step]));
  const entries = new Map<string, (typeof edges)[number][]>(nodes.map(({ id }) => [id, []]));
  for (const edge of edges) entries.get(edge.to)!.push(edge);

  /** The nearest jobs before any call of this one, past the forks, joins and loops between them. */
  function before(job: string): { name: string; label: string | undefined }[] {
    const found = new Map<string, string | undefined>();
    const reached = new Set(nodes.flatMap(({ id, step }) => (step === job ? id : [])));
    for (const id of reached) {
      for (const { from, label } of entries.get(id)!) {
        const name = jobs.get(from);
        if (name === undefined) reached.add(from);
        else found.set(name, label);
      }
    }
    return [...found].map(([name, label]) => ({ name, label }));
  }

  /** The jobs of a component's workflow stand for the component. */
  function tasksFor(name: string): string[] {
    return tasksOf(script).flatMap((task) => (`${task.name}.`.startsWith(`${name}.`) ? task.name : []));
  }

  return {
    stepNoun: 'job',
    callNoun: 'run',
    parameters: ['call', 'given'],
    steps: tasksOf(script).map(({ name, span, parameters }) => ({
      name,
      kind: 'job',
      span,
      parameters: [...parameters],
      after: before(name.split('.')[0]).flatMap((each) =>
        tasksFor(each.name).map((task) => ({ ...each, name: task })),
      ),
    })),
  };
}
