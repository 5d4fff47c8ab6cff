import type { CellRules } from '../effects/packages/cells.js';

const MOST_RULES = 64;

/** Decides which parts of one task's packages a worker tracks cell by cell. It only predicts. */
export class CellLearner {
  rules: CellRules | undefined;
  #changes = 0;
  #hasGivenUp = false;

  /**
   * A call has changed the state, and `explain` gives the rules that cover all of that, if any do. The first change
   * is most likely a table's only one. Gives whether the rules are new.
   */
  noteChange(explain: () => CellRules | undefined): boolean {
    const found = this.#hasGivenUp || ++this.#changes === 1 ? undefined : explain();
    if (found === undefined) return false;
    const { collections = [], properties = [] } = this.rules ?? {};
    const texts = [...properties, ...found.properties].map((rule) => JSON.stringify(rule));
    // Workers that have learnt the same then share one snapshot on the main thread.
    this.rules = {
      collections: [...new Set([...collections, ...found.collections])].sort(),
      properties: [...new Set(texts)]
        .sort()
        .map((text) => JSON.parse(text) as CellRules['properties'][number]),
    };
    if (this.rules.collections.length + this.rules.properties.length > MOST_RULES) this.giveUp();
    return true;
  }

  giveUp(): void {
    this.rules = undefined;
    this.#hasGivenUp = true;
  }
}
