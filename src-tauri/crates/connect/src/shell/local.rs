//! A script on this machine.

use std::io::{self, Read};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use tutti_model::{Cancel, Problem};

use super::{ENDING, LAST_OUTPUT, Lines, Listener, Script};

/// Pieces of output that wait for their listener. With the pipes they hold what an ended script has yet to say.
const BACKLOG: usize = 8;

enum Message {
    Output(Vec<u8>, bool),
    Exit(io::Result<ExitStatus>),
}

/// Goes on to the pipe's end, so that what the script leaves running is not stopped by a broken pipe.
fn forward(mut pipe: impl Read, is_error: bool, sender: &SyncSender<Message>) {
    let mut buffer = vec![0; 64 << 10];
    loop {
        match pipe.read(&mut buffer) {
            Ok(length @ 1..) => drop(sender.send(Message::Output(buffer[..length].to_vec(), is_error))),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            _ => return,
        }
    }
}

#[cfg(unix)]
fn command(words: &[String]) -> Command {
    use std::os::unix::process::CommandExt;
    let mut command = Command::new("/bin/sh");
    command.arg("-c").arg(format!("report() {{ :; }}; tidy() {{ :; }}\n{}", super::GUARD)).arg("tutti").args(words);
    command.process_group(0).stdin(Stdio::piped());
    command
}

#[cfg(windows)]
fn command(words: &[String]) -> Command {
    use std::os::windows::process::CommandExt;
    const OWN_GROUP_AND_NO_WINDOW: u32 = 0x0800_0200;
    // The bash on the path is usually WSL's, which sees neither the variables nor the file.
    let homes = [("ProgramFiles", r"Git\bin\bash.exe"), ("LOCALAPPDATA", r"Programs\Git\bin\bash.exe")];
    let mut of_git = homes.iter().filter_map(|(home, bash)| Some(Path::new(&std::env::var_os(home)?).join(bash)));
    let mut command =
        Command::new(of_git.find(|bash| words[0] == "bash" && bash.exists()).unwrap_or(words[0].clone().into()));
    command.args(&words[1..]).creation_flags(OWN_GROUP_AND_NO_WINDOW).stdin(Stdio::null());
    command
}

/// Runs a script in the folder `root`, with its file in `work_folder`. Gives its exit code.
pub fn run(
    script: &Script,
    root: &Path,
    work_folder: &Path,
    cancel: &Cancel,
    listener: Listener,
) -> Result<i32, Problem> {
    cancel.check()?;
    let (words, name, text) = script.prepared()?;
    let file = tempfile::Builder::new().suffix(&format!("-{name}")).tempfile_in(work_folder);
    let file = file.map_err(|error| Problem::io("write to", work_folder, &error))?.into_temp_path();
    std::fs::write(&file, text).map_err(|error| Problem::io("write", &file, &error))?;
    let failed = |error: io::Error| {
        let problem = Problem::error(format!("The script cannot be run with {}: {error}.", words[0]));
        match cfg!(windows) && words[0] == "bash" {
            true => problem.cure("Install Git for Windows, which has bash, or set interpreter to powershell."),
            false => problem.cure("Install that program, or set interpreter."),
        }
        .outside()
    };
    let mut command = command(&words);
    command.arg(&file).current_dir(root).envs(script.variables.iter()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(failed)?;
    let (mut lifeline, id, (sender, messages)) = (child.stdin.take(), child.id(), mpsc::sync_channel(BACKLOG));
    let (out, err, senders) = (child.stdout.take(), child.stderr.take(), (sender.clone(), sender.clone()));
    let thread = || std::thread::Builder::new().stack_size(128 << 10);
    thread().spawn(move || out.map(|pipe| forward(pipe, false, &senders.0))).map_err(failed)?;
    thread().spawn(move || err.map(|pipe| forward(pipe, true, &senders.1))).map_err(failed)?;
    thread().spawn(move || drop(sender.send(Message::Exit(child.wait())))).map_err(failed)?;

    let (mut lines, mut outcome, mut status, mut deadline) = (Lines::default(), Ok(()), None, None);
    let mut late_pieces = 0;
    loop {
        let is_due = deadline.is_some_and(|deadline| Instant::now() > deadline);
        let was_going = outcome.is_ok();
        match messages.recv_timeout(Duration::from_millis(20)) {
            Ok(Message::Output(bytes, is_error)) => {
                let heard = lines.push(&bytes, is_error, listener);
                (outcome, late_pieces) = (outcome.and(heard), late_pieces + usize::from(is_due));
            }
            Ok(Message::Exit(exit)) => {
                (status, deadline) = (Some(exit), deadline.or(Some(Instant::now() + LAST_OUTPUT)))
            }
            Err(RecvTimeoutError::Timeout) if !is_due => {}
            Err(_) => break,
        }
        if late_pieces > 2 * BACKLOG {
            break;
        }
        if status.is_none() {
            outcome = outcome.and(cancel.check());
            if was_going && outcome.is_err() {
                deadline = Some(Instant::now() + ENDING);
                // Windows has no guard to hear the lifeline close.
                if lifeline.take().is_none() {
                    let _ = super::without_window("taskkill").args(["/T", "/F", "/PID", &id.to_string()]).output();
                }
            }
        }
    }
    outcome.and(lines.finish(listener))?;
    Ok(status.transpose().map_err(failed)?.and_then(|status| status.code()).unwrap_or(-1))
}
