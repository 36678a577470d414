//! Paths as Hadoop writes them.

/// `scheme://host:port/path`, `scheme:/path` or the path alone.
pub struct Uri<'a> {
    scheme: &'a str,
    host: &'a str,
    path: &'a str,
}

impl<'a> Uri<'a> {
    pub fn new(text: &'a str) -> Self {
        let has_scheme = |(scheme, _): &(&str, &str)| !scheme.contains('/');
        let (scheme, rest) = text.split_once(':').filter(has_scheme).unwrap_or(("", text));
        let (authority, path) = match rest.strip_prefix("//") {
            Some(rest) => rest.split_at(rest.find('/').unwrap_or(rest.len())),
            None => ("", rest),
        };
        let host = authority.rsplit_once(':').map_or(authority, |(host, _port)| host);
        Self { scheme, host, path }
    }

    /// Such as `hdfs`, or empty.
    pub fn scheme(&self) -> &'a str {
        self.scheme
    }

    pub fn is_relative(&self) -> bool {
        !self.path.starts_with('/')
    }

    /// The names along the path, with `..` resolved where it can be.
    pub fn levels(&self) -> Vec<&'a str> {
        let mut levels = vec![];
        for name in self.path.split('/').filter(|name| !matches!(*name, "" | ".")) {
            if name == ".." { _ = levels.pop() } else { levels.push(name) }
        }
        levels
    }

    /// Hadoop lists an input such as `hdfs:///path` without a host, but gives its splits with one.
    pub fn shares_file_system(&self, other: &Uri) -> bool {
        let agree = |a: &str, b: &str| a.is_empty() || b.is_empty() || a.eq_ignore_ascii_case(b);
        agree(self.scheme, other.scheme) && agree(self.host, other.host)
    }
}
