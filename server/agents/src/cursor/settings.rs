//! Turnback's entries in Cursor's `hooks.json`.

use turnback_engine::agent::{
    CommandFormat, Environment, Extras, HookCheck, Installer, McpFile, Setup,
};
use turnback_engine::error::Result;

use super::{Cursor, PROGRAM};
use crate::hook_file::HookFile;
use crate::verdict;

const HOOKS: HookFile = HookFile {
    name: "hooks.json",
    events: &[
        "sessionStart",
        "beforeSubmitPrompt",
        "preToolUse",
        "postToolUse",
        "postToolUseFailure",
        "afterAgentResponse",
        "stop",
        "sessionEnd",
    ],
    comments: true,
    has_groups: false,
    // A hook that fails lets the call through. One that succeeds without a verdict may not.
    may_fail: true,
    ..HookFile::USUAL
};

impl Setup for Cursor {
    fn installer(&self, environment: &Environment) -> Result<Box<dyn Installer>> {
        Ok(Box::new(HOOKS.of(&PROGRAM, environment)?))
    }

    fn extras(&self, environment: &Environment) -> Result<Extras> {
        let home = PROGRAM.home(environment)?;
        let mcp = McpFile::of_editor(home.join("mcp.json"));
        Ok(Extras::new(home.join("skills/turnback/SKILL.md"), CommandFormat::Skill, mcp))
    }

    fn check(&self, environment: &Environment, hook: &[String]) -> Result<HookCheck> {
        HOOKS.of(&PROGRAM, environment)?.check(hook, |_| Ok(verdict::installed()))
    }
}
