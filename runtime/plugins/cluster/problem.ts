/** Something that the user must put right. Its message says how, and holds no secret. */
export class ClusterProblem extends Error {
  override readonly name = 'ClusterProblem';
}

export function messageOf(error: unknown): string {
  const cause = error instanceof AggregateError ? (error.errors[0] as unknown) : error;
  return (cause instanceof Error ? cause.message : String(cause)).split('\n', 1)[0];
}
