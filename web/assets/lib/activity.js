// Turns blocks into throughput, latency and block rates over the last few minutes.

export const bucketMs = 2000;
export const spanMs = 120_000;
// Enough for a 99th percentile. A busier bucket keeps a uniform sample.
const maxSamples = 4096;

/** @typedef {{blocks: number, transactions: number, refused: number, samples: number[]}} Bucket */

/** @returns {Bucket} */
const emptyBucket = () => ({ blocks: 0, transactions: 0, refused: 0, samples: [] });

/** @param {number[]} sorted @param {number} share */
const percentile = (sorted, share) => (sorted.length ? sorted[Math.ceil(share * sorted.length) - 1] : null);

/**
 * Rates are per second, and latencies in milliseconds.
 * @param {Bucket[]} buckets
 */
function summarize(buckets) {
  /** @param {(bucket: Bucket) => number} pick */
  const rate = (pick) => buckets.reduce((sum, bucket) => sum + pick(bucket), 0) / (buckets.length * bucketMs / 1000);
  const samples = buckets.flatMap((bucket) => bucket.samples).sort((a, b) => a - b);
  return {
    blocks: rate((bucket) => bucket.blocks),
    transactions: rate((bucket) => bucket.transactions),
    refused: rate((bucket) => bucket.refused),
    median: percentile(samples, 0.5),
    p99: percentile(samples, 0.99),
  };
}

export class Activity {
  /** @param {number} sinceMs the time from which every block will be added */
  constructor(sinceMs) {
    this.first = Math.ceil(sinceMs / bucketMs);
    /** @type {Map<number, Bucket>} */
    this.buckets = new Map();
  }

  /** @param {Api.AcceptBlock} block */
  add(block) {
    const index = Math.floor(Date.parse(block.block_time) / bucketMs);
    const bucket = this.buckets.get(index) ?? emptyBucket();
    this.buckets.set(index, bucket);
    bucket.blocks++;
    for (const transaction of block.trxs) {
      const slot = bucket.transactions < maxSamples
        ? bucket.transactions
        : Math.floor(Math.random() * (bucket.transactions + 1));
      if (slot < maxSamples) bucket.samples[slot] = transaction.cpu_usage_us / 1000;
      bucket.transactions++;
      if (transaction.status !== "executed") bucket.refused++;
    }
  }

  /**
   * Sums up the buckets that have ended, and forgets those out of the span.
   * @param {number} nowMs @param {number} recentMs
   */
  report(nowMs, recentMs) {
    const end = Math.floor(nowMs / bucketMs);
    const start = Math.max(this.first, end - spanMs / bucketMs);
    for (const index of this.buckets.keys()) if (index < start) this.buckets.delete(index);
    const buckets = Array.from({ length: Math.max(0, end - start) },
      (_, i) => this.buckets.get(start + i) ?? emptyBucket());
    return {
      toMs: end * bucketMs,
      points: buckets.map((bucket, i) => ({ time: (start + i + 1) * bucketMs, ...summarize([bucket]) })),
      recent: buckets.length ? summarize(buckets.slice(-recentMs / bucketMs)) : null,
    };
  }
}
