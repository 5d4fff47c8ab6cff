// Logs the modules that are imported and were not compiled with the program. On Node 20 it has a thread of its own.
import { fileURLToPath } from 'node:url';
import { AccessLogger } from './logger.js';

let logger: AccessLogger;

export function initialize([file, folder]: [string, string]): void {
  logger = new AccessLogger(file, folder);
}

export function load<Context, Result>(
  url: string,
  context: Context,
  next: (url: string, context: Context) => Result,
): Result {
  if (url.startsWith('file:')) logger.noteModule(fileURLToPath(url));
  return next(url, context);
}
