// Tells a silence from the usual time between readings.

const MISSED_REPORTS = 3;

// Cuts buckets, which are in order of time, into runs with a gap between each two.
export function runsOf(buckets, { bucketMs, intervalMs, since, until }) {
  const pauses = buckets.slice(1).map((bucket, index) => bucket.first - buckets[index].last);
  const within = buckets.filter((one) => one.count > 1).map((one) =>
    (one.last - one.first) / (one.count - 1)
  );
  const spacings = [...pauses, ...within].filter(Boolean).sort((a, b) => a - b);
  const usual = spacings[(spacings.length - 1) >> 1] ?? 0;
  const longest = Math.max(bucketMs, MISSED_REPORTS * Math.max(usual, intervalMs));
  const runs = [];
  buckets.forEach((bucket, index) => {
    if (index === 0 || pauses[index - 1] > longest) runs.push([]);
    runs.at(-1).push(bucket);
  });
  const ends = [since, ...runs.map((run) => run.at(-1).last)];
  const gaps = ends.map((end, index) => [end, runs[index]?.[0].first ?? until]);
  return { runs, gaps: gaps.filter(([start, end]) => end - start > longest) };
}
