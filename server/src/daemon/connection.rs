//! One client's connection. Notifications are handled in order, and requests beside each other.

use std::future::poll_fn;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use serde::Serialize;
use serde_json::{Value, json};
use tokio::io::{AsyncWriteExt, BufReader, WriteHalf};
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;
use tower_lsp_server::LspService;
use tower_lsp_server::jsonrpc::{Id, Request, Response};
use tower_service::Service as _;
use turnback_engine::error::{Error, ErrorCode, Result};
use turnback_engine::project::ClientId;
use turnback_platform::socket::Connection;
use turnback_protocol::MAX_FRAME_BYTES;
use turnback_protocol::methods::CANCEL_WORK;

use super::Daemon;
use super::frames::{Frames, malformed};
use super::service::{self, Caller, Service, to_json_rpc};

/// Sends messages to the client, from any thread.
#[derive(Clone)]
pub struct Outbox(mpsc::UnboundedSender<Option<Vec<u8>>>);

impl Outbox {
    pub fn notify(&self, method: &str, params: impl Serialize) {
        self.send(json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string().into());
    }

    fn respond(&self, response: &Response) {
        match serde_json::to_vec(response) {
            Ok(body) if body.len() <= MAX_FRAME_BYTES => self.send(body),
            _ => {
                let message =
                    format!("The answer is over the limit of {} MiB", MAX_FRAME_BYTES >> 20);
                let error = Error::new(ErrorCode::OverLimit, message, "Ask for less at a time.");
                self.respond(&Response::from_error(response.id().clone(), to_json_rpc(error)));
            }
        }
    }

    fn send(&self, body: Vec<u8>) {
        let _ = self.0.send(Some(body));
    }
}

/// All that a connection needs before its client is there. Registering the methods takes long enough
/// for a hook to feel it.
pub struct Seat {
    service: LspService<Service>,
    caller: Arc<Caller>,
    outgoing: mpsc::UnboundedReceiver<Option<Vec<u8>>>,
}

impl Seat {
    pub(super) fn new(daemon: &Arc<Daemon>, client: ClientId) -> Self {
        let (sender, outgoing) = mpsc::unbounded_channel();
        let (service, caller) = service::new(Arc::clone(daemon), client, Outbox(sender));
        Self { service, caller, outgoing }
    }
}

pub async fn serve(seat: Seat, stream: Connection, mut closing: watch::Receiver<bool>) {
    let Seat { mut service, caller, outgoing } = seat;
    let Caller { daemon, outbox, .. } = &*caller;
    let (input, output) = tokio::io::split(stream);
    let writer = tokio::spawn(write(output, outgoing));
    let mut frames = Frames::new(BufReader::new(input));
    let mut requests = JoinSet::new();
    loop {
        let frame = tokio::select! {
            frame = frames.next() => frame,
            _ = closing.wait_for(|closing| *closing) => break,
        };
        let Ok(frame) = frame else {
            caller.disconnected.store(true, Ordering::SeqCst);
            break;
        };
        let request = match frame.and_then(|body| parse(&body)) {
            Ok(request) => request,
            Err(error) => {
                daemon.engine.problems.report(&error);
                outbox.respond(&Response::from_error(Id::Null, to_json_rpc(error)));
                continue;
            }
        };
        let param = |name| request.params().and_then(|params| params.get(name));
        if request.method() == CANCEL_WORK {
            caller.cancelled_work.lock().extend(param("token").cloned());
            continue;
        }
        // A client may use a token again.
        caller.cancelled_work.lock().retain(|token| Some(token) != param("workDoneToken"));
        if request.method() == "exit"
            || poll_fn(|context| service.poll_ready(context)).await.is_err()
        {
            break;
        }
        let in_order = request.id().is_none() || request.method() == "initialize";
        let (handling, outbox) = (service.call(request), outbox.clone());
        let answering = async move {
            handling.await.ok().flatten().iter().for_each(|response| outbox.respond(response))
        };
        if in_order {
            answering.await;
        } else {
            requests.spawn(answering);
        }
        while requests.try_join_next().is_some() {}
    }
    while requests.join_next().await.is_some() {}
    daemon.engine.editors.leave(caller.id);
    let _ = outbox.0.send(None);
    let _ = writer.await;
}

fn parse(body: &[u8]) -> Result<Request> {
    let mut message: Value = serde_json::from_slice(body).map_err(malformed)?;
    // Our handlers report missing parameters themselves, by name.
    if message["method"].as_str().is_some_and(|method| method.starts_with("turnback/"))
        && message["params"].is_null()
    {
        message["params"] = json!({});
    }
    if message["method"].is_null() {
        return Err(malformed("it names no method"));
    }
    serde_json::from_value(message).map_err(malformed)
}

async fn write(
    mut output: WriteHalf<Connection>,
    mut outgoing: mpsc::UnboundedReceiver<Option<Vec<u8>>>,
) {
    while let Some(Some(body)) = outgoing.recv().await {
        let frame = [format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), &body].concat();
        if output.write_all(&frame).await.is_err() {
            return;
        }
    }
}
