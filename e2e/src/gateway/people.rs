//! Users other than the first.

use serde_json::json;

use super::{ADMIN_PASSWORD, Gateway};
use crate::{Call, Caller};

/// Someone who has signed in.
#[derive(Debug)]
pub struct Person {
    pub id: String,
    pub session: Caller,
    /// Sends their registry token.
    pub downloader: Caller,
}

impl Gateway {
    pub fn sign_in(&self, email: &str, password: &str) -> Call {
        let credentials = json!({"email": email, "password": password});
        self.anonymous.post("/api/auth/login", credentials)
    }

    /// A new user, with the same password as the first.
    pub async fn person(&self, email: &str, role: &str) -> Person {
        let user = json!({"email": email, "role": role, "password": ADMIN_PASSWORD});
        let id = self.create("users", user).await;
        let tokens = self.sign_in(email, ADMIN_PASSWORD).await.expect(200);
        Person {
            id,
            session: self.caller(&tokens.field("token")),
            downloader: self.caller(&tokens.field("registryToken")),
        }
    }
}
