//! Notices mappers that put a space where the tab should be, as `print(key, value)` does.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bstr::ByteSlice;

use crate::say;

#[derive(Default)]
pub struct TabWatch {
    has_tab: AtomicBool,
    has_space: AtomicBool,
}

impl TabWatch {
    pub fn read(&self, block: &[u8]) {
        if !self.has_tab.load(Relaxed) {
            self.has_tab.fetch_or(block.find_byte(b'\t').is_some(), Relaxed);
            self.has_space.fetch_or(block.find_byte(b' ').is_some(), Relaxed);
        }
    }

    pub fn hint(&self) {
        if self.has_space.load(Relaxed) && !self.has_tab.load(Relaxed) {
            say("hint: the mapper's lines have spaces but no tab, so each is all key; \
                 a tab must come between a key and its value");
        }
    }
}
