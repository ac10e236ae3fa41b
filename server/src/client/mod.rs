//! The client's side of the protocol, in blocking I/O so that a hook starts in a millisecond.
//!
//! A daemon may exit at any moment, so requests that only read are asked again of its successor.
//! No other request is ever sent twice from here.

pub mod bridge;
mod connect;
pub mod frame;
pub mod start;

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader};
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use turnback_engine::agent::Environment;
use turnback_engine::config::ToolVariables;
use turnback_engine::error::{Context, Error, ErrorCode, Result};
use turnback_engine::home::Home;
use turnback_platform::socket::Stream;
use turnback_protocol::methods::{self, Method};
use turnback_protocol::{ClientOptions, ErrorData, MAX_FRAME_BYTES, ServerDetails};

pub use self::connect::{connect, stop_daemon};

/// Few, since it may be the request itself that ends the daemon.
const RETRIES: u32 = 2;

/// How often a [`Waiter`] is asked while the daemon is silent.
const TICK: Duration = Duration::from_millis(100);

/// Follows one request until its answer has come.
pub trait Waiter {
    fn hear(&mut self, progress: Progress);
    /// Asked again and again. `false` cancels the request, whose answer says how it has ended.
    fn goes_on(&mut self) -> bool;
}

/// Gets the method's name.
type MakeWaiter = fn(&str) -> Option<Box<dyn Waiter>>;

pub struct Client {
    stream: BufReader<Stream>,
    last_id: u64,
    home: Home,
    waiter: MakeWaiter,
}

/// The `value` of a `$/progress` notification.
#[derive(Debug, Deserialize)]
pub struct Progress {
    pub title: Option<String>,
    pub message: Option<String>,
    pub percentage: Option<u32>,
}

#[derive(Deserialize)]
struct Incoming<'a> {
    id: Option<Value>,
    method: Option<String>,
    #[serde(default)]
    params: Value,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    error: Option<Failure>,
}

#[derive(Deserialize)]
struct Failure {
    message: String,
    #[serde(default)]
    data: Value,
}

impl Client {
    /// The code is `Unreachable` if the connection broke. The daemon may then have acted or not.
    pub fn request<M: Method>(&mut self, params: M::Params) -> Result<M::Result> {
        let mut retries = if methods::REPEATABLE.contains(&M::NAME) { RETRIES } else { 0 };
        loop {
            match self.call(M::NAME, json!(params)) {
                Err(error) if error.code == ErrorCode::Unreachable && retries > 0 => retries -= 1,
                result => return result,
            }
            *self = connect(&self.home)?.waiting_with(self.waiter);
        }
    }

    pub fn waiting_with(self, waiter: MakeWaiter) -> Self {
        Self { waiter, ..self }
    }

    /// Greets the daemon that is running, and starts none.
    fn open(home: &Home) -> Result<(Self, ServerDetails)> {
        let stream = socket(home).map_err(|cause| {
            let message = format!("Could not reach the daemon of {}", home.root().display());
            unreachable(home, format!("{message}: {cause}"))
        })?;
        let mut client = Self {
            stream: BufReader::new(stream),
            last_id: 0,
            home: home.clone(),
            waiter: |_| None,
        };

        // No version is named: a daemon of another one would refuse us, and could not be replaced.
        let mut environment = environment();
        let folder =
            std::env::current_dir().ok().and_then(|it| it.into_os_string().into_string().ok());
        environment.extend(folder.map(|folder| ("PWD".into(), folder)));
        let options = ClientOptions { protocol_version: None, environment };
        let params = json!({"capabilities": {}, "initializationOptions": options});
        client.set_patience(Some(connect::PATIENCE))?;
        let mut result: Value = client.call("initialize", params)?;
        client.set_patience(None)?;
        // No daemon waits for `initialized`, so a hook is spared sending it.

        let details = result.pointer_mut("/capabilities/experimental/turnback").map(Value::take);
        let details = serde_json::from_value(details.unwrap_or_default());
        Ok((client, details.could_not(|| "read the daemon's version")?))
    }

