//! The scripted agent, playing in a sandbox. A step that cannot be played fails the test.

use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Output};
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;
use turnback_agents::script::{Call, Script, Stage, Transcript};
use turnback_protocol::Launch;

use super::Sandbox;

/// Runs a hook for each line. Its own name makes it the hook's first ancestor that is no shell.
const MORTAL_AGENT: &str = r#"#!/bin/sh
while read -r payload; do printf %s "$payload" | turnback hook claude; printf '\0'; done
"#;

pub struct Agent(pub Script);

/// A process that hooks take for the agent. Other agents' process is the test, which never dies.
pub struct AgentProcess {
    sandbox: Sandbox,
    process: Mutex<(Child, BufReader<ChildStdout>)>,
}

impl Sandbox {
    /// A new session in the project, with hooks and a transcript.
    pub fn agent(&self) -> Agent {
        Agent::started(self.script(Arc::new(self.clone())))
    }

    /// A new session in another folder.
    pub fn agent_in(&self, folder: &str) -> Agent {
        let folder = turnback_platform::path::canonical(&self.path(folder)).unwrap();
        Agent::started(Script::new(Arc::new(self.clone()), &self.outside("home"), &folder))
    }

    pub fn agent_without_hooks(&self) -> Agent {
        let mut script = self.script(Arc::new(self.clone()));
        script.hooks = false;
        Agent(script)
    }

    pub fn agent_without_transcript(&self) -> Agent {
        let mut script = self.script(Arc::new(self.clone()));
        script.transcript.written = false;
        Agent::started(script)
    }

    /// The session that a launch opens.
    pub fn launch(&self, launch: &Launch) -> Agent {
        let names_session = |pair: &&[String]| matches!(&*pair[0], "--resume" | "--session-id");
        let Some([flag, session]) = launch.argv.windows(2).find(names_session) else {
            panic!("{:?} names no session", launch.argv);
        };
        let mut transcript =
            Transcript::new(&self.outside("home"), Path::new(&launch.cwd), session.clone());
        if flag == "--resume" {
            let mut records = records(&transcript.path).into_iter().rev();
            transcript.last_record = records.find_map(|it| it["uuid"].as_str().map(String::from));
        }
        Agent::started(Script { hooks: true, stage: Arc::new(self.clone()), transcript })
    }

    pub fn mortal_agent(&self) -> (Agent, Arc<AgentProcess>) {
        self.add_program("mortal-agent", MORTAL_AGENT);
        // Through a shell, which gives any fork of ours time to let go of the new file.
        let mut child = self.command("sh").args(["-c", "exec mortal-agent"]).spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        let process =
            Arc::new(AgentProcess { sandbox: self.clone(), process: (child, output).into() });
        (Agent::started(self.script(process.clone())), process)
    }

    fn script(&self, stage: Arc<dyn Stage>) -> Script {
        Script::new(stage, &self.outside("home"), Path::new(&self.folder()))
    }
}

macro_rules! steps {
    ($(fn $step:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {$(
        #[track_caller]
        pub fn $step(&mut self, $($argument: $type),*) $(-> $result)? {
            self.0.$step($($argument),*).unwrap()
        }
    )*};
}

impl Agent {
    steps! {
        fn prompt(text: &str) -> String;
        fn think(text: &str);
        fn stop(reply: &str);
        fn read(path: &str) -> String;
        fn write(path: &str, content: &str) -> String;
        fn edit(path: &str, old: &str, new: &str) -> String;
        fn shell(command: &str) -> String;
        fn begin_edit(path: &str, old: &str, new: &str) -> Call;
        fn finish_edit(call: Call, formatter: Option<&str>) -> String;
        fn begin_shell(command: &str) -> Call;
        fn finish_shell(call: Call) -> String;
    }

    /// A call of any tool, which succeeds with this output.
    pub fn call(&mut self, tool: &str, input: Value, output: &str) -> String {
        let call = self.0.begin(tool, input).unwrap();
        self.0.finish(call, output.into(), output).unwrap()
    }

    /// A whole run: the prompt, the steps, and a reply.
    pub fn run<T>(&mut self, prompt: &str, steps: impl FnOnce(&mut Self) -> T) -> T {
        self.prompt(prompt);
        let result = steps(self);
        self.stop("Done.");
        result
    }

    /// The agent's own id of the session.
    pub fn session(&self) -> &str {
        &self.0.transcript.session
    }

    pub fn transcript(&self) -> &std::path::Path {
        self.0.transcript()
    }

    fn started(mut script: Script) -> Self {
        script.start().unwrap();
        Self(script)
    }
}

/// The content blocks of an agent's transcript, in order. Plain text is a string.
pub fn messages(agent: &Agent) -> Vec<Value> {
    let records = records(agent.0.transcript()).into_iter();
    let blocks = records.flat_map(|mut record| match record["message"]["content"].take() {
        Value::Null => Vec::new(),
        Value::Array(blocks) => blocks,
        text => vec![text],
    });
    blocks.collect()
}

fn records(transcript: &Path) -> Vec<Value> {
    let text = std::fs::read_to_string(transcript).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

impl Stage for Sandbox {
    fn hook(&self, payload: &str) -> io::Result<String> {
        Ok(Sandbox::hook(self, payload))
    }

    fn shell(&self, command: &str, cwd: &Path) -> io::Result<Output> {
        Ok(self.run(self.command("sh").args(["-c", command]).current_dir(cwd), b""))
    }
}

impl AgentProcess {
    pub fn kill(&self) {
        let (child, _) = &mut *self.process.lock();
        let _ = child.kill();
        let _ = child.wait();
    }
}

impl Stage for AgentProcess {
    fn hook(&self, payload: &str) -> io::Result<String> {
        let (child, output) = &mut *self.process.lock();
        writeln!(child.stdin.as_mut().unwrap(), "{payload}")?;
        let mut printed = Vec::new();
        output.read_until(0, &mut printed)?;
        assert_eq!(printed.pop(), Some(0), "the agent's process has ended");
        Ok(String::from_utf8(printed).unwrap())
    }

    fn shell(&self, command: &str, cwd: &Path) -> io::Result<Output> {
        self.sandbox.shell(command, cwd)
    }
}

impl Drop for AgentProcess {
    fn drop(&mut self) {
        self.kill();
    }
}
