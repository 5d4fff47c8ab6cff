// A task names nothing of the process, and still shows its time zone.
/** @task */
function show(entry: { at: Date }, round: number): string {
  return `${entry.at} ${round}`;
}

const entry = { at: new Date(0) };
for (const zone of ['Asia/Tokyo', 'America/New_York']) {
  process.env.TZ = zone;
  for (let round = 0; round < 3; round++) console.log(show(entry, round));
}
