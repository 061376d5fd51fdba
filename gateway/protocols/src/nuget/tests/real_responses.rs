//! Responses recorded from nuget.org, where the optional data set is beside the checkout.

use std::collections::HashSet;

use gateway_model::Fact;

use super::*;

/// A feed of every recorded response, and their addresses.
fn recorded() -> (FakeUpstream, HashSet<Url>) {
    let mut feed = FakeUpstream::new(&Nuget, Nuget.public_registry().unwrap());
    let mut addresses = HashSet::new();
    for (mut path, body) in testing::recorded_responses("nuget") {
        // The body of a 404, which a protocol is never shown.
        if path == "not-found.txt" {
            continue;
        }
        // Only the plain hive was recorded; it stands in for the one that we prefer.
        if path.ends_with("/index.json") {
            path = path.replace("registration5-semver1", "registration5-gz-semver2");
        }
        let address = feed.base().join(&format!("/{path}")).unwrap();
        feed = feed.with(address.as_str(), JSON, body);
        addresses.insert(address);
    }
    (feed, addresses)
}

#[test]
#[ignore = "reads PUBLIC_DATA"]
fn every_response_is_read() {
    let (feed, mut unread) = recorded();
    let count = |id| {
        block_on(feed.listing(&name(id)))
            .unwrap()
            .map(|found| found.releases().len())
    };
    let facts = |id, text, kind| {
        block_on(Nuget.read_fact(&feed, &feed, &name(id), &version(text), kind)).unwrap()
    };
    let license = |id, text| {
        facts(id, text, FactKind::License)
            .license
            .known()
            .cloned()
            .flatten()
    };

    assert_eq!(count("Newtonsoft.Json"), Some(84));
    assert_eq!(count("Castle.Core"), Some(34));
    assert_eq!(count("NuGet.Server.Core"), Some(13));
    assert_eq!(count("Serilog"), Some(593));
    assert_eq!(count("Microsoft.Extensions.DependencyModel"), Some(22));
    assert_eq!(count("DoesNotExist.123456"), None);

    assert_eq!(license("Newtonsoft.Json", "13.0.1").as_deref(), Some("MIT"));
    assert_eq!(license("Newtonsoft.Json", "3.5.8"), None);
    assert_eq!(license("Serilog", "1.2.48").as_deref(), Some("Apache-2.0"));
    for text in ["1.0.0", "2.1.0"] {
        let license = license("Microsoft.Extensions.DependencyModel", text).unwrap();
        assert!(license.ends_with("/LICENSE.TXT"), "{license}");
    }
    assert_eq!(
        facts("Serilog", "0.1.6", FactKind::PublishTime).published_at,
        Fact::Known("2013-03-23T06:36:30.573Z".parse().unwrap())
    );
    assert_eq!(
        facts("NuGet.Server.Core", "3.2.0", FactKind::Deprecation).deprecation,
        Fact::Known(Some("unlisted".into()))
    );

    for (address, _) in feed.asked.lock().unwrap().iter() {
        unread.remove(address);
    }
    assert_eq!(unread, HashSet::new());
}

#[test]
#[ignore = "reads PUBLIC_DATA"]
fn every_registration_is_written_back_whole_without_a_link_to_nuget_org() {
    for id in [
        "Newtonsoft.Json",
        "Castle.Core",
        "NuGet.Server.Core",
        "Serilog",
    ] {
        let (feed, _) = recorded();
        let catalogue = testing::catalogue(&name(id), vec![feed], &[]);

        let leaves = leaves(&catalogue, "registration");
        assert_eq!(leaves.len(), catalogue.offers.len());
        for leaf in leaves {
            let text = leaf.to_string();
            assert_eq!(leaf["catalogEntry"]["id"], id);
            assert!(
                !text.contains("api.nuget.org") && !text.contains("www.nuget.org"),
                "{text}"
            );
        }
    }
}
