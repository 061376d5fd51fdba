import {
  AtSign,
  Bot,
  Boxes,
  Bug,
  Eye,
  FileCode,
  FileDiff,
  HardDrive,
  HeartPulse,
  History,
  Hourglass,
  KeySquare,
  LayoutDashboard,
  ListChecks,
  LogIn,
  type LucideIcon,
  MailCheck,
  PackageCheck,
  Radar,
  Radio,
  Rss,
  ScrollText,
  ShieldCheck,
  ShieldOff,
  Siren,
  Timer,
  Users,
  UsersRound,
  Webhook,
} from "lucide-react";

import type { PageRoute, Section } from "@/shell/navigation";

/** A page that is reached from another. */
function page(path: string, load: PageRoute["load"]): PageRoute {
  return { path: `admin/${path}`, load, roles: ["security", "auditor"] };
}

function linked(label: string, icon: LucideIcon, path: string, load: PageRoute["load"]): PageRoute {
  return { ...page(path, load), link: { label, icon } };
}

/** The API narrows what such a page shows a lead to their teams. */
function forLeads(route: PageRoute): PageRoute {
  return { ...route, forLeads: true };
}

export const adminSections: Section[] = [
  {
    title: "Overview",
    pages: [
      linked("Dashboard", LayoutDashboard, "dashboard", () => import("./dashboard/DashboardPage")),
      linked("Incidents", Siren, "incidents", () => import("./incidents/IncidentsPage")),
      page("incidents/import", () => import("./incidents/ImportPage")),
      page("incidents/:id", () => import("./incidents/IncidentPage")),
      forLeads(linked("Exposure", Radar, "exposure", () => import("./exposure/ExposurePage"))),
      forLeads(linked("Decision Ledger", ScrollText, "ledger", () => import("./logs/LedgerPage"))),
      forLeads(
        linked("Inventory", PackageCheck, "inventory", () => import("./inventory/InventoryPage")),
      ),
      linked("Audit Log", History, "audit", () => import("./logs/AuditPage")),
    ],
  },
  {
    title: "Protection",
    pages: [
      forLeads(
        linked("Policies", ShieldCheck, "policies", () => import("./policies/PoliciesPage")),
      ),
      page("policies/baseline", () => import("./policies/BaselinePage")),
      forLeads(page("policies/new", () => import("./policies/PolicyPage"))),
      forLeads(page("policies/:id", () => import("./policies/PolicyPage"))),
      forLeads(
        linked("Monitoring", Eye, "monitoring", () => import("./monitoring/MonitoringPage")),
      ),
      forLeads(page("monitoring/:id", () => import("./monitoring/ReportPage"))),
      forLeads(
        linked("Waiver requests", MailCheck, "waivers", () => import("./waivers/WaiversPage")),
      ),
      linked("Rollouts", Hourglass, "rollouts", () => import("./rollouts/RolloutsPage")),
      page("rollouts/:id", () => import("./rollouts/RolloutPage")),
      linked("Exceptions", ShieldOff, "exceptions", () => import("./exceptions/ExceptionsPage")),
      linked("Malware", Bug, "malware", () => import("./malware/MalwarePage")),
      linked("Changed content", FileDiff, "changes", () => import("./changes/ChangesPage")),
      linked("Namespaces", AtSign, "namespaces", () => import("./namespaces/NamespacesPage")),
    ],
  },
  {
    title: "Access",
    pages: [
      linked("Users", Users, "users", () => import("./users/UsersPage")),
      forLeads(linked("Teams", UsersRound, "teams", () => import("./teams/TeamsPage"))),
      forLeads(page("teams/:id", () => import("./teams/TeamPage"))),
      linked(
        "Service accounts",
        Bot,
        "service-accounts",
        () => import("./pipelines/ServiceAccountsPage"),
      ),
      page("service-accounts/:id", () => import("./pipelines/ServiceAccountPage")),
      linked("CI tokens", Timer, "ci-tokens", () => import("./pipelines/CiTokensPage")),
      linked("API tokens", KeySquare, "api-tokens", () => import("./api-tokens/ApiTokensPage")),
      linked("Single sign-on", LogIn, "sso", () => import("./sso/SsoPage")),
      page("sso/new", () => import("./sso/ProviderPage")),
      page("sso/:id", () => import("./sso/ProviderPage")),
    ],
  },
  {
    title: "System",
    pages: [
      linked(
        "Repositories",
        Boxes,
        "repositories",
        () => import("./repositories/RepositoriesPage"),
      ),
      linked(
        "Remote health",
        HeartPulse,
        "remote-health",
        () => import("./repositories/RemoteHealthPage"),
      ),
      linked("Artifact cache", HardDrive, "cache", () => import("./cache/CachePage")),
      linked("Threat feeds", Rss, "feeds", () => import("./feeds/FeedsPage")),
      linked("Webhooks", Webhook, "webhooks", () => import("./receivers/WebhooksPage")),
      page("webhooks/:id", () => import("./receivers/DeliveriesPage")),
      linked("Log streaming", Radio, "streaming", () => import("./receivers/StreamsPage")),
      linked("Jobs", ListChecks, "jobs", () => import("./jobs/JobsPage")),
      linked("Manifests", FileCode, "manifests", () => import("./manifests/ManifestsPage")),
    ],
  },
];
