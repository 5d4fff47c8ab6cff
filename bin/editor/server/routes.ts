import type { EditorRoutes } from '../model/protocol.js';
import type { EditorContext, RouteHandlers } from './context.js';
import { documentRoutes } from './document.js';
import { hostsRoutes } from './hosts/routes.js';
import { resultsRoutes } from './results/routes.js';
import { runRoutes } from './runs/routes.js';
import { studyRoutes } from './sweeps.js';
import { toolRoutes } from './tools.js';

export function editorRoutes(context: EditorContext): RouteHandlers<EditorRoutes> {
  return {
    ...documentRoutes(context),
    ...runRoutes(context),
    ...resultsRoutes(context),
    ...hostsRoutes(context),
    ...studyRoutes(context),
    ...toolRoutes(context),
  };
}
