// diff: a private method as the task, a logger object, and a `continue` on the result.
// overlap: 2
import { appendFileSync } from 'node:fs';
import { diffLines } from 'diff';

const log = {
  lines: 0,
  info(message: string): void {
    console.error(`[${String(++this.lines).padStart(3)}] ${message}`);
  },
};

class History {
  private readonly revisions: string[] = [];

  commit(lines: string[]): void {
    this.revisions.push(lines.join('\n'));
  }

  /**
   * Counts the lines that a revision changed.
   * @task
   * @param revision its index, from 1
   */
  private churn(revision: number): { added: number; removed: number } {
    const churn = { added: 0, removed: 0 };
    for (const change of diffLines(this.revisions[revision - 1], this.revisions[revision])) {
      if (change.added) churn.added += change.count;
      if (change.removed) churn.removed += change.count;
    }
    return churn;
  }

  writeChangelog(path: string): void {
    for (let revision = 1; revision < this.revisions.length; revision++) {
      const { added, removed } = this.churn(revision);
      if (added + removed === 0) {
        log.info(`r${revision} is empty`);
        continue;
      }
      appendFileSync(path, `r${revision} +${added} -${removed}\n`);
      log.info(`r${revision} recorded`);
    }
  }
}

const history = new History();
let lines = Array.from({ length: 2400 }, (_, i) => `line ${i}`);
for (let revision = 0; revision < 30; revision++) {
  if (revision % 7 > 0)
    lines = lines.map((line, i) => ((i + revision) % 4 === 0 ? `${line} r${revision}` : line));
  history.commit(lines);
}
history.writeChangelog('CHANGELOG');
log.info('done');
