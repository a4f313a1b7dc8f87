//! The transposition that turns a block in each lane into blocks that follow each other.

/// No stream has more values in a block than this.
pub const MAX_BLOCK_LEN: usize = 8;

/// Zips the first half of `count` vectors with the second half, log2(`count`) times over.
#[inline(always)]
pub fn perfect_shuffles<V: Copy>(
    mut vectors: [V; MAX_BLOCK_LEN],
    count: usize,
    zip: impl Fn(V, V) -> [V; 2],
) -> [V; MAX_BLOCK_LEN] {
    for _ in 0..count.ilog2() {
        let before = vectors;
        for i in 0..count / 2 {
            [vectors[2 * i], vectors[2 * i + 1]] = zip(before[i], before[i + count / 2]);
        }
    }
    vectors
}
