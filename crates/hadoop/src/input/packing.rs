//! Packs small files into shared splits, since each split costs a container and a JVM.
//!
//! A task still reads each file by itself, header and all, but is not told its name.

use records::extension;

use super::RemoteFile;
use crate::StreamingJob;

const SMALL_FILE_BYTES: u64 = 16 << 20;
const FEWEST_SMALL_FILES: usize = 4;
/// A split gets about one HDFS block of text.
const SPLIT_TEXT_BYTES: u64 = 128 << 20;
/// Opening a file in an object store can take a tenth of a second.
const FILES_PER_SPLIT: u64 = 1000;

/// How many stored bytes go into a packed split; `None` if the files should not be packed.
pub fn split_bytes(files: &[RemoteFile], are_rows: bool) -> Option<u64> {
    let small: Vec<_> = files.iter().filter(|file| file.size <= SMALL_FILE_BYTES).collect();
    // Hadoop divides a large file as it likes. Rows may then lack their header, and bzip2 may
    // repeat a record.
    let may_be_divided = |file: &RemoteFile| !are_rows && !file.path.ends_with(".bz2");
    let is_safe = |file: &RemoteFile| file.size <= SMALL_FILE_BYTES || may_be_divided(file);
    // The one name that a task is told must give the format of all its files.
    let format = |file: &RemoteFile| extension(file.path.rsplit('/').next().unwrap_or(""));
    let has_one_format = !are_rows || files.iter().all(|file| format(file) == format(&files[0]));
    let is_worthwhile = small.len() >= FEWEST_SMALL_FILES && small.len() * 2 >= files.len();
    if !(is_worthwhile && has_one_format && files.iter().all(is_safe)) {
        return None;
    }
    let stored: u128 = files.iter().map(|file| u128::from(file.size)).sum();
    let text: u128 = files.iter().map(|file| u128::from(file.text_size())).sum();
    let by_text = u128::from(SPLIT_TEXT_BYTES) * stored / text.max(1);
    let by_count = u128::from(FILES_PER_SPLIT) * stored / files.len() as u128;
    // Hadoop would divide a file that is larger than a split.
    let largest = small.iter().map(|file| file.size).max()?;
    Some((by_text.min(by_count) as u64).max(largest).max(1))
}

pub fn apply(job: &mut StreamingJob, split_bytes: u64) {
    // Hadoop fails if a site's least size for a node or a rack is above the greatest size.
    let sizes = [("maxsize", split_bytes), ("minsize.per.node", 0), ("minsize.per.rack", 0)];
    let property = |(name, size)| format!("mapreduce.input.fileinputformat.split.{name}={size}");
    job.requirements.extend(sizes.map(property));
    job.option("-inputformat", "org.apache.hadoop.mapred.lib.CombineTextInputFormat");
}

#[cfg(test)]
mod tests {
    use super::*;

    fn files(kinds: &[(usize, &str, u64)]) -> Vec<RemoteFile> {
        let alike = |&(count, name, size): &(usize, &str, u64)| {
            vec![RemoteFile::new(name.into(), size); count]
        };
        kinds.iter().flat_map(alike).collect()
    }

    #[test]
    fn a_split_is_limited_by_its_text_and_by_its_files() {
        let bytes = |kinds| split_bytes(&files(kinds), false);
        assert_eq!(bytes(&[(400, "a", 1 << 20)]), Some(128 << 20));
        assert_eq!(bytes(&[(400, "a.gz", 1 << 20)]), Some(32 << 20));
        assert_eq!(bytes(&[(9000, "a", 10)]), Some(10_000));
        assert_eq!(bytes(&[(9000, "a", 0), (1, "b", 90)]), Some(90));
        assert_eq!(bytes(&[(3, "a", 10)]), None);
    }

    #[test]
    fn rows_are_packed_only_if_all_are_small_and_of_one_format() {
        let is_packed = |kinds, are_rows| split_bytes(&files(kinds), are_rows).is_some();
        assert!(is_packed(&[(4, "v1.0/a.csv", 10), (1, "b.CSV.gz", 10)], true));
        assert!(!is_packed(&[(4, "a.csv", 10), (1, "b.tsv", 10)], true));
        assert!(!is_packed(&[(4, "a.csv", 10), (1, "b.csv", 1 << 30)], true));
        assert!(is_packed(&[(4, "a.csv", 10), (1, "b.tsv", 1 << 30)], false));
        assert!(!is_packed(&[(4, "a", 10), (1, "b.bz2", 1 << 30)], false));
    }
}
