//! A network between the gateway and its database that fails in the ways that a stop cannot.

use std::{mem, sync::Arc};

use gateway_e2e::Database;
use parking_lot::Mutex;
use tokio::{
    io::{self, AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
};
use url::Url;

pub struct Relay {
    /// The database's address by way of the relay.
    pub url: Url,
    faults: Arc<Mutex<Faults>>,
}

#[derive(Default)]
struct Faults {
    is_cut: bool,
    /// A connection from an earlier era stays open but carries nothing.
    era: u32,
    leaves_a_commit_unanswered: bool,
    fatal_statement: Option<&'static str>,
}

impl Relay {
    pub async fn to(database: &Database) -> Self {
        let mut url: Url = database.url().parse().unwrap();
        let target = ("127.0.0.1", url.port().unwrap());
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        url.set_port(Some(listener.local_addr().unwrap().port()))
            .unwrap();
        let faults = Arc::<Mutex<Faults>>::default();
        let shared = Arc::clone(&faults);
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                let server = TcpStream::connect(target).await.unwrap();
                tokio::spawn(carry(client, server, Arc::clone(&shared)));
            }
        });
        Self { url, faults }
    }

    /// Swallows all traffic, without a reset.
    pub fn cut(&self) {
        self.faults.lock().is_cut = true;
    }

    /// Only new connections work afterwards, as after a failover.
    pub fn mend(&self) {
        let mut faults = self.faults.lock();
        faults.is_cut = false;
        faults.era += 1;
    }

    /// The next connection to send `statement` stays open, but carries nothing from there on.
    pub fn go_silent_at(&self, statement: &'static str) {
        self.faults.lock().fatal_statement = Some(statement);
    }

    /// The next ledger batch commits, but its connection closes before the gateway hears so.
    pub fn leave_a_commit_unanswered(&self) {
        self.faults.lock().leaves_a_commit_unanswered = true;
    }
}

async fn carry(
    mut client: TcpStream,
    mut server: TcpStream,
    faults: Arc<Mutex<Faults>>,
) -> io::Result<()> {
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let era = faults.lock().era;
    let (mut request, mut answer) = (vec![0; 1 << 16], vec![0; 1 << 16]);
    let (mut is_copying, mut is_committing) = (false, false);
    loop {
        let (bytes, is_request) = tokio::select! {
            read = client.read(&mut request) => (&request[..read?], true),
            read = server.read(&mut answer) => (&answer[..read?], false),
        };
        let says = |text: &str| {
            bytes
                .windows(text.len())
                .any(|part| part == text.as_bytes())
        };
        let is_dead = {
            let mut faults = faults.lock();
            let is_fatal = faults.fatal_statement.take_if(|it| says(it)).is_some();
            is_fatal || faults.is_cut || faults.era != era
        };
        if is_dead {
            return io::copy(&mut client, &mut io::sink()).await.map(drop);
        } else if bytes.is_empty() {
            return Ok(());
        } else if is_request {
            is_copying = says("COPY ledger") || is_copying && !says("BEGIN");
            is_committing |= is_copying
                && says("COMMIT\0")
                && mem::take(&mut faults.lock().leaves_a_commit_unanswered);
            server.write_all(bytes).await?;
        } else if is_committing {
            return Ok(());
        } else {
            client.write_all(bytes).await?;
        }
    }
}
