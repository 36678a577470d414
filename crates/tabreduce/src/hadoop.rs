use crate::Plan;
use anyhow::Result;
use engine::{Settings, Shape};
use std::path::PathBuf;
pub fn run(_: &Plan, _: &str) -> Result<()> {
    anyhow::bail!("--hadoop is not built yet")
}
pub fn find_head(
    _: &[PathBuf],
    _: &Settings,
    _: &mut dyn FnMut(&str, &[u8]) -> Result<bool>,
) -> Result<()> {
    anyhow::bail!("--hadoop is not built yet")
}
pub fn head_for_splits(_: Shape, _: &str, _: &[u8]) -> Result<Option<Vec<u8>>> {
    Ok(None)
}
