// One call sorts it all, with no cut-off written.
function merge(left: number[], right: number[]): number[] {
  const merged: number[] = [];
  for (let i = 0, j = 0; i < left.length || j < right.length;)
    merged.push(j === right.length || (i < left.length && left[i] <= right[j]) ? left[i++] : right[j++]);
  return merged;
}

/** @task */
function sort(list: number[]): number[] {
  if (list.length < 2) return list;
  const half = list.length >> 1;
  return merge(sort(list.slice(0, half)), sort(list.slice(half)));
}

const sorted = sort(
  Array.from({ length: Number(process.argv[2]) }, (_, i) => Math.imul(i, 0x2c1b3c6d) >>> 8),
);
console.log(sorted.reduce((sum, value, i) => (sum + (value ^ i)) | 0, 0));
