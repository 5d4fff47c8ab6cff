// Serves the page, its requests and its events.
import { readFileSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { builtFile } from '../../../compiler/build/own-package.js';
import { Failure } from '../../../compiler/diagnostics/failure.js';
import { languageOf } from '../../../compiler/frontends/index.js';
import { singlePage } from '../../../runtime/plugins/monitor/document.js';
import { type Route, serveLocally } from '../../../runtime/plugins/monitor/local-server.js';
import type { EditorContext } from './context.js';
import { readStored } from './document.js';
import { ConfinedFolder, realPathOf } from './folder.js';
import { editorRoutes } from './routes.js';

const MOST_REQUEST_BYTES = 32 << 20;
const SYSTEM_FIXES: Partial<Record<string, string>> = {
  EACCES: 'Check the permissions of the file and of its folder.',
  EROFS: 'Copy the workflow to a folder that you can write to.',
  ENOSPC: 'Free some space on the disk.',
  EDQUOT: 'Free some space on the disk.',
  EADDRINUSE: 'Choose another port, or leave out --port.',
};

function asFailure(error: unknown): Failure {
  const {
    message = String(error),
    code = '',
    fix = SYSTEM_FIXES[code] ?? '',
  } = error as Partial<Failure> & {
    code?: string;
  };
  return new Failure(message, fix);
}

function editorPage(): string {
  const read = (name: string): string =>
    gunzipSync(readFileSync(builtFile('bin', 'editor', name))).toString();
  return singlePage(read('page.js.gz'), read('page.css.gz'));
}

async function inputOf(request: IncomingMessage): Promise<unknown> {
  if (request.method !== 'POST') throw new Failure('This address takes only POST.', '');
  if (!(Number(request.headers['content-length']) <= MOST_REQUEST_BYTES))
    throw new Failure('The request is larger than 32 MB.', 'Put the data in a file beside the workflow.');
  return json(request);
}

function routeOf(handle: (input: never) => unknown): Route {
  return (reply, request) =>
    void inputOf(request)
      .then(async (input) => JSON.stringify({ output: await handle(input as never) }))
      .then(
        (answer) => reply('application/json').end(answer),
        (error) => {
          const { message, fix } = asFailure(error);
          reply('application/json', 400).end(JSON.stringify({ message, fix }));
        },
      );
}

async function serve(entry: string, port?: number): Promise<{ url: string; file: string }> {
  const file = realPathOf(path.resolve(entry));
  const language = languageOf(file);
  if (!language)
    throw new Failure(`${entry} is not a workflow.`, 'Name a file that ends in .gel or .gricol.yaml.');
  readStored(file);

  const pages = new Set<ServerResponse>();
  const context: EditorContext = {
    file,
    language,
    folder: new ConfinedFolder(path.dirname(file)),
    send: (name, data) => pages.forEach((page) => page.write(`data: ${JSON.stringify({ name, data })}\n\n`)),
  };
  const follow: Route = (reply) => {
    const page = reply('text/event-stream');
    pages.add(page.on('close', () => pages.delete(page)));
    page.write('retry: 1000\n\n');
  };
  const routes = new Map<string, Route>([
    ['/', (reply) => reply('text/html').end(editorPage())],
    ['/events', follow],
  ]);
  for (const [name, handle] of Object.entries(editorRoutes(context))) routes.set(`/${name}`, routeOf(handle));
  return { url: await serveLocally(routes, port), file };
}

/** Gives the page's address, and the workflow's real path. */
export function serveEditor(entry: string, port?: number): Promise<{ url: string; file: string }> {
  return serve(entry, port).catch((error) => Promise.reject(asFailure(error)));
}
