//! `turnback mcp`: lists the tools, and forwards each call to the daemon.

use std::collections::BTreeMap;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    JsonObject, ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
    ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Value, json};
use turnback_engine::error::{Context, Result};
use turnback_engine::home::Home;
use turnback_engine::process;
use turnback_engine::version::version;
use turnback_protocol::{ToolParams, methods};

use super::{Exit, Invocation};
use crate::client;

const PATH: &str = "Absolute, or from the project's root";

#[derive(clap::Args)]
pub struct Arguments {
    /// Serve the project in which the calling agent works, and not the one in this folder
    #[arg(long)]
    follow_agent: bool,
}

pub fn run(Arguments { follow_agent }: Arguments, invocation: &Invocation) -> Result<Exit> {
    let server = Server { folder: if follow_agent { None } else { Some(invocation.folder()?) } };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.could_not(|| "start the MCP server")?;
    runtime.block_on(async {
        // A client that leaves without a greeting has asked for nothing.
        if let Ok(service) = server.serve((tokio::io::stdin(), tokio::io::stdout())).await {
            let _ = service.waiting().await;
        }
    });
    // Otherwise it would wait for a read of standard input.
    runtime.shutdown_background();
    Ok(Exit::Done)
}

struct Server {
    folder: Option<String>,
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("turnback", version()))
    }

    async fn list_tools(
        &self,
        _page: Option<PaginatedRequestParams>,
        _context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        _context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let params = ToolParams {
            folder: self.folder.clone(),
            ancestors: process::ancestors(),
            name: call.name.into(),
            arguments: as_text(call.arguments.unwrap_or_default()),
        };
        // A connection for each call, since one that stayed would keep the daemon from ever leaving.
        let ask = || client::connect(&Home::from_environment()?)?.request::<methods::Tool>(params);
        let answer = tokio::task::spawn_blocking(ask).await;
        let result = match answer.map_err(|it| ErrorData::internal_error(it.to_string(), None))? {
            Ok(result) => CallToolResult::success(vec![ContentBlock::text(result.text)]),
            Err(error) => {
                CallToolResult::error(vec![ContentBlock::text(format!("{error}. {}", error.hint))])
            }
        };
        Ok(result.into())
    }
}

fn as_text(arguments: JsonObject) -> BTreeMap<String, String> {
    let texts = arguments.into_iter().filter_map(|(name, value)| match value {
        Value::Null => None,
        Value::String(text) => Some((name, text)),
        other => Some((name, other.to_string())),
    });
    texts.collect()
}

fn tools() -> Vec<Tool> {
    let reads = || ToolAnnotations::new().read_only(true).open_world(false);
    let writes = || ToolAnnotations::new().read_only(false).open_world(false);
    vec![
        tool(
            "search",
            "Search what agents have done in this project: prompts, replies, commands, output and paths. \
             Gives the newest events with their checkpoints. With no argument, it lists the newest of all.",
            &[],
            &[("text", "Words that an event must have"), ("path", "Only events about this file or folder")],
        )
        .annotate(reads()),
        tool("blame", "Tell which call, for which prompt, or who else wrote each line of a file.", &[("path", PATH)], &[])
            .annotate(reads()),
        tool(
            "show",
            "Read a file as it was just after a checkpoint.",
            &[("checkpoint", "A checkpoint's id, or run:N for the end of your run N"), ("path", PATH)],
            &[("offset", "Where to go on in a long file")],
        )
        .annotate(reads()),
        tool(
            "checkpoint",
            "Mark the present state of the files, so that you or the user can come back to it.",
            &[],
            &[("message", "What to call it")],
        )
        .annotate(writes().destructive(false)),
        tool(
            "revert",
            "Undo your own changes to files, those of shell commands too. The work of the user and of \
             other sessions stays, and so does whatever conflicts with it. Call it by itself.",
            &[(
                "checkpoint",
                "The checkpoint of one of your calls; run:N; last, for your newest earlier run that \
                 changed files; or one that was made by hand, for all that you have done since",
            )],
            &[],
        )
        .annotate(writes().destructive(true)),
    ]
}

/// Each argument is text, and comes with its description.
fn tool(
    name: &'static str,
    description: &'static str,
    required: &[(&str, &str)],
    optional: &[(&str, &str)],
) -> Tool {
    let property = |&(name, about): &(&str, &str)| {
        (name.into(), json!({"type": "string", "description": about}))
    };
    let properties: JsonObject = required.iter().chain(optional).map(property).collect();
    let required = Vec::from_iter(required.iter().map(|(name, _)| name));
    let schema = json!({"type": "object", "properties": properties, "required": required});
    Tool::new(name, description, rmcp::model::object(schema))
}
