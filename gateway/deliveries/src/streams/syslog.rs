//! RFC 5424 messages, framed by their length as in RFC 5425, over TCP or TLS.

use std::{io::ErrorKind, sync::LazyLock};

use chrono::SecondsFormat;
use gateway_store::Envelope;
use tokio::{
    io::{self, AsyncRead, AsyncWrite, AsyncWriteExt},
    time::timeout,
};

use super::{Destination, SOURCE};
use crate::{
    event::{Severity, severity, within},
    failure::Failure,
    network::TIMEOUT,
};

const LOCAL0: u8 = 16;
const TCP_PORT: u16 = 514;
const TLS_PORT: u16 = 6514;
/// With the header, under the 8 kB at which rsyslog cuts a message by default.
const MAX_EVENT_BYTES: usize = 7600;

static HOST: LazyLock<String> = LazyLock::new(|| {
    let name = hostname::get().unwrap_or_default();
    header_field(&name.to_string_lossy(), 255)
});

pub(super) async fn send(to: &Destination<'_>, events: &[Envelope]) -> Result<(), Failure> {
    let url = to.url()?;
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let frames: String = events.iter().map(frame).collect();
    let sending = async {
        if url.scheme() == "tls" {
            let port = url.port().unwrap_or(TLS_PORT);
            write_and_close(to.network.connect_tls(host, port).await?, &frames).await
        } else {
            let port = url.port().unwrap_or(TCP_PORT);
            write_and_close(to.network.connect(host, port).await?, &frames).await
        }
    };
    let sent = timeout(TIMEOUT, sending).await;
    sent.map_err(|_| Failure::new("did not read the messages and close the connection in time"))?
}

/// Syslog has no acknowledgements. A clean close by the server, after ours, is taken as one: a
/// server that left data unread would reset the connection.
async fn write_and_close(
    mut stream: impl AsyncRead + AsyncWrite + Unpin,
    frames: &str,
) -> Result<(), Failure> {
    stream.write_all(frames.as_bytes()).await?;
    stream.shutdown().await?;
    match io::copy(&mut stream, &mut io::sink()).await {
        // Many servers close without sending TLS's `close_notify`.
        Err(error) if error.kind() != ErrorKind::UnexpectedEof => Err(error.into()),
        _ => Ok(()),
    }
}

fn frame(event: &Envelope) -> String {
    let level = match severity(event) {
        Severity::Warning => 4,
        Severity::Notice => 5,
        Severity::Info => 6,
    };
    let message = format!(
        "<{}>1 {} {} {SOURCE} - {} - {}",
        LOCAL0 * 8 + level,
        event.timestamp.to_rfc3339_opts(SecondsFormat::Micros, true),
        *HOST,
        header_field(&event.kind, 32),
        within(event, MAX_EVENT_BYTES),
    );
    format!("{} {message}", message.len())
}

fn header_field(text: &str, max_chars: usize) -> String {
    let field: String = text
        .chars()
        .filter(char::is_ascii_graphic)
        .take(max_chars)
        .collect();
    if field.is_empty() {
        "-".to_owned()
    } else {
        field
    }
}
