/** A promise whose `await` ends in that round of microtasks. */
export function inRound<Value>(rounds: number, value: Value): Promise<Value> {
  let promise: Promise<Value> = Promise.resolve(value);
  for (let round = 1; round < rounds; round++) promise = promise.then((same) => same);
  return promise;
}
