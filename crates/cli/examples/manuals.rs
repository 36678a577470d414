//! Writes every program's man page and shell completions below the folder given.

use std::fs::create_dir_all;
use std::path::PathBuf;

use clap_complete::Shell;
use tabreduce::anyhow::Context;

fn main() -> tabreduce::Result<()> {
    let share = PathBuf::from(std::env::args_os().nth(1).context("usage: manuals FOLDER")?);
    let program = tabreduce_cli::program();
    let folder = |name| create_dir_all(share.join(name)).map(|()| share.join(name));
    for command in program.stage_commands().chain([program.command(), jobs::index_query::command()])
    {
        let mut command = command.no_binary_name(false).disable_help_subcommand(true);
        let name = command.get_name().to_owned();
        clap_mangen::generate_to(command.clone(), folder("man/man1")?)?;
        for (shell, place) in [
            (Shell::Bash, "bash-completion/completions"),
            (Shell::Zsh, "zsh/site-functions"),
            (Shell::Fish, "fish/vendor_completions.d"),
        ] {
            clap_complete::generate_to(shell, &mut command, &name, folder(place)?)?;
        }
    }
    Ok(())
}
