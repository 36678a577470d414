//! Draws lines that end in a number as bars.

use anyhow::{Result, ensure};
use bstr::ByteSlice;
use console::{Alignment, Term, measure_text_width, pad_str};
use engine::destination::Destination;
use records::decimal::{Decimal, Point};

const MOST_BYTES: usize = 1 << 20;
const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];

/// Gathers a result, since the scale depends on all of it.
pub struct Chart {
    lines: Vec<u8>,
    canvas: Box<dyn Destination>,
}

impl Chart {
    pub fn new(canvas: Box<dyn Destination>) -> Self {
        Self { lines: vec![], canvas }
    }
}

impl Destination for Chart {
    fn write(&mut self, _: usize, bytes: &[u8]) -> Result<()> {
        self.lines.extend_from_slice(bytes);
        ensure!(
            self.lines.len() <= MOST_BYTES,
            "the result is over 1 MiB, too long for --chart; ask for the top few"
        );
        Ok(())
    }

    fn commit(&mut self) -> Result<()> {
        let columns = Term::stdout().size_checked().map_or(80, |(_, columns)| columns.into());
        self.canvas.write(0, draw(&self.lines, columns)?.as_bytes())?;
        self.canvas.commit()
    }
}

fn draw(lines: &[u8], columns: usize) -> Result<String> {
    let mut bars = vec![];
    for line in lines.lines() {
        let (label, figure) = line.rsplit_once_str("\t").unwrap_or((b"", line));
        let size =
            Decimal::parse_cell(figure, Point::Dot)?.map_or(0.0, |number| number.divided_by(1));
        // Control characters in a label could take over the terminal.
        bars.push((
            label.to_str_lossy().replace(char::is_control, " "),
            figure.to_str_lossy(),
            size,
        ));
    }
    let label_width =
        bars.iter().map(|bar| measure_text_width(&bar.0)).max().unwrap_or(0).min(columns / 3);
    let figure_width = bars.iter().map(|bar| bar.1.len()).max().unwrap_or(0);
    let longest = bars.iter().map(|bar| bar.2.abs()).fold(0.0, f64::max);
    let room = columns.saturating_sub(label_width + figure_width + 2).max(10);
    let mut chart = String::new();
    for (label, figure, size) in bars {
        let eighths = (size.abs() / longest * room as f64 * 8.0).round() as usize;
        let bar = match size < 0.0 {
            true => "░".repeat(eighths.div_ceil(8)),
            false => "█".repeat(eighths / 8) + EIGHTHS[eighths % 8],
        };
        let label = pad_str(&label, label_width, Alignment::Left, Some("…"));
        chart += format!("{label} {figure:>figure_width$} {bar}").trim_end();
        chart.push('\n');
    }
    Ok(chart)
}
