//! Serves a script on a free loopback port.

use std::fs::File;
use std::io::{self, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Response, StatusCode};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};

use super::{ModelScript, ModelTurn, WIRES, Wire};
use crate::lab::harness::session::Request;

/// Where a driver that lives inside its host asks what to type next.
const NEXT_PROMPT: &str = "/next-prompt";
const JSON: &str = "application/json";

pub struct ScriptedModel {
    pub url: String,
    script: Mutex<ModelScript>,
    /// Takes every request's body, one to a line.
    log: File,
    replies: AtomicUsize,
}

impl ScriptedModel {
    /// Serves until the process ends.
    pub fn start(script: ModelScript, log: File) -> io::Result<Arc<Self>> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let url = format!("http://{}", listener.local_addr()?);
        let model = Arc::new(Self { url, script: Mutex::new(script), log, replies: AtomicUsize::new(0) });
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        let serving = Arc::clone(&model).serve(listener);
        std::thread::spawn(move || runtime.block_on(serving));
        Ok(model)
    }

    pub fn script(&self) -> MutexGuard<'_, ModelScript> {
        self.script.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn next_prompt_url(&self) -> String {
        format!("{}{NEXT_PROMPT}", self.url)
    }

    async fn serve(self: Arc<Self>, listener: TcpListener) -> io::Result<()> {
        let listener = tokio::net::TcpListener::from_std(listener)?;
        loop {
            let (stream, _) = listener.accept().await?;
            let model = Arc::clone(&self);
            let service = service_fn(move |request| Arc::clone(&model).respond(request));
            tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
        }
    }

    async fn respond(self: Arc<Self>, request: hyper::Request<Incoming>) -> hyper::Result<Response<String>> {
        let (head, body) = request.into_parts();
        let body = body.collect().await?.to_bytes();
        // The server is also the host's proxy, so that what is meant for another address ends here.
        let path = if head.uri.authority().is_none() { head.uri.path() } else { "" };
        let wire = WIRES.iter().find(|wire| path.ends_with(wire.endpoint));
        let (status, kind, text) = match (wire, serde_json::from_slice(&body)) {
            (Some(wire), Ok(fields)) => {
                // A log that cannot be written is no reason to fail the run.
                let _ = (&self.log).write_all(&[&body[..], b"\n"].concat());
                self.complete(wire, (wire.read)(path, fields))
            }
            _ if path == NEXT_PROMPT => (StatusCode::OK, JSON, json!(self.script().next_prompt()).to_string()),
            _ => (StatusCode::NOT_FOUND, JSON, json!({"error": {"message": "not in the script"}}).to_string()),
        };
        let mut response = Response::new(text);
        *response.status_mut() = status;
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(kind));
        Ok(response)
    }

    fn complete(&self, wire: &Wire, request: Request) -> (StatusCode, &'static str, String) {
        let is_streamed = request.options.get("stream") == Some(&Value::Bool(true));
        let (model, offered) = (request.model.clone(), request.tools.clone());
        let calls = self.script().answer(request);
        let reply = ModelTurn {
            id: self.replies.fetch_add(1, Ordering::Relaxed),
            model: &model,
            offered: &offered,
            calls: &calls,
        };
        if is_streamed {
            (StatusCode::OK, "text/event-stream", (wire.streamed)(&reply))
        } else {
            (StatusCode::OK, JSON, (wire.whole)(&reply).to_string())
        }
    }
}
