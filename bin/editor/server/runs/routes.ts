import type { RunRoutes } from '../../model/run-protocol.js';
import type { EditorContext, RouteHandlers } from '../context.js';
import { listOutputs } from './outputs.js';
import { WorkflowRunner } from './runner.js';

const MOST_READ_BYTES = 16 << 20;

export function runRoutes(context: EditorContext): RouteHandlers<RunRoutes> {
  const runner = new WorkflowRunner(context);
  return {
    'runs.state': () => runner.state,
    'runs.configure': (changes) => runner.configure(changes),
    'runs.start': ({ force }) => runner.start(force),
    'runs.try': (choice) => runner.try(choice),
    'runs.stop': () => runner.stop(),
    'runs.forecast': () => runner.forecast(),
    'outputs.list': ({ folder, search }) => ({ folder, ...listOutputs(context.folder, folder, search) }),
    'outputs.read'({ path, offset, length }) {
      const { contents, bytes } = context.folder.read(path, Math.min(length, MOST_READ_BYTES), offset);
      return { data: contents.toString('base64'), bytes };
    },
  };
}
