//! Turns `REDIS_URL` into a client, or names the setting that is wrong.

use gateway_redis::ClientError;
use redis::Client;

use crate::settings::{InvalidSetting, Settings};

pub fn client(settings: &Settings) -> Option<Result<Client, InvalidSetting>> {
    let url = settings.redis_url.as_ref()?;
    Some(settings.extra_ca().and_then(|extra_ca| {
        gateway_redis::client(url.expose(), extra_ca.as_deref()).map_err(|error| match error {
            ClientError::Certificates(_) => InvalidSetting::new("EXTRA_CA_FILE", error),
            _ => InvalidSetting::new("REDIS_URL", error),
        })
    }))
}
