macro_rules! event_types {
    ($($feature:literal { $($variant:ident: $name:literal, $title:literal;)+ })+) => {
        /// Everything that the Audit Log and the Decision Ledger record.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub enum EventType {
            $($($variant,)+)+
        }

        impl EventType {
            pub const ALL: &[Self] = &[$($(Self::$variant,)+)+];

            /// The name in the catalogue, in filters and in the database.
            pub const fn name(self) -> &'static str {
                match self { $($(Self::$variant => $name,)+)+ }
            }

            pub const fn title(self) -> &'static str {
                match self { $($(Self::$variant => $title,)+)+ }
            }

            /// The part of the product that it belongs to.
            pub const fn feature(self) -> &'static str {
                match self { $($(Self::$variant)|+ => $feature,)+ }
            }
        }
    };
}

event_types! {
    "downloads" {
        DownloadAllowed: "download.allowed", "Download allowed";
        DownloadWarned: "download.warned", "Download allowed with a warning";
        DownloadBlocked: "download.blocked", "Download blocked";
    }
    "policies" {
        PolicyCreated: "policy.created", "Policy created";
        PolicyUpdated: "policy.updated", "Policy updated";
        PolicyDeleted: "policy.deleted", "Policy deleted";
        PoliciesReordered: "policy.reordered", "Policies reordered";
    }
    "exceptions" {
        ExceptionCreated: "exception.created", "Exception created";
        ExceptionUpdated: "exception.updated", "Exception updated";
        ExceptionDeleted: "exception.deleted", "Exception deleted";
        ExceptionExpiring: "exception.expiring", "Exception in use ends soon";
    }
    "rollouts" {
        RolloutStarted: "rollout.started", "Rollout started";
        RolloutUpdated: "rollout.updated", "Rollout extended or ended";
        RolloutVersionsKept: "rollout.versions_kept", "Versions added to a rollout";
        RolloutProjectDropped: "rollout.project_dropped", "Project dropped from a rollout";
        RolloutDeleted: "rollout.deleted", "Rollout deleted";
    }
    "waivers" {
        WaiverRequested: "waiver.requested", "Waiver requested";
        WaiverUpdated: "waiver.updated", "Waiver request edited";
        WaiverWithdrawn: "waiver.withdrawn", "Waiver request withdrawn";
        WaiverApproved: "waiver.approved", "Waiver approved";
        WaiverRejected: "waiver.rejected", "Waiver rejected";
    }
    "repositories" {
        RepositoryCreated: "repository.created", "Repository created";
        RepositoryUpdated: "repository.updated", "Repository updated";
        RepositoryDeleted: "repository.deleted", "Repository deleted";
        ConnectionTested: "repository.connection_tested", "Connection to a registry tested";
    }
    "namespaces" {
        NamespaceCreated: "namespace.created", "Namespace reserved";
        NamespaceUpdated: "namespace.updated", "Reserved namespace updated";
        NamespaceDeleted: "namespace.deleted", "Namespace released";
        CollisionsChecked: "namespace.collisions_checked", "Public registries asked about our names";
    }
    "malware" {
        MalwareAdded: "malware.added", "Malware entry added";
        MalwareUpdated: "malware.updated", "Malware entry updated";
        MalwareDeleted: "malware.deleted", "Malware entry deleted";
        MalwareOverridden: "malware.overridden", "Malware entry overridden";
        MalwareOverrideRemoved: "malware.override_removed", "Malware override removed";
    }
    "content" {
        ContentChanged: "content.changed", "Changed content detected";
        ContentAccepted: "content.accepted", "Changed content accepted";
        ContentAcknowledged: "content.acknowledged", "Changed content acknowledged";
    }
    "exposure" {
        ExposureDetected: "exposure.detected", "Exposure detected";
        ExposureAcknowledged: "exposure.acknowledged", "Exposure acknowledged";
    }
    "incidents" {
        IncidentOpened: "incident.opened", "Incident opened";
        IncidentExtended: "incident.extended", "Packages added to an incident";
        IncidentCleanupRecorded: "incident.cleanup_recorded", "Affected marked as cleaned or open";
        IncidentTokensRevoked: "incident.tokens_revoked", "Incident's tokens revoked";
        IncidentClosed: "incident.closed", "Incident closed";
        IncidentReopened: "incident.reopened", "Incident reopened";
        IncidentWithdrawn: "incident.withdrawn", "Incident withdrawn";
    }
    "jobs" {
        JobRequested: "job.requested", "Job requested";
        JobRetried: "job.retried", "Job retried";
        JobDiscarded: "job.discarded", "Job discarded";
        JobScheduleUpdated: "job.schedule_updated", "Job schedule updated";
    }
    "users" {
        UserCreated: "user.created", "User created";
        UserUpdated: "user.updated", "User updated";
        UserDeleted: "user.deleted", "User deleted";
        UserInvited: "user.invited", "User invited";
        InvitationAccepted: "user.invitation_accepted", "Invitation accepted";
        PasswordResetRequested: "user.password_reset_requested", "Password reset requested";
        PasswordReset: "user.password_reset", "Password reset";
        AdminAccessRestored: "user.admin_restored", "Admin access restored from the command line";
    }
    "teams" {
        TeamCreated: "team.created", "Team created";
        TeamUpdated: "team.updated", "Team updated";
        TeamDeleted: "team.deleted", "Team deleted";
        TeamMembersSetFromGroups: "team.members_changed", "Team members set from a provider's groups";
    }
    "scim" {
        UserProvisioned: "scim_user.provisioned", "User provisioned";
        UserProfileUpdated: "scim_user.updated", "Provisioned user's attributes updated";
        ScimGroupCreated: "scim_group.created", "Provisioned group created";
        ScimGroupUpdated: "scim_group.updated", "Provisioned group updated";
        ScimGroupDeleted: "scim_group.deleted", "Provisioned group deleted";
    }
    "single-sign-on" {
        SsoProviderCreated: "sso_provider.created", "Identity provider created";
        SsoProviderUpdated: "sso_provider.updated", "Identity provider updated";
        SsoProviderDeleted: "sso_provider.deleted", "Identity provider deleted";
        SignInSettingsChanged: "signin_settings.changed", "Sign-in settings changed";
        SsoIdentityLinked: "sso_identity.linked", "Identity linked to a user";
        SsoIdentityUnlinked: "sso_identity.unlinked", "Identity unlinked from a user";
        RoleSetFromGroups: "sso_identity.role_changed", "Role set from a provider's groups";
        SsoAccessWithdrawn: "sso_identity.access_withdrawn", "Tokens ended, as no group gives a role";
    }
    "registry-tokens" {
        RegistryTokenCreated: "registry_token.created", "Registry token created";
        RegistryTokenRevoked: "registry_token.revoked", "Registry token revoked";
    }
    "api-tokens" {
        ApiTokenCreated: "api_token.created", "API token created";
        ApiTokenRevoked: "api_token.revoked", "API token revoked";
    }
    "service-accounts" {
        ServiceAccountCreated: "service_account.created", "Service account created";
        ServiceAccountUpdated: "service_account.updated", "Service account updated";
        ServiceAccountDeleted: "service_account.deleted", "Service account deleted";
        ServiceAccountKeyRotated: "service_account.key_rotated", "Service-account key rotated";
    }
    "trust-rules" {
        TrustRuleCreated: "trust_rule.created", "Trust rule created";
        TrustRuleUpdated: "trust_rule.updated", "Trust rule updated";
        TrustRuleDeleted: "trust_rule.deleted", "Trust rule deleted";
    }
    "ci-tokens" {
        CiTokenMinted: "ci_token.minted", "CI token minted";
        CiTokenRevoked: "ci_token.revoked", "CI token revoked";
    }
    "artifact-cache" {
        ArtifactCacheSettingsChanged: "artifact_cache.settings_changed", "Artifact cache settings changed";
        ArtifactCachePurged: "artifact_cache.purged", "Artifact cache purged";
    }
    "webhooks" {
        WebhookCreated: "webhook.created", "Webhook created";
        WebhookUpdated: "webhook.updated", "Webhook updated";
        WebhookDeleted: "webhook.deleted", "Webhook deleted";
        WebhookRedelivered: "webhook.redelivered", "Webhook redelivery requested";
    }
    "log-streaming" {
        StreamCreated: "stream_destination.created", "Stream destination created";
        StreamUpdated: "stream_destination.updated", "Stream destination updated";
        StreamDeleted: "stream_destination.deleted", "Stream destination deleted";
    }
    "manifests" {
        ManifestsApplied: "manifests.applied", "Manifests applied";
        ManifestsReleased: "manifests.released", "Records released from manifests";
    }
    "system" {
        SecretKeyRotated: "secret_key.rotated", "Secret key rotated";
        LedgerPruned: "ledger.pruned", "Old ledger entries removed";
    }
}

impl EventType {
    /// Finds a type by its name or its title, in any letter case.
    pub fn find(text: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|candidate| {
            text.eq_ignore_ascii_case(candidate.name())
                || text.eq_ignore_ascii_case(candidate.title())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_titles_each_identify_one_type() {
        for &event_type in EventType::ALL {
            assert_eq!(EventType::find(event_type.name()), Some(event_type));
            assert_eq!(EventType::find(event_type.title()), Some(event_type));
        }
    }
}
