//! Pairs in memory. A short key and sub-key lie inside their entry, and compare as three integers.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use records::Span;

use crate::Spell;
use crate::system::{Huge, HugeVec};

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
    fn short(words: [u64; 3], key_len: usize, len: usize) -> Self {
        let (keep, lengths) = (KEEP[len], (key_len as u64) << 48 | (len as u64) << 56);
        Self::from_words([words[0] & keep[0], words[1] & keep[1], words[2] & keep[2] | lengths])
    }

    /// Joins a key and sub-key in registers: reading back what was just copied would stall.
    #[inline(always)]
    fn try_short(key: Span, sub_key: Span) -> Option<Self> {
        let len = Some(key.len() + sub_key.len()).filter(|&len| len <= INLINE)?;
        let mut words = Self(*key.padded()?).words();
        if !sub_key.is_empty() {
            let (sub_key, keep, bits) =
                (u128::from_le_bytes(*sub_key.padded()?), KEEP[key.len()], 8 * key.len() as u32);
            let low = sub_key.unbounded_shl(bits);
            let high = sub_key.unbounded_shr(128u32.wrapping_sub(bits))
                | sub_key.unbounded_shl(bits.wrapping_sub(128));
            let moved = [low as u64, (low >> 64) as u64, high as u64];
            words = std::array::from_fn(|index| words[index] & keep[index] | moved[index]);
        }
        Some(Self::short(words, key.len(), len))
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

    #[inline(always)]
    pub fn is_same_short(&self, other: &Self) -> bool {
        let ([a, b, c], [x, y, z]) = (self.words(), other.words());
        (a ^ x) | (b ^ y) | (c ^ z) == 0 && !self.is_long()
    }

    #[inline(always)]
    pub fn is_same(&self, arena: &[u8], other: &Self, other_arena: &[u8]) -> bool {
        let ([a, b, c], [x, y, z]) = (self.words(), other.words());
        (a ^ x) | (c ^ z) == 0
            && if self.is_long() {
                self.joined(arena).0.equals(other.joined(other_arena).0)
            } else {
                b == y
            }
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
    pub(super) entries: HugeVec<Entry<V>>,
    pub(super) arena: Vec<u8>,
}

impl<V> Default for Batch<V> {
    fn default() -> Self {
        Self { entries: HugeVec::new_in(Huge), arena: vec![] }
    }
}

impl<V> Batch<V> {
    #[inline(always)]
    pub(crate) fn push(&mut self, key: impl Spell, sub_key: impl Spell, value: V) {
        let (spelled_key, spelled_sub_key) = (key.spelled(), sub_key.spelled());
        let short = spelled_key
            .zip(spelled_sub_key)
            .and_then(|(key, sub_key)| Packed::try_short(key, sub_key));
        let key = short.unwrap_or_else(
            #[inline(always)]
            || {
                let arena = &mut self.arena;
                // A mark for `settle`, should the key be empty.
                arena.push(0);
                let start = arena.len();
                match spelled_key {
                    Some(key) => key.append_to(arena),
                    None => key.spell(arena),
                }
                let middle = arena.len();
                match spelled_sub_key {
                    Some(sub_key) => sub_key.append_to(arena),
                    None => sub_key.spell(arena),
                }
                let (key_len, sub_len) = ((middle - start) as u64, (arena.len() - middle) as u64);
                assert!((key_len | sub_len) >> 28 == 0, "a key is longer than 256 MiB");
                Packed::from_words([
                    0,
                    start as u64,
                    key_len | sub_len << 28 | u64::from(LONG) << 56,
                ])
            },
        );
        self.entries.push(Entry { key, value });
    }

    /// Finishes the keys that were spelled into the arena: hashes the long and packs the short.
    /// Doing so at once would stall, on reading bytes that were only just written.
    pub(crate) fn settle(&mut self) {
        if self.arena.is_empty() {
            return;
        }
        Span::pad(&mut self.arena);
        let (hasher, mut has_long) = (foldhash::fast::FixedState::with_seed(SEEDS[3]), false);
        for Entry { key, .. } in self.entries.iter_mut().filter(|entry| entry.key.is_long()) {
            let ((joined, key_len), [_, offset, lengths]) = (key.joined(&self.arena), key.words());
            *key = match joined.padded().filter(|_| joined.len() <= INLINE) {
                Some(padded) => Packed::short(Packed(*padded).words(), key_len, joined.len()),
                None => {
                    has_long = true;
                    Packed::from_words([hasher.hash_one(joined.bytes()), offset, lengths])
                }
            };
        }
        if !has_long {
            self.arena.clear();
        }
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
