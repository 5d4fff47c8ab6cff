// An outside effect cannot be taken back, so an `@unordered` call that has one must not prove to have read a file too early.
import { OF_WRITES } from '../effects/files/independence.js';
import { isWithin } from '../effects/files/store/disk.js';
import {
  LowerLayer,
  overlayOf,
  SYSTEM_FOLDER,
  type LowerLayerMaker,
} from '../effects/files/store/lower-layer.js';
import type { Answer, Content, Declared, Inherited, Question } from '../effects/files/types.js';

class WatchedLowerLayer extends LowerLayer {
  onRead: (path: string) => void = () => {};

  override ask(question: Question, path: string): Answer {
    const isFolder = question === 'kind' && this.kind(path) === 'dir';
    if (!isFolder && !OF_WRITES.test(question)) this.onRead(path);
    return super.ask(question, path);
  }

  override content(path: string): Content {
    this.onRead(path);
    return super.content(path);
  }
}

/** Once the call has had an outside effect, it reads a file that no tag names only when the program has reached it. */
export class UnorderedFiles {
  /** It has read such a file ahead of its turn, so its effects must wait. */
  hasReadEarly = false;
  hasActed = false;
  readonly #awaitProgram: () => boolean;
  #isReached = false;

  /** `awaitProgram` gives false if the program cannot get to the call while it waits. */
  constructor(awaitProgram: () => boolean) {
    this.#awaitProgram = awaitProgram;
  }

  lowerLayerOver(inherited: Inherited | undefined, declared: readonly Declared[]): LowerLayerMaker {
    const isForeseen = (path: string): boolean =>
      SYSTEM_FOLDER.test(path) ||
      path.includes('/node_modules/') ||
      declared.some((each) => isWithin(path, each.path));
    const versions = overlayOf(inherited);
    // By then the disk has all that earlier calls have written, and not only what they had when this one started.
    const isCurrent = (path: string): boolean => !this.#isReached || isForeseen(path);
    return (umask) => {
      const lower = new WatchedLowerLayer(
        {
          ...versions,
          get: (path) => (isCurrent(path) ? versions.get(path) : undefined),
          keys: () => [...versions.keys()].filter(isCurrent),
        },
        umask,
      );
      lower.onRead = (path) => {
        if (this.#isReached || isForeseen(path)) return;
        if (this.hasActed) this.#isReached = this.#awaitProgram();
        else this.hasReadEarly = true;
      };
      return lower;
    };
  }
}
