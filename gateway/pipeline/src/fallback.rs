//! Going on without a registry that is slow or down.

use std::{pin::pin, time::Duration};

use tokio::time::sleep;

/// Long enough for a healthy registry, so that the database is not asked for every download.
const SLOW: Duration = Duration::from_millis(250);

/// The longest that a cache hit waits for a public registry's listing.
pub(crate) const LISTING_WAIT: Duration = Duration::from_secs(2);

/// The result of `current`. If that fails or is slow, `fallback` is tried, and counts if it has an
/// answer.
pub(crate) async fn with_fallback<T, E>(
    current: impl Future<Output = Result<T, E>>,
    fallback: impl Future<Output = Option<T>>,
) -> Result<T, E> {
    let (mut current, mut fallback) = (pin!(current), pin!(fallback));
    let after_a_while = async {
        sleep(SLOW).await;
        fallback.as_mut().await
    };
    let outcome = tokio::select! {
        biased;
        outcome = &mut current => outcome,
        answer = after_a_while => return match answer {
            Some(answer) => Ok(answer),
            None => current.await,
        },
    };
    match outcome {
        Ok(answer) => Ok(answer),
        Err(error) => fallback.await.ok_or(error),
    }
}
