//! Client configuration.

use quick_xml::escape::escape;
use url::Url;

use crate::{ClientSetup, SetupFile};

pub(super) fn maven(repository: &Url, token: &str) -> ClientSetup {
    let (url, token) = (escape(repository.as_str()), escape(token));
    // A mirror alone would leave snapshots off, as they are for Maven Central.
    let content = format!(
        "\
<settings>
  <mirrors>
    <mirror>
      <id>package-gateway</id>
      <url>{url}</url>
      <mirrorOf>*</mirrorOf>
    </mirror>
  </mirrors>
  <servers>
    <server>
      <id>package-gateway</id>
      <username>token</username>
      <password>{token}</password>
    </server>
  </servers>
  <profiles>
    <profile>
      <id>package-gateway</id>
      <repositories>
        <repository><id>central</id><url>{url}</url></repository>
      </repositories>
      <pluginRepositories>
        <pluginRepository><id>central</id><url>{url}</url></pluginRepository>
      </pluginRepositories>
    </profile>
  </profiles>
  <activeProfiles>
    <activeProfile>package-gateway</activeProfile>
  </activeProfiles>
</settings>
"
    );
    ClientSetup {
        client: "mvn",
        files: vec![SetupFile { path: "~/.m2/settings.xml", content }],
        environment: Vec::new(),
        notes: vec![
            "Keep mirrorOf at *: Maven takes a blocked file from any repository outside the mirror.".to_owned(),
        ],
    }
}

pub(super) fn gradle(repository: &Url, token: &str) -> ClientSetup {
    let url = repository.as_str().replace('\'', "%27");
    let insecure = match repository.scheme() {
        "https" => "",
        _ => "\n            allowInsecureProtocol = true",
    };
    let script = format!(
        "\
beforeSettings {{ settings ->
    def gateway = {{
        maven {{
            name = 'packageGateway'
            url = '{url}'{insecure}
            credentials(PasswordCredentials)
            authentication {{ basic(BasicAuthentication) }}
        }}
    }}
    settings.pluginManagement.repositories(gateway)
    settings.dependencyResolutionManagement.repositories(gateway)
    settings.dependencyResolutionManagement.repositoriesMode = RepositoriesMode.PREFER_SETTINGS
}}
"
    );
    let properties = format!("packageGatewayUsername=token\npackageGatewayPassword={token}\n");
    ClientSetup {
        client: "gradle",
        files: vec![
            SetupFile { path: "~/.gradle/init.d/package-gateway.gradle", content: script },
            SetupFile { path: "~/.gradle/gradle.properties", content: properties },
        ],
        environment: Vec::new(),
        notes: vec![
            "Remove other repositories from settings.gradle and from buildscript blocks: Gradle tries them for what the gateway does not serve.".to_owned(),
            "For Gradle plugins, use a virtual repository with a remote for https://plugins.gradle.org/m2/.".to_owned(),
        ],
    }
}
