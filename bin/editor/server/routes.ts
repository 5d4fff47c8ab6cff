import type { EditorRoutes } from '../model/protocol.js';
import type { EditorContext, RouteHandlers } from './context.js';
import { documentRoutes } from './document.js';

export function editorRoutes(context: EditorContext): RouteHandlers<EditorRoutes> {
  return {
    ...documentRoutes(context),
  };
}
