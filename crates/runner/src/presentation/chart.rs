//! Draws lines that end in a number as bars.

use anyhow::{Result, ensure};
use bstr::ByteSlice;
use console::{Alignment, Term, measure_text_width, pad_str};
use engine::destination::Destination;
use records::decimal::{Decimal, Point};

use super::printable;

const LABEL_GAP: &str = "  ";
const NARROWEST_LABEL: usize = 4;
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

struct Bar {
    labels: Vec<String>,
    figure: String,
    size: f64,
}

impl Bar {
    fn parse(line: &[u8]) -> Result<Self> {
        let mut labels: Vec<_> = line.split_str("\t").map(printable).collect();
        let figure = labels.pop().unwrap_or_default();
        let number = Decimal::parse_cell(figure.as_bytes(), Point::Dot)?;
        Ok(Self { labels, figure, size: number.map_or(0.0, |number| number.divided_by(1)) })
    }
}

fn draw(lines: &[u8], columns: usize) -> Result<String> {
    let bars = lines.lines().map(Bar::parse).collect::<Result<Vec<_>>>()?;
    let label_widths = label_widths(&bars, columns);
    let gaps = LABEL_GAP.len() * label_widths.len().saturating_sub(1);
    let figure_width = bars.iter().map(|bar| bar.figure.len()).max().unwrap_or(0);
    let taken = label_widths.iter().sum::<usize>() + gaps + figure_width + 2;
    let room = columns.saturating_sub(taken).max(10);
    let longest = bars.iter().map(|bar| bar.size.abs()).fold(0.0, f64::max);
    let mut chart = String::new();
    for Bar { mut labels, figure, size } in bars {
        let eighths = (size.abs() / longest * room as f64 * 8.0).round() as usize;
        let bar = match size < 0.0 {
            true => "░".repeat(eighths.div_ceil(8)),
            false => "█".repeat(eighths / 8) + EIGHTHS[eighths % 8],
        };
        labels.resize(label_widths.len(), String::new());
        let fit =
            |(label, &width)| pad_str(String::as_str(label), width, Alignment::Left, Some("…"));
        let labels = labels.iter().zip(&label_widths).map(fit).collect::<Vec<_>>().join(LABEL_GAP);
        chart += format!("{labels} {figure:>figure_width$} {bar}").trim_end();
        chart.push('\n');
    }
    Ok(chart)
}

/// The width of each column of labels. One column may take a third of the screen, and several take
/// half of it between them, with the widest being cut first.
fn label_widths(bars: &[Bar], columns: usize) -> Vec<usize> {
    let mut widths = vec![];
    for Bar { labels, .. } in bars {
        widths.resize(widths.len().max(labels.len()), 0);
        for (width, label) in widths.iter_mut().zip(labels) {
            *width = measure_text_width(label).max(*width);
        }
    }
    let fits =
        |&limit: &usize| widths.iter().map(|&it| limit.min(it)).sum::<usize>() <= columns / 2;
    let limit = (NARROWEST_LABEL..=columns / 3).rev().find(fits).unwrap_or(NARROWEST_LABEL);
    widths.into_iter().map(|width| width.min(limit)).collect()
}
