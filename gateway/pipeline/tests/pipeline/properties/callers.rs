//! An answer is remembered for many callers, but each is recorded as itself.

use std::{
    collections::{BTreeMap, HashSet},
    sync::Arc,
};

use gateway_model::Caller;

use crate::harness::*;

fn job(name: &str) -> Caller {
    let project = (Caller::PROJECT_KEY.to_owned(), format!("acme/{name}"));
    Caller {
        actor: format!("{name}-account").into(),
        token_id: Some(uuid::Uuid::new_v4()),
        token_name: Some(format!("{name}-token").into()),
        metadata: Some(Arc::new(BTreeMap::from([project]))),
        teams: vec![RED].into(),
        service_account_id: None,
    }
}

#[tokio::test]
async fn each_caller_of_a_remembered_ruling_has_its_own_ledger_entry() {
    each_ecosystem(Options::CACHE, async |scene| {
        let widget = scene.fixture.release("widget", "1.0.0");
        let main = scene.public("main", &[&widget]);
        let policy = scene.policy(
            "careful",
            json!({"decision": "WARN", "conditions": only(&widget)}),
        );
        let person = Caller {
            actor: "ada@example.com".into(),
            ..Caller::default()
        };
        // The first stores the file, and the second's ruling is remembered.
        let callers = [job("first"), job("second"), person, job("third")];
        for caller in &callers {
            let answer = main.download(&widget).by(caller).await.expect(200);
            assert!(
                answer
                    .header("x-gateway-warning")
                    .unwrap()
                    .contains("careful")
            );
        }

        let entries = main.recorded("WARN", &widget, callers.len()).await;
        let ids: HashSet<_> = entries.iter().map(|entry| entry.id).collect();
        assert_eq!(ids.len(), callers.len());
        for (entry, caller) in entries.into_iter().zip(callers) {
            assert_eq!(entry.policy_id, Some(policy));
            let recorded = Caller {
                actor: entry.actor,
                token_id: entry.token_id,
                token_name: entry.token_name,
                metadata: entry.metadata,
                teams: entry.team_ids,
                service_account_id: None,
            };
            assert_eq!(recorded, caller);
        }
    })
    .await;
}
