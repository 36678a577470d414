//! Pairs in memory. A short key and sub-key lie inside their entry, and compare as three integers.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use records::Span;

/// The most bytes of key and sub-key that fit in an entry.
const INLINE: usize = 22;
const LONG: u8 = 0xff;
/// A batch is passed on at this many pairs, or at this many bytes of long keys.
pub const FULL: usize = 512;
const FULL_BYTES: usize = 64 << 10;

/// Random for each process, so that no input can be prepared to collide.
pub static SEEDS: LazyLock<[u64; 4]> = LazyLock::new(|| {
    let random = RandomState::new();
    [0, 1, 2, 3].map(|index| random.hash_one(index))
});

/// For each length, a mask that keeps that many bytes.
static KEEP: [[u64; 3]; INLINE + 1] = {
    let mut masks = [[0; 3]; INLINE + 1];
    let mut len = 1;
    while len <= INLINE {
        masks[len] = masks[len - 1];
        masks[len][(len - 1) / 8] |= 0xff << ((len - 1) % 8 * 8);
        len += 1;
    }
    masks
};

/// A key and sub-key, as three little-endian words.
///
/// Short: their bytes, zeros, the key's length, both lengths' sum.
/// Long: a hash, an offset in the arena, then 28 bits for each length and [`LONG`].
#[derive(Clone, Copy)]
#[repr(align(8))]
pub struct Packed([u8; 24]);

impl Packed {
    #[inline(always)]
    fn from_words(words: [u64; 3]) -> Self {
        let mut bytes = [0; 24];
        for (chunk, word) in bytes.as_chunks_mut().0.iter_mut().zip(words) {
            *chunk = word.to_le_bytes();
        }
        Self(bytes)
    }

    #[inline(always)]
    fn short(padded: &[u8; 24], key_len: usize, len: usize) -> Self {
        let (words, keep) = (Self(*padded).words(), KEEP[len]);
        let lengths = (key_len as u64) << 48 | (len as u64) << 56;
        Self::from_words([words[0] & keep[0], words[1] & keep[1], words[2] & keep[2] | lengths])
    }

    #[inline(always)]
    pub fn words(&self) -> [u64; 3] {
        let chunks = self.0.as_chunks().0;
        [
            u64::from_le_bytes(chunks[0]),
            u64::from_le_bytes(chunks[1]),
            u64::from_le_bytes(chunks[2]),
        ]
    }

    #[inline(always)]
    pub fn is_long(&self) -> bool {
        self.0[23] == LONG
    }

    /// Where a long key is in the arena; zero for a short one.
    #[inline(always)]
    pub fn arena_offset(&self) -> usize {
        if self.is_long() { self.words()[1] as usize } else { 0 }
    }

    /// The key and sub-key end to end, and the key's length.
    #[inline(always)]
    pub fn joined<'a>(&'a self, arena: &'a [u8]) -> (Span<'a>, usize) {
        if !self.is_long() {
            return (Span::within(&self.0, 0..self.0[23].into()), self.0[22].into());
        }
        let [_, offset, lengths] = self.words();
        let [key_len, sub_len] = [lengths, lengths >> 28].map(|len| len as usize & 0xfff_ffff);
        (Span::within(arena, offset as usize..offset as usize + key_len + sub_len), key_len)
    }

    #[inline(always)]
    pub fn parts<'a>(&'a self, arena: &'a [u8]) -> (Span<'a>, Span<'a>) {
        let (joined, key_len) = self.joined(arena);
        (joined.slice(0..key_len), joined.slice(key_len..joined.len()))
    }

    /// Sixteen bytes from `offset` in the key or sub-key, and how many of its own are left there.
    #[inline(always)]
    pub fn bytes_at(&self, arena: &[u8], in_sub_key: bool, offset: usize) -> (u128, usize) {
        let (joined, key_len) = self.joined(arena);
        let (start, end) =
            if in_sub_key { (key_len + offset, joined.len()) } else { (offset, key_len) };
        // Near the buffer's end, the load starts earlier and is shifted.
        let (buffer, start_in_buffer) = if self.is_long() {
            (arena, self.arena_offset() + start)
        } else {
            (&self.0[..], start)
        };
        let from = start_in_buffer.min(buffer.len() - 16);
        let bytes =
            u128::from_le_bytes(*buffer[from..].first_chunk().expect("sixteen bytes are left"));
        (bytes.unbounded_shr(8 * (start_in_buffer - from) as u32), end - start)
    }

    /// A copy of this key whose bytes, if it is long, are at the end of another arena.
    #[inline(always)]
    pub fn copy(&self, from: &[u8], to: &mut Vec<u8>) -> Self {
        if !self.is_long() {
            return *self;
        }
        let [hash, _, lengths] = self.words();
        let offset = to.len() as u64;
        to.extend_from_slice(&self.joined(from).0);
        Self::from_words([hash, offset, lengths])
    }
}

