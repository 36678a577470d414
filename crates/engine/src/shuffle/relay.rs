//! Lets other threads help with a merge that cannot be divided by key: each reads and merges some
//! of the runs, and passes on the result as one.

use std::sync::mpsc;
use std::thread::Scope;

use anyhow::Result;

use super::merge::Merge;
use super::page::{Page, Source};
use crate::Value;

/// Large, since each page may cost the waking of a thread.
const PAGE_BYTES: usize = 192 << 10;
/// About how much memory a helper's pages take.
pub const HELPER_BYTES: usize = 2 << 20;

/// Deals `sources` among that many helpers, and returns a source for each.
pub fn share<'scope, V: Value>(
    scope: &'scope Scope<'scope, '_>,
    sources: Vec<Source<'scope, V>>,
    helpers: usize,
) -> Vec<Source<'scope, V>> {
    let mut shares: Vec<_> = (0..helpers.min(sources.len())).map(|_| vec![]).collect();
    for (number, source) in sources.into_iter().enumerate() {
        shares[number % helpers].push(source);
    }
    shares.into_iter().map(|share| relay(scope, share)).collect()
}

fn relay<'scope, V: Value>(
    scope: &'scope Scope<'scope, '_>,
    sources: Vec<Source<'scope, V>>,
) -> Source<'scope, V> {
    let (sender, receiver) = mpsc::sync_channel::<Result<Page<V>>>(2);
    scope.spawn(move || {
        let send_all = || {
            let mut source = match <[_; 1]>::try_from(sources) {
                Ok([only]) => only,
                Err(several) => Merge::new(several)?.into_source(),
            };
            let mut page = Page::new(PAGE_BYTES);
            while page.refill(&mut source)? {
                if sender.send(Ok(page)).is_err() {
                    break;
                }
                page = Page::new(PAGE_BYTES);
            }
            Ok(())
        };
        send_all().or_else(|error| sender.send(Err(error)))
    });
    Box::new(move |page| receiver.recv().map_or(Ok(()), |next| next.map(|next| *page = next)))
}
