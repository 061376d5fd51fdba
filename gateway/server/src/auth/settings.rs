use std::num::NonZeroU32;

use clap::Args;
use gateway_model::Span;

const MAX_LINK_LIFETIME: Span = Span::from_seconds(30 * 86_400);

#[derive(Debug, Clone, Copy, Args)]
pub struct AccountSettings {
    /// How long the link of an invitation works.
    #[arg(long, env, default_value = "7d", value_parser = link_lifetime)]
    pub invitation_lifetime: Span,

    /// How long the link of a password reset works.
    #[arg(long, env, default_value = "1h", value_parser = link_lifetime)]
    pub password_reset_lifetime: Span,

    /// CI tokens that one service account may mint in a minute.
    #[arg(long, env, default_value = "3000")]
    pub ci_tokens_per_minute: NonZeroU32,
}

fn link_lifetime(text: &str) -> Result<Span, &'static str> {
    (text.parse().ok())
        .filter(|lifetime| *lifetime <= MAX_LINK_LIFETIME)
        .ok_or("must be a duration between 1s and 30d")
}