    fn call<T: DeserializeOwned>(&mut self, method: &str, mut params: Value) -> Result<T> {
        self.last_id += 1;
        let mut waiter = (self.waiter)(method);
        if waiter.is_some() {
            params["workDoneToken"] = self.last_id.into();
        }
        let mut request = json!({"jsonrpc": "2.0", "id": self.last_id, "method": method});
        request["params"] = params;
        self.send(&request)?;

        let attempt = || format!("read the daemon's answer to {method}");
        let mut is_cancelled = false;
        loop {
            if let Some(waiter) = &mut waiter {
                self.wait_for_frame(waiter.as_mut(), &mut is_cancelled)?;
            }
            let body = frame::read(&mut self.stream).map_err(|cause| self.broken(cause))?;
            let incoming: Incoming = serde_json::from_slice(&body).could_not(attempt)?;
            if let Some(name) = incoming.method {
                let progress = Progress::deserialize(&incoming.params["value"]);
                if let ("$/progress", Ok(progress), Some(waiter)) =
                    (name.as_str(), progress, &mut waiter)
                {
                    waiter.hear(progress);
                }
            } else if let Some(failure) = incoming.error {
                // One request is open at a time, so an error without an id is about it too.
                return Err(failure.into());
            } else if incoming.id == Some(self.last_id.into()) {
                let result = incoming.result.map_or("null", RawValue::get);
                // A newer daemon may answer with values that this version has never heard of.
                return serde_json::from_str(result).map_err(|cause| {
                    let message = format!("Could not {}: {cause}", attempt());
                    let hint = "Update this copy of Turnback. The request has been carried out.";
                    Error::new(ErrorCode::VersionMismatch, message, hint)
                });
            }
        }
    }

    /// Returns once there is something to read, or reading would fail.
    fn wait_for_frame(&mut self, waiter: &mut dyn Waiter, is_cancelled: &mut bool) -> Result<()> {
        use io::ErrorKind::{Interrupted, TimedOut, WouldBlock};
        self.set_patience(Some(TICK))?;
        loop {
            if !waiter.goes_on() && !std::mem::replace(is_cancelled, true) {
                let params = json!({"token": self.last_id});
                self.send(
                    &json!({"jsonrpc": "2.0", "method": methods::CANCEL_WORK, "params": params}),
                )?;
            }
            match self.stream.fill_buf().map_err(|cause| cause.kind()) {
                Err(WouldBlock | TimedOut | Interrupted) => {}
                _ => return self.set_patience(None),
            }
        }
    }

    fn send(&mut self, message: &Value) -> Result<()> {
        let body = message.to_string();
        if body.len() > MAX_FRAME_BYTES {
            let message = format!("The request is over the limit of {} MiB", MAX_FRAME_BYTES >> 20);
            return Err(Error::new(ErrorCode::OverLimit, message, "Send less at a time."));
        }
        frame::write(self.stream.get_mut(), body.as_bytes()).map_err(|cause| self.broken(cause))
    }

    fn set_patience(&self, patience: Option<Duration>) -> Result<()> {
        self.stream.get_ref().set_read_timeout(patience).map_err(|cause| self.broken(cause))
    }

    fn broken(&self, cause: io::Error) -> Error {
        let cause = match cause.kind() {
            io::ErrorKind::WouldBlock => "the time ran out".into(),
            _ => cause.to_string(),
        };
        let hint = format!(
            "`turnback timeline` shows whether anything was done. The daemon's log is {}",
            self.home.log().display()
        );
        Error::new(ErrorCode::Unreachable, format!("The daemon did not answer: {cause}"), hint)
    }
}

impl From<Failure> for Error {
    fn from(Failure { message, data }: Failure) -> Self {
        match serde_json::from_value(data) {
            Ok(ErrorData { code, hint, preview, session }) => {
                Self { code, message, hint, preview, session }
            }
            Err(_) => Self::failed(message),
        }
    }
}

/// The few variables that the daemon is told of. None is a key.
fn environment() -> BTreeMap<String, String> {
    Environment::of_this_process().0.into_iter().chain(ToolVariables::of_this_process()).collect()
}

fn socket(home: &Home) -> io::Result<Stream> {
    turnback_platform::socket::connect(&home.daemon_folder())
}

fn unreachable(home: &Home, message: String) -> Error {
    Error::new(ErrorCode::Unreachable, message, format!("See its log, {}", home.log().display()))
}