pub struct Entry<V> {
    pub key: Packed,
    pub value: V,
}

/// A list of pairs.
pub struct Batch<V> {
    pub(super) entries: Vec<Entry<V>>,
    pub(super) arena: Vec<u8>,
}

impl<V> Default for Batch<V> {
    fn default() -> Self {
        Self { entries: vec![], arena: vec![] }
    }
}

impl<V> Batch<V> {
    #[inline(always)]
    pub(crate) fn push(&mut self, key: Span, sub_key: Span, value: V) {
        let len = key.len() + sub_key.len();
        let packed = match (key.padded::<24>(), sub_key.padded::<24>()) {
            (Some(padded), _) if len <= INLINE && sub_key.is_empty() => {
                Packed::short(padded, len, len)
            }
            (Some(first), Some(second)) if len <= INLINE => {
                let mut joined = [0; 48];
                joined[..24].copy_from_slice(first);
                joined[key.len()..][..24].copy_from_slice(second);
                Packed::short(joined.first_chunk().expect("24 is less than 48"), key.len(), len)
            }
            _ => self.pack(&key, &sub_key),
        };
        self.entries.push(Entry { key: packed, value });
    }

    #[inline(always)]
    pub(crate) fn push_joined(&mut self, joined: Span, key_len: usize, value: V) {
        let key = match joined.padded() {
            Some(padded) if joined.len() <= INLINE => Packed::short(padded, key_len, joined.len()),
            _ => self.pack(&joined[..key_len], &joined[key_len..]),
        };
        self.entries.push(Entry { key, value });
    }

    #[inline(never)]
    fn pack(&mut self, key: &[u8], sub_key: &[u8]) -> Packed {
        let len = key.len() + sub_key.len();
        if len <= INLINE {
            let mut padded = [0; 24];
            padded[..key.len()].copy_from_slice(key);
            padded[key.len()..len].copy_from_slice(sub_key);
            return Packed::short(&padded, key.len(), len);
        }
        assert!((key.len() | sub_key.len()) >> 28 == 0, "a key is longer than 256 MiB");
        let offset = self.arena.len();
        self.arena.extend_from_slice(key);
        self.arena.extend_from_slice(sub_key);
        let hash = foldhash::fast::FixedState::with_seed(SEEDS[3]).hash_one(&self.arena[offset..]);
        let lengths = key.len() as u64 | (sub_key.len() as u64) << 28 | u64::from(LONG) << 56;
        Packed::from_words([hash, offset as u64, lengths])
    }

    #[inline(always)]
    pub(crate) fn is_full(&self) -> bool {
        self.entries.len() >= FULL || self.arena.len() >= FULL_BYTES
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(crate) fn clear(&mut self) {
        self.entries.clear();
        self.arena.clear();
    }

    /// Each key, sub-key and value.
    #[inline]
    pub(crate) fn iter(&self) -> impl Iterator<Item = (Span<'_>, Span<'_>, &V)> {
        self.entries.iter().map(|entry| {
            let (key, sub_key) = entry.key.parts(&self.arena);
            (key, sub_key, &entry.value)
        })
    }
}
