//! Scripts, on this machine or another.

mod local;

use std::time::Duration;

pub use local::run;
use tutti_model::{Problem, Variables, limits};

pub(crate) const GUARD: &str = include_str!("guard.sh");

/// What the guard says when it cannot start a script.
pub const NO_INTERPRETER: &str = "Install it, or set interpreter.";

/// What a script leaves running may keep its output open, and is not waited for any longer.
pub(crate) const LAST_OUTPUT: Duration = Duration::from_millis(200);

/// How long a cancelled script gets to be gone. The guard takes up to two seconds.
pub(crate) const ENDING: Duration = Duration::from_secs(6);

/// By itself PowerShell goes on after an error, and writes in the console's code page. It is one line with the
/// script's first, so that the lines keep their numbers.
const STRICT_POWERSHELL: &str = "$ErrorActionPreference = 'Stop'; $PSNativeCommandUseErrorActionPreference = $true; \
    $ProgressPreference = 'SilentlyContinue'; $OutputEncoding = [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false);";

/// A longer line is cut.
const LINE_BYTES: usize = 256 << 10;

pub struct Script<'a> {
    pub text: &'a str,
    /// A program and its options, which the script's file follows.
    pub interpreter: &'a [String],
    /// Its environment. Nothing is pasted into its text.
    pub variables: &'a Variables,
}

/// Hears whole lines, and whether they came on standard error. An error from it ends the script.
pub type Listener<'a> = &'a mut dyn FnMut(&str, bool) -> Result<(), Problem>;

impl Script<'_> {
    /// The command before the file, the file's name and its content.
    pub(crate) fn prepared(&self) -> Result<(Vec<String>, &'static str, String), Problem> {
        let is_unfit = |(_, value): &(&str, &str)| value.contains('\0') || value.len() > limits::VARIABLE_BYTES;
        if let Some((name, _)) = self.variables.iter().find(is_unfit) {
            let cause = format!(
                "The variable ${name} has a NUL or more than {} KiB, so no script can get it.",
                limits::VARIABLE_BYTES >> 10
            );
            return Err(Problem::error(cause).cure("Pass it in a file."));
        }
        let (mut command, text) = (self.interpreter.to_vec(), self.text.replace("\r\n", "\n"));
        let program =
            command.first().and_then(|program| program.rsplit(['/', '\\']).next()).unwrap_or_default().to_lowercase();
        let (options, name, text): (&[&str], _, _) = match program.trim_end_matches(".exe") {
            "cmd" => (&["/D", "/C"], "script.cmd", text.replace('\n', "\r\n")),
            "powershell" | "pwsh" => {
                let options = &["-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass", "-File"];
                (options, "script.ps1", format!("\u{feff}{STRICT_POWERSHELL} & {{ {text}\n}}; exit $LASTEXITCODE"))
            }
            // Otherwise its output comes only at the end.
            python if python.starts_with("python") => (&["-u"], "script.py", text),
            _ => (&[], "script", text),
        };
        if command.len() == 1 {
            command.extend(options.iter().map(|option| (*option).to_owned()));
        }
        Ok((command, name, text))
    }
}

/// Gathers the bytes of standard output and standard error into lines.
#[derive(Default)]
pub(crate) struct Lines([Vec<u8>; 2]);

impl Lines {
    pub fn push(&mut self, bytes: &[u8], is_error: bool, listener: Listener) -> Result<(), Problem> {
        let waiting = &mut self.0[usize::from(is_error)];
        let end = bytes.iter().rposition(|byte| *byte == b'\n').map(|last| waiting.len() + last + 1);
        waiting.extend_from_slice(bytes);
        let cut = || {
            std::str::from_utf8(waiting)
                .err()
                .filter(|cut| cut.error_len().is_none())
                .map_or(waiting.len(), |cut| cut.valid_up_to())
        };
        let Some(end) = end.or_else(|| (waiting.len() > LINE_BYTES).then(cut)) else { return Ok(()) };
        let heard = listener(&String::from_utf8_lossy(&waiting[..end]), is_error);
        waiting.drain(..end);
        heard
    }

    pub fn finish(self, listener: Listener) -> Result<(), Problem> {
        let mut rests = self.0.iter().zip([false, true]).filter(|(rest, _)| !rest.is_empty());
        rests.try_for_each(|(rest, is_error)| listener(&String::from_utf8_lossy(rest), is_error))
    }
}

/// On Windows, a program that the editor starts would otherwise flash a console.
pub fn without_window(program: &str) -> std::process::Command {
    #[cfg_attr(not(windows), expect(unused_mut))]
    let mut command = std::process::Command::new(program);
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(&mut command, 0x0800_0000);
    command
}
