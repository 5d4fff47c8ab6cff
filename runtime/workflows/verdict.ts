// What `--dry-run --json` prints, in either language: a line for each job or run.

export interface DryRunVerdict {
  /** `possible` depends on what one before it gives. `unknown` is a statement whose jobs cannot be listed yet. */
  readonly state: 'due' | 'possible' | 'current' | 'unknown';
  readonly line: number;
  /** The job or the block. */
  readonly step?: string;
  /** As messages name it, such as `search("a.fa")` or `throw speed=10`. */
  readonly label?: string;
  /** Completes "It runs because ...", and in other states is a clause of its own. */
  readonly why?: string | undefined;
  readonly command?: string | undefined;
  /** For a study, as they were written. */
  readonly parameters?: Readonly<Record<string, string>>;
}

export function printVerdict(verdict: DryRunVerdict): void {
  process.stdout.write(`${JSON.stringify(verdict)}\n`);
}
