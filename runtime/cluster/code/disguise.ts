import { pathToFileURL } from 'node:url';
import { WorkerApi } from '../../worker/api.js';

/** A worker's API for code that lies under `root`, and must seem to lie where it does on the master. */
export class DisguisedApi extends WorkerApi {
  readonly root: string;

  /** Made after the thread's guards, and before the task module loads. */
  constructor(root: string) {
    super();
    this.root = root;
  }

  override module(url: URL): object {
    return super.module(new URL(url.href.replace(pathToFileURL(this.root).href, 'file://')));
  }
}
