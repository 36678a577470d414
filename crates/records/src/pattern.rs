//! Users' regular expressions, applied line by line.

use std::ops::Range;

use anyhow::{Result, anyhow};
use regex_automata::util::captures::Captures;
use regex_automata::util::pool::{Pool, PoolGuard};
use regex_automata::util::{iter, syntax};
use regex_automata::{Input, PatternID, meta};
use regex_syntax::hir::Look;

use crate::text;

type Scratch = (meta::Cache, Captures);
type MakeScratch = Box<dyn Fn() -> Scratch + Send + Sync>;

pub struct Pattern {
    regex: meta::Regex,
    /// `\A` and `\z` mean a line's ends, so a block of lines cannot be searched as one text.
    needs_single_lines: bool,
    scratch: Pool<Scratch, MakeScratch>,
}

impl Pattern {
    pub fn new(pattern: &str) -> Result<Self> {
        let syntax = syntax::Config::new().utf8(false).multi_line(true);
        let hir = syntax::parse_with(pattern, &syntax).map_err(|error| anyhow!("{error}"))?;
        let looks = hir.properties().look_set();
        let config = meta::Config::new().utf8_empty(false);
        let regex = meta::Builder::new().configure(config).build_from_hir(&hir)?;
        let shared = regex.clone();
        Ok(Self {
            regex,
            needs_single_lines: looks.contains(Look::Start) || looks.contains(Look::End),
            scratch: Pool::new(Box::new(move || (shared.create_cache(), shared.create_captures()))),
        })
    }

    /// The name of each group from the first on, or its number if it has none.
    pub fn group_names(&self) -> Vec<String> {
        let names = self.regex.group_info().pattern_names(PatternID::ZERO).enumerate().skip(1);
        names.map(|(number, name)| name.map_or(number.to_string(), String::from)).collect()
    }

    /// A thread's handle for matching many lines.
    pub fn matcher(&self) -> Matcher<'_> {
        Matcher { pattern: self, scratch: self.scratch.get() }
    }
}

pub struct Matcher<'a> {
    pattern: &'a Pattern,
    scratch: PoolGuard<'a, Scratch, MakeScratch>,
}

impl Matcher<'_> {
    /// Finds the first match in `line`, whose groups [`Matcher::group`] then gives.
    #[inline]
    pub fn matches(&mut self, line: &[u8]) -> bool {
        let (cache, captures) = &mut *self.scratch;
        self.pattern.regex.search_captures_with(cache, &Input::new(line), captures);
        captures.is_match()
    }

    #[inline]
    pub fn group(&self, number: usize) -> Option<Range<usize>> {
        self.scratch.1.get_group(number).map(|span| span.range())
    }

    /// Calls `each` on one group (0 is the whole) of every match within a line, unless it is empty.
    pub fn find_all(&mut self, lines: &[u8], group: usize, mut each: impl FnMut(Range<usize>)) {
        // One search of many lines is fastest, and is right until a match runs over a line break.
        let mut done = 0;
        if !self.pattern.needs_single_lines {
            match self.find_until_break(Input::new(lines), group, &mut each) {
                Some(start) => done = start,
                None => return,
            }
        }
        for line in text::lines(lines).filter(|line| line.end >= done) {
            let input = Input::new(&lines[line.clone()]).range(done.saturating_sub(line.start)..);
            self.find_until_break(input, group, &mut |found| {
                each(line.start + found.start..line.start + found.end);
            });
        }
    }

    /// Returns the start of the first match that holds a line break.
    fn find_until_break(
        &mut self,
        input: Input,
        group: usize,
        each: &mut impl FnMut(Range<usize>),
    ) -> Option<usize> {
        let (regex, (cache, captures)) = (&self.pattern.regex, &mut *self.scratch);
        let mut searcher = iter::Searcher::new(input.clone());
        loop {
            let whole = searcher.advance(|input| {
                if group == 0 {
                    return Ok(regex.search_with(cache, input));
                }
                regex.search_captures_with(cache, input, captures);
                Ok(captures.get_match())
            })?;
            if input.haystack()[whole.range()].contains(&b'\n') {
                return Some(whole.start());
            }
            let found = if group == 0 { Some(whole.span()) } else { captures.get_group(group) };
            if let Some(found) = found.filter(|found| !found.is_empty()) {
                each(found.range());
            }
        }
    }
}
