pub const COMMAND: &str = "hadoop-task";
pub fn run(_: &crate::Program, _: &[std::ffi::OsString]) -> anyhow::Result<()> {
    anyhow::bail!("--hadoop is not built yet")
}
