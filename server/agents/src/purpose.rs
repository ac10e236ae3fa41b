//! What a call is for, apart from what it does to files, and how to read its input for that.
//!
//! The agents name these tools differently, and their members much alike.

use serde_json::Value;
pub use turnback_engine::agent::{Purpose, Purposes};

use super::json::{items, text};

/// Absent where the agent proposes a file that it has written.
pub fn plan(input: &Value) -> Option<&str> {
    text(input, "plan")
}

/// The text of a file that is written whole.
pub fn written(input: &Value) -> Option<&str> {
    text(input, "content")
}

/// Gemini CLI answers a refused plan as a call that went well.
pub fn refuses_plan(output: &str) -> bool {
    output.starts_with("Plan rejected") || output.starts_with("User cancelled the plan")
}

/// A subagent's task in a few words.
pub fn task(input: &Value) -> Option<&str> {
    ["description", "task_name", "prompt", "message"].iter().find_map(|key| text(input, key))
}

pub fn mcp_server(input: &Value) -> Option<&str> {
    text(input, "server").or_else(|| text(input, "serverName"))
}

/// Those of the addresses that it fetches, each once.
pub fn hosts(input: &Value) -> Vec<String> {
    let mut hosts = Vec::new();
    let addresses = text(input, "url").or_else(|| text(input, "prompt")).unwrap_or_default();
    for host in addresses.split_whitespace().filter_map(host) {
        if !hosts.contains(&host) {
            hosts.push(host);
        }
    }
    hosts
}

/// With its port. The rest of an address may hold a secret.
pub fn host(address: &str) -> Option<String> {
    let authority = address.split_once("://")?.1.split(['/', '\\', '?', '#']).next()?;
    let host = authority.rsplit('@').next()?;
    let host = host.trim_end_matches(|it: char| !it.is_alphanumeric() && !"]}".contains(it));
    (!host.is_empty()).then(|| host.to_lowercase())
}

/// The list of tasks, as a run's calls have left it.
#[derive(Default)]
pub struct Tasks(Vec<Task>);

struct Task {
    id: Option<String>,
    title: String,
    status: String,
}

impl Tasks {
    /// A call gives the whole list, adds one task, or changes one.
    pub fn apply(&mut self, input: &Value, output: &str) {
        let task = |task: &Value| {
            let keys = ["content", "step", "subject", "title", "description"];
            let title = keys.iter().find_map(|key| text(task, key))?.into();
            Some(Task { id: None, title, status: text(task, "status").unwrap_or("pending").into() })
        };
        if let Some(all) = [&input["todos"], &input["plan"]].into_iter().find(|it| it.is_array()) {
            self.0 = items(all).iter().filter_map(task).collect();
        } else if let Some(id) = text(input, "taskId") {
            let changed = self.0.iter_mut().find(|task| task.id.as_deref() == Some(id));
            if let Some((task, status)) = changed.zip(text(input, "status")) {
                task.status = status.into();
            }
        } else {
            let id = output.strip_prefix("Task #").and_then(|it| it.split(' ').next());
            self.0.extend(task(input).map(|task| Task { id: id.map(Into::into), ..task }));
        }
    }

    pub fn lines(&self) -> String {
        let line = |task: &Task| match &*task.status {
            "completed" => format!("[x] {}\n", task.title),
            "pending" => format!("[ ] {}\n", task.title),
            status => format!("[ ] {} ({})\n", task.title, status.replace('_', " ")),
        };
        self.0.iter().map(line).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_host_of_an_address_is_kept() {
        let prompt =
            "See (https://me:pw@A.test:8443/x?key=1), http://[::1]. https://a.test:8443 a.b";
        assert_eq!(hosts(&json!({"prompt": prompt})), ["a.test:8443", "[::1]"]);
        assert_eq!(hosts(&json!({"url": "http://a.test\\@b.test", "prompt": prompt})), ["a.test"]);
    }

    #[test]
    fn tasks_are_replaced_added_and_changed() {
        let mut tasks = Tasks::default();
        tasks.apply(&json!({"todos": [{"content": "Gone"}]}), "");
        tasks.apply(&json!({"plan": [{"step": "Read", "status": "in_progress"}]}), "");
        tasks.apply(&json!({"subject": "Write"}), "Task #7 created successfully: Write");
        tasks.apply(&json!({"taskId": "7", "status": "completed"}), "");
        assert_eq!(tasks.lines(), "[ ] Read (in progress)\n[x] Write\n");
    }
}
