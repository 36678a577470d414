use bstr::ByteSlice;

/// A cell as a terminal may show it. Control characters could take the terminal over.
pub fn printable(cell: &[u8]) -> String {
    records::text::printable(&cell.to_str_lossy())
}
