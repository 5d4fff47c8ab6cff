import { Failure } from '../compiler/diagnostics/failure.js';
import { displayPath, formatFailure } from '../compiler/diagnostics/format.js';
import { serveEditor } from './editor/server/server.js';

export async function edit(entry: string, { port }: { readonly port?: number }): Promise<void> {
  try {
    const { url, file } = await serveEditor(entry, port);
    process.stderr.write(
      `To edit ${displayPath(file)}, open this address in a browser:\n  ${url}\nChanges are saved as you make them. Ctrl-C ends the editor.\n`,
    );
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    process.stderr.write(formatFailure(error));
    process.exitCode = 1;
  }
}
