//! `--mergetool`: has `git mergetool` settle each conflict, in a scratch repository that holds only that.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use turnback_engine::error::{Context, Error, Result};
use turnback_engine::workspace::unspell;
use turnback_protocol::{
    BeginMergeParams, EndMergeParams, GoBack, MergeFiles, Preview, Verdict, methods,
};

use super::{output, text};
use crate::client::Client;

/// Adds the results to the request, and returns the preview with them.
pub fn settle(client: &mut Client, request: &mut GoBack, preview: Preview) -> Result<Preview> {
    let conflicting = preview
        .files
        .iter()
        .filter(|it| it.verdict == Verdict::Conflict && !it.conflicts.is_empty());
    for file in conflicting {
        let params = BeginMergeParams { request: request.clone(), path: file.change.path.clone() };
        let files = client.request::<methods::BeginMerge>(params)?;
        let (ran, settled) = (run_tool(&files, &unspell(&preview.lane)), request.merged.len());
        *request = client
            .request::<methods::EndMerge>(EndMergeParams { request: request.clone(), files })?;
        ran?;
        if request.merged.len() == settled {
            let path = text::line(&file.change.path);
            output::aside(&format!(
                "The merge of {path} was not completed, so it still conflicts.\n"
            ));
        }
    }
    client.request::<methods::Preview>(request.clone())
}

/// The result's file is left as it is unless git says that the merge has succeeded.
fn run_tool(files: &MergeFiles, project: &Path) -> Result<()> {
    let result = Path::new(&files.result);
    let (scratch, name) =
        (result.with_file_name("repository"), result.file_name().unwrap_or_default());
    let attempt = || format!("prepare the merge of {}", files.path);
    fs::create_dir(&scratch)
        .and_then(|()| fs::copy(result, scratch.join(name)))
        .could_not(attempt)?;
    output_of(git(&scratch).args(["init", "--quiet", "--template="]), b"")?;
    let mut stages = Vec::new();
    for (stage, file) in (1..).zip([&files.base, &files.current, &files.other]) {
        let id =
            output_of(git(&scratch).args(["hash-object", "-w", "--no-filters", "--", file]), b"")?;
        stages.extend(
            [format!("100644 {} {stage}\t", id.trim()).as_bytes(), name.as_encoded_bytes(), b"\0"]
                .concat(),
        );
    }
    output_of(git(&scratch).args(["update-index", "-z", "--index-info"]), &stages)?;

    let mut tool = git(&scratch);
    // It fails if there is no such setting.
    let settings =
        output_of(git(project).args(["config", "-z", "--get-regexp", r"^merge(tool)?\."]), b"");
    for setting in settings.unwrap_or_default().split_terminator('\0') {
        tool.arg("-c").arg(setting.replacen('\n', "=", 1));
    }
    // Standard output is for the command's own result.
    let tool = tool.args(["-c", "core.autocrlf=false", "mergetool"]).stdout(std::io::stderr());
    let tool = if output::is_terminal() { tool.stdout(Stdio::inherit()) } else { tool };
    if tool.status().could_not(|| "run git mergetool")?.success() {
        fs::copy(scratch.join(name), result)
            .could_not(|| format!("read the merge of {}", files.path))?;
    }
    Ok(())
}

fn git(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.current_dir(folder)
        .env_remove("GIT_DIR")
        .env_remove("GIT_WORK_TREE")
        .env_remove("GIT_INDEX_FILE");
    git
}

fn output_of(git: &mut Command, input: &[u8]) -> Result<String> {
    let piped = git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().could_not(|| "run git")?;
    let _ = child.stdin.take().map(|mut stdin| stdin.write_all(input));
    let output = child.wait_with_output().could_not(|| "run git")?;
    if !output.status.success() {
        return Err(Error::failed(format!(
            "Git failed: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        )));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into())
}
