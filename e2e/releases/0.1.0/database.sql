SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public._sqlx_migrations (
    version bigint NOT NULL,
    description text NOT NULL,
    installed_on timestamp with time zone DEFAULT now() NOT NULL,
    success boolean NOT NULL,
    checksum bytea NOT NULL,
    execution_time bigint NOT NULL
);
CREATE TABLE public.announced_blocks (
    fingerprint bytea NOT NULL,
    at timestamp with time zone NOT NULL
);
CREATE TABLE public.audit_events (
    id bigint NOT NULL,
    at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    actor text NOT NULL,
    actor_kind text NOT NULL,
    feature text NOT NULL,
    type text NOT NULL,
    target text NOT NULL,
    target_id uuid,
    before json,
    after json
);
ALTER TABLE public.audit_events ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.audit_events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.block_counts (
    hour timestamp with time zone NOT NULL,
    ecosystem text NOT NULL,
    package_key text NOT NULL,
    policy_name text NOT NULL,
    package_name text NOT NULL,
    blocks bigint NOT NULL
);
CREATE TABLE public.cache_purges (
    number bigint NOT NULL,
    request jsonb NOT NULL
);
CREATE TABLE public.cache_settings (
    settings jsonb NOT NULL,
    managed_by text,
    only_row boolean DEFAULT true NOT NULL,
    CONSTRAINT cache_settings_only_row_check CHECK (only_row)
);
CREATE TABLE public.ci_tokens (
    id uuid NOT NULL,
    service_account_id uuid NOT NULL,
    name text NOT NULL,
    metadata jsonb NOT NULL,
    created_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.displaced_defaults (
    repository_id uuid NOT NULL,
    id uuid NOT NULL,
    spec jsonb NOT NULL
);
CREATE TABLE public.download_counts (
    hour timestamp with time zone NOT NULL,
    ecosystem text NOT NULL,
    allowed bigint NOT NULL,
    warned bigint NOT NULL,
    blocked bigint NOT NULL,
    undecided bigint NOT NULL,
    would_block bigint NOT NULL
);
CREATE TABLE public.exceptions (
    id uuid NOT NULL,
    identity text,
    label text NOT NULL,
    spec jsonb NOT NULL,
    managed_by text,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.exploitation (
    feed text NOT NULL,
    cves text[] NOT NULL,
    probabilities double precision[] NOT NULL
);
CREATE TABLE public.feeds (
    feed text NOT NULL,
    generation bigint DEFAULT 0 NOT NULL,
    source text,
    validator text,
    synced_at timestamp with time zone,
    read_whole_at timestamp with time zone,
    published_at timestamp with time zone,
    records bigint DEFAULT 0 NOT NULL,
    skipped bigint DEFAULT 0 NOT NULL,
    error text,
    failed_at timestamp with time zone
);
CREATE TABLE public.generations (
    topic text NOT NULL,
    generation bigint NOT NULL
);
CREATE TABLE public.installation (
    id uuid NOT NULL,
    only_row boolean DEFAULT true NOT NULL,
    CONSTRAINT installation_only_row_check CHECK (only_row)
);
CREATE TABLE public.job_runs (
    id bigint NOT NULL,
    job_id uuid NOT NULL,
    kind text NOT NULL,
    attempt integer NOT NULL,
    replica text NOT NULL,
    state text DEFAULT 'running'::text NOT NULL,
    started_at timestamp with time zone DEFAULT now() NOT NULL,
    finished_at timestamp with time zone,
    result jsonb,
    error text
);
ALTER TABLE public.job_runs ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.job_runs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.job_schedules (
    kind text NOT NULL,
    queue text NOT NULL,
    every_seconds bigint NOT NULL,
    paused boolean DEFAULT false NOT NULL,
    next_run_at timestamp with time zone NOT NULL
);
CREATE TABLE public.jobs (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    kind text NOT NULL,
    queue text NOT NULL,
    arguments jsonb DEFAULT '{}'::jsonb NOT NULL,
    state text DEFAULT 'queued'::text NOT NULL,
    requested_by text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    run_at timestamp with time zone DEFAULT now() NOT NULL,
    finished_at timestamp with time zone,
    attempts integer DEFAULT 0 NOT NULL,
    run_id bigint,
    lease_until timestamp with time zone,
    progress jsonb,
    result jsonb,
    error text
);
CREATE TABLE public.ledger (
    at timestamp with time zone NOT NULL,
    id uuid NOT NULL,
    status smallint NOT NULL,
    ecosystem text NOT NULL,
    repository text NOT NULL,
    remote text,
    package_name text NOT NULL,
    package_key text NOT NULL COLLATE pg_catalog."C",
    version text,
    version_key text,
    file text,
    decision text NOT NULL,
    feature text NOT NULL,
    policy_id uuid,
    policy_name text,
    reasons json,
    exception_id uuid,
    monitored json,
    actor text NOT NULL COLLATE pg_catalog."C",
    token_name text,
    metadata json
)
PARTITION BY RANGE (at);
CREATE TABLE public.ledger_20261221 (
    at timestamp with time zone NOT NULL,
    id uuid NOT NULL,
    status smallint NOT NULL,
    ecosystem text NOT NULL,
    repository text NOT NULL,
    remote text,
    package_name text NOT NULL,
    package_key text NOT NULL COLLATE pg_catalog."C",
    version text,
    version_key text,
    file text,
    decision text NOT NULL,
    feature text NOT NULL,
    policy_id uuid,
    policy_name text,
    reasons json,
    exception_id uuid,
    monitored json,
    actor text NOT NULL COLLATE pg_catalog."C",
    token_name text,
    metadata json
);
CREATE TABLE public.malware_entries (
    id uuid NOT NULL,
    ecosystem text NOT NULL,
    package text NOT NULL,
    package_key text NOT NULL,
    version text,
    version_key text NOT NULL,
    affected text NOT NULL,
    reason text NOT NULL,
    created_by text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.malware_overrides (
    entry_id uuid NOT NULL,
    record text NOT NULL,
    ecosystem text NOT NULL,
    package text NOT NULL,
    affected text NOT NULL,
    reason text NOT NULL,
    created_by text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.manifest_source (
    only_row boolean DEFAULT true NOT NULL,
    gateway text NOT NULL,
    CONSTRAINT manifest_source_only_row_check CHECK (only_row)
);
CREATE TABLE public.monitor_matches (
    policy_id uuid NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    day date NOT NULL,
    ecosystem text NOT NULL,
    package_key text NOT NULL,
    version_key text NOT NULL,
    repository text NOT NULL,
    actor text NOT NULL,
    project text,
    package_name text NOT NULL,
    version text NOT NULL,
    reasons jsonb NOT NULL,
    downloads bigint NOT NULL,
    first_seen_at timestamp with time zone NOT NULL,
    last_seen_at timestamp with time zone NOT NULL
);
CREATE TABLE public.namespaces (
    id uuid NOT NULL,
    identity text,
    label text NOT NULL,
    spec jsonb NOT NULL,
    managed_by text,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.osv_entries (
    id text NOT NULL COLLATE pg_catalog."C",
    ecosystem text NOT NULL COLLATE pg_catalog."C",
    package text NOT NULL COLLATE pg_catalog."C",
    package_key text NOT NULL COLLATE pg_catalog."C",
    entry_id uuid NOT NULL,
    vulnerability boolean NOT NULL,
    malware boolean NOT NULL,
    published timestamp with time zone NOT NULL,
    affected text NOT NULL,
    aliases text NOT NULL,
    severity text NOT NULL,
    summary text NOT NULL
);
CREATE TABLE public.osv_records (
    id text NOT NULL COLLATE pg_catalog."C",
    ecosystem text NOT NULL COLLATE pg_catalog."C",
    modified timestamp with time zone NOT NULL,
    digest bigint NOT NULL
);
CREATE TABLE public.password_links (
    sha256 bytea NOT NULL,
    user_id uuid NOT NULL,
    purpose text NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    CONSTRAINT password_links_purpose_check CHECK ((purpose = ANY (ARRAY['invitation'::text, 'reset'::text])))
);
CREATE TABLE public.policies (
    id uuid NOT NULL,
    identity text,
    label text NOT NULL,
    spec jsonb NOT NULL,
    managed_by text,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.receivers (
    id uuid NOT NULL,
    kind text NOT NULL,
    label text NOT NULL,
    spec jsonb NOT NULL,
    has_auth boolean NOT NULL,
    enabled boolean GENERATED ALWAYS AS (((spec -> 'enabled'::text))::boolean) STORED,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    lease uuid,
    leased_until timestamp with time zone DEFAULT now() NOT NULL,
    retry_at timestamp with time zone,
    failures integer DEFAULT 0 NOT NULL,
    last_error text,
    last_success_at timestamp with time zone,
    delivered bigint DEFAULT 0 NOT NULL,
    dropped bigint DEFAULT 0 NOT NULL
);
CREATE TABLE public.registry_tokens (
    id uuid NOT NULL,
    user_id uuid NOT NULL,
    token_epoch integer NOT NULL,
    name text NOT NULL,
    automatic boolean NOT NULL,
    created_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.repositories (
    id uuid NOT NULL,
    identity text,
    label text NOT NULL,
    spec jsonb NOT NULL,
    managed_by text,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.revocations (
    id uuid NOT NULL,
    until timestamp with time zone
);
CREATE TABLE public.secrets (
    owner uuid NOT NULL,
    sealed bytea NOT NULL
);
CREATE TABLE public.service_account_keys (
    sha256 bytea NOT NULL,
    service_account_id uuid NOT NULL,
    expires_at timestamp with time zone
);
CREATE TABLE public.service_accounts (
    id uuid NOT NULL,
    name text NOT NULL,
    created_by text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    key_rotated_at timestamp with time zone,
    previous_key_expires_at timestamp with time zone
);
CREATE TABLE public.sightings (
    generation bigint NOT NULL,
    registry text NOT NULL,
    package_key text NOT NULL,
    seen_at timestamp with time zone NOT NULL,
    versions text[] NOT NULL
);
CREATE TABLE public.stream_backlog (
    receiver_id uuid NOT NULL,
    id bigint NOT NULL,
    events integer NOT NULL,
    lines text NOT NULL,
    queued_at timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.stream_backlog ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.stream_backlog_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.users (
    id uuid NOT NULL,
    email text NOT NULL,
    password_hash text,
    role text NOT NULL,
    disabled boolean DEFAULT false NOT NULL,
    token_epoch integer DEFAULT 0 NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    invited boolean DEFAULT false NOT NULL,
    CONSTRAINT users_role_check CHECK ((role = ANY (ARRAY['security'::text, 'auditor'::text, 'developer'::text])))
);
CREATE TABLE public.waiver_requests (
    id uuid NOT NULL,
    requester_id uuid NOT NULL,
    requester text NOT NULL,
    spec jsonb NOT NULL,
    status text DEFAULT 'pending'::text NOT NULL,
    decided_by text,
    decided_at timestamp with time zone,
    decision_reason text,
    exception_id uuid,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT waiver_requests_status_check CHECK ((status = ANY (ARRAY['pending'::text, 'approved'::text, 'rejected'::text])))
);
CREATE TABLE public.webhook_deliveries (
    id uuid NOT NULL,
    receiver_id uuid NOT NULL,
    type text NOT NULL,
    event json NOT NULL,
    state text DEFAULT 'pending'::text NOT NULL,
    failures integer DEFAULT 0 NOT NULL,
    attempts jsonb DEFAULT '[]'::jsonb NOT NULL,
    queued_at timestamp with time zone DEFAULT now() NOT NULL,
    next_attempt_at timestamp with time zone DEFAULT now()
);
ALTER TABLE ONLY public.ledger ATTACH PARTITION public.ledger_20261221 FOR VALUES FROM ('2026-12-21 00:00:00+00') TO ('2026-12-28 00:00:00+00');
COPY public._sqlx_migrations (version, description, installed_on, success, checksum, execution_time) FROM stdin;
1	changes	2026-12-25 11:23:20.229118+00	t	\\x1643d96963aa32f00034c5676b5746083d839dd1c32fe8387262f88e45ed68870a5955f0c930676a5f3f4427c73243bd	29991133
2	accounts	2026-12-25 11:23:20.229118+00	t	\\x49904f7aad04ed996e35f4bf7209520d9ffab00cf960a683027f2f700b2d5f9e90fade8d3f906615f800aafd23e9d506	34686092
3	configuration	2026-12-25 11:23:20.229118+00	t	\\x7f585163ba900fa4de78953da004fa9c8af70c4b6363e56e00008d38e9711904da254fe2b460bccc40dd45dab23a5110	20204561
4	ledger	2026-12-25 11:23:20.229118+00	t	\\xf854c734928a40bd5779fcdf00ec1466646d1c4aa0e7fbb07f04fbb08a14ecce91bfd9aa20de12e9f261f09a6eda1924	13387501
10	jobs	2026-12-25 11:23:20.229118+00	t	\\x4c0de79af4cd18b3f1e3805b78e5e8992fe4c5ce2230c38e91503833b5b198c88b44ffbfe4d7162cd233e2da22b4b184	20951561
11	threats	2026-12-25 11:23:20.229118+00	t	\\xcd1d9f25179f786267de81ac4c4fa6b16c58b1b30a4b52bd7c6deb0f277ae0132a569630a5f2af039344ec1ebe2449e8	21707514
20	artifact cache	2026-12-25 11:23:20.229118+00	t	\\x6834be99fdc6474da103cc04aa3e2fcf29da7720ffeb8e3db80355d2aedcaf86e7a634bbcaea04e33b50ff45f927bf71	23847593
30	manifest source	2026-12-25 11:23:20.229118+00	t	\\xc16a568c4bcc4080574bb0caae750c97417d9356b3c19ee5ff9c3d3a4506d022883053747cb9ed56ba3bc4cf11be78e1	2526598
40	rollups	2026-12-25 11:23:20.229118+00	t	\\x1c4dceb56f6ea805bc82fff73315216a3391d94f586b9e28bd400ddeec774e8370ee31be68b9a3d03f2becebd5cb64f6	17069090
41	waiver requests	2026-12-25 11:23:20.229118+00	t	\\xea9605cdf999a8cb1ec5ba6f9933394879d44e894acfcd9b6ffcc4131d50bfaafb948a940c81960b939b19659337295b	22487454
50	sightings	2026-12-25 11:23:20.229118+00	t	\\xc32ba8316658f7f1eb74ba898269928f8c81019daeb24655720c08ea572ebe500f27468a4c8b74fc80cbb5b1cf716637	8881861
60	deliveries	2026-12-25 11:23:20.229118+00	t	\\xadad1fe9a655cf298a5f6f8d5c6633a9e8a2dbbb8f51cc1a952bffd528a4b9764cd3859e8eb48078a2f328d10588e77f	24300972
70	people	2026-12-25 11:23:20.229118+00	t	\\x81fddcf9a01d9b5155c97ca19800e3ddeddf5401ef6b7f90888777ca2f3608211663e36ebb50bf9eaa510d26a6912f46	17799596
\.
COPY public.announced_blocks (fingerprint, at) FROM stdin;
\\x319959a24ddff0afdaeb966d9a4b2bd326ec8efd90487576f6dd412e4f14a94c	2026-12-25 11:23:24.831824+00
\\x351537a868206db4c364969448c002af653b8f9807704c1a9bfb2e46fe71a5f2	2026-12-25 11:23:24.875004+00
\\x6677f0032bc32aff426382b233ac08f9b4bbd2be3bfa931a48283968604e060d	2026-12-25 11:23:24.902577+00
\\x6a11da01b3c087f7816a076c31dd8b1ed9fc4a75ab4d87e443e8834a84379025	2026-12-25 11:23:24.866387+00
\\xc14bddea03693a406295b5d8d32c016d14d1bedbcea63fabdfad7b53169910a2	2026-12-25 11:23:24.8904+00
\.
COPY public.audit_events (id, at, actor, actor_kind, feature, type, target, target_id, before, after) FROM stdin;
1	2026-12-25 11:23:21.839828+00	system	system	users	user.created	admin@example.org	01a2acf0-f36a-71ef-99c5-5ef684951587	\N	{"id":"01a2acf0-f36a-71ef-99c5-5ef684951587","email":"admin@example.org","role":"security","disabled":false,"invited":false,"createdAt":"2026-12-25T11:23:21.831012Z","updatedAt":"2026-12-25T11:23:21.831012Z"}
2	2026-12-25 11:23:21.873181+00	system	system	repositories	repository.created	npm/default	01a2acf0-f387-774f-a911-792d3ed20baf	\N	{"id":"01a2acf0-f387-774f-a911-792d3ed20baf","key":"default","ecosystem":"npm","type":"remote","url":"http://registry.example/npm/","visibility":"public","members":[],"blockedVersions":"steer","directAccess":true,"trustAuthorDates":true,"enabled":true,"hasAuth":false,"managedBy":null,"createdAt":"2026-12-25T11:23:21.831012Z","updatedAt":"2026-12-25T11:23:21.831012Z"}
3	2026-12-25 11:23:21.894797+00	system	system	repositories	repository.created	pypi/default	01a2acf0-f39d-70fc-8919-a50c2be2e479	\N	{"id":"01a2acf0-f39d-70fc-8919-a50c2be2e479","key":"default","ecosystem":"pypi","type":"remote","url":"http://registry.example/pypi/simple/","visibility":"public","members":[],"blockedVersions":"steer","directAccess":true,"trustAuthorDates":true,"enabled":true,"hasAuth":false,"managedBy":null,"createdAt":"2026-12-25T11:23:21.831012Z","updatedAt":"2026-12-25T11:23:21.831012Z"}
4	2026-12-25 11:23:21.922075+00	system	system	repositories	repository.created	go/default	01a2acf0-f3af-733c-86f2-95d47ef03de2	\N	{"id":"01a2acf0-f3af-733c-86f2-95d47ef03de2","key":"default","ecosystem":"go","type":"remote","url":"http://registry.example/go/","visibility":"public","members":[],"blockedVersions":"steer","directAccess":true,"trustAuthorDates":true,"enabled":true,"hasAuth":false,"managedBy":null,"createdAt":"2026-12-25T11:23:21.831012Z","updatedAt":"2026-12-25T11:23:21.831012Z"}
5	2026-12-25 11:23:21.928001+00	system	system	repositories	repository.created	maven/default	01a2acf0-f3c6-7734-aa12-9b2ce4749049	\N	{"id":"01a2acf0-f3c6-7734-aa12-9b2ce4749049","key":"default","ecosystem":"maven","type":"remote","url":"http://registry.example/maven/","visibility":"public","members":[],"blockedVersions":"steer","directAccess":true,"trustAuthorDates":true,"enabled":true,"hasAuth":false,"managedBy":null,"createdAt":"2026-12-25T11:23:21.831012Z","updatedAt":"2026-12-25T11:23:21.831012Z"}
6	2026-12-25 11:23:21.950278+00	system	system	repositories	repository.created	nuget/default	01a2acf0-f3d9-7101-9319-1948ef6c00fa	\N	{"id":"01a2acf0-f3d9-7101-9319-1948ef6c00fa","key":"default","ecosystem":"nuget","type":"remote","url":"http://registry.example/nuget/v3/index.json","visibility":"public","members":[],"blockedVersions":"steer","directAccess":true,"trustAuthorDates":true,"enabled":true,"hasAuth":false,"managedBy":null,"createdAt":"2026-12-25T11:23:21.831012Z","updatedAt":"2026-12-25T11:23:21.831012Z"}
7	2026-12-25 11:23:21.953788+00	system	system	repositories	repository.created	cargo/default	01a2acf0-f3e0-706a-9818-c08f7c489502	\N	{"id":"01a2acf0-f3e0-706a-9818-c08f7c489502","key":"default","ecosystem":"cargo","type":"remote","url":"http://registry.example/cargo/","visibility":"public","members":[],"blockedVersions":"steer","directAccess":true,"trustAuthorDates":true,"enabled":true,"hasAuth":false,"managedBy":null,"createdAt":"2026-12-25T11:23:21.831012Z","updatedAt":"2026-12-25T11:23:21.831012Z"}
8	2026-12-25 11:23:21.966397+00	system	system	repositories	repository.created	composer/default	01a2acf0-f3ed-75fd-906d-759b308ff0aa	\N	{"id":"01a2acf0-f3ed-75fd-906d-759b308ff0aa","key":"default","ecosystem":"composer","type":"remote","url":"http://registry.example/composer/","visibility":"public","members":[],"blockedVersions":"steer","directAccess":true,"trustAuthorDates":true,"enabled":true,"hasAuth":false,"managedBy":null,"createdAt":"2026-12-25T11:23:21.831012Z","updatedAt":"2026-12-25T11:23:21.831012Z"}
9	2026-12-25 11:23:21.978831+00	system	system	repositories	repository.created	rubygems/default	01a2acf0-f3ef-7510-8061-c467fe8052dc	\N	{"id":"01a2acf0-f3ef-7510-8061-c467fe8052dc","key":"default","ecosystem":"rubygems","type":"remote","url":"http://registry.example/rubygems/","visibility":"public","members":[],"blockedVersions":"steer","directAccess":true,"trustAuthorDates":true,"enabled":true,"hasAuth":false,"managedBy":null,"createdAt":"2026-12-25T11:23:21.831012Z","updatedAt":"2026-12-25T11:23:21.831012Z"}
10	2026-12-25 11:23:22.327864+00	admin@example.org	user	repositories	repository.created	npm/ours	01a2acf0-f4c5-7472-a7b4-131fd9f29ed4	\N	{"id":"01a2acf0-f4c5-7472-a7b4-131fd9f29ed4","key":"ours","ecosystem":"npm","type":"remote","url":"http://registry.example/internal/","visibility":"internal","members":[],"blockedVersions":"steer","directAccess":true,"trustAuthorDates":true,"enabled":true,"hasAuth":true,"managedBy":null,"createdAt":"2026-12-25T11:23:22.165990Z","updatedAt":"2026-12-25T11:23:22.165990Z"}
11	2026-12-25 11:23:22.42968+00	admin@example.org	user	repositories	repository.created	npm/all	01a2acf0-f5b2-7691-acae-81c28ba80c58	\N	{"id":"01a2acf0-f5b2-7691-acae-81c28ba80c58","key":"all","ecosystem":"npm","type":"virtual","url":null,"visibility":"public","members":["ours","default"],"blockedVersions":"steer","directAccess":true,"trustAuthorDates":true,"enabled":true,"hasAuth":false,"managedBy":null,"createdAt":"2026-12-25T11:23:22.398298Z","updatedAt":"2026-12-25T11:23:22.398298Z"}
12	2026-12-25 11:23:22.477499+00	admin@example.org	user	namespaces	namespace.created	@ours/*	01a2acf0-f5e7-7212-8d9c-581fefaf9bab	\N	{"id":"01a2acf0-f5e7-7212-8d9c-581fefaf9bab","ecosystem":"npm","pattern":"@ours/*","managedBy":null,"createdAt":"2026-12-25T11:23:22.469959Z","updatedAt":"2026-12-25T11:23:22.469959Z"}
13	2026-12-25 11:23:22.551684+00	admin@example.org	user	policies	policy.created	exploited	01a2acf0-f635-7329-b925-e081bbddd5c5	\N	{"id":"01a2acf0-f635-7329-b925-e081bbddd5c5","name":"exploited","decision":"BLOCK","mode":"enforce","priority":10,"conditions":{"allOf":[{"cvssMin":9.0},{"epssMin":0.5},{"knownExploited":true}]},"repositoryIds":[],"ecosystems":["npm"],"onUnknown":"block","enabled":true,"description":"","managedBy":null,"createdAt":"2026-12-25T11:23:22.541899Z","updatedAt":"2026-12-25T11:23:22.541899Z"}
14	2026-12-25 11:23:22.61289+00	admin@example.org	user	policies	policy.created	known-bad	01a2acf0-f673-7611-aaf3-e5e5ca72f386	\N	{"id":"01a2acf0-f673-7611-aaf3-e5e5ca72f386","name":"known-bad","decision":"BLOCK","mode":"enforce","priority":10,"conditions":{"packages":[{"name":"*","versions":">=6.6.6"}]},"repositoryIds":[],"ecosystems":[],"onUnknown":"block","enabled":true,"description":"","managedBy":null,"createdAt":"2026-12-25T11:23:22.600455Z","updatedAt":"2026-12-25T11:23:22.600455Z"}
15	2026-12-25 11:23:22.663566+00	admin@example.org	user	policies	policy.created	watch	01a2acf0-f6a6-7571-88ea-70890b14ffe3	\N	{"id":"01a2acf0-f6a6-7571-88ea-70890b14ffe3","name":"watch","decision":"BLOCK","mode":"monitor","priority":10,"conditions":{"releaseTypes":["stable"]},"repositoryIds":[],"ecosystems":[],"onUnknown":"block","enabled":true,"description":"","managedBy":null,"createdAt":"2026-12-25T11:23:22.651474Z","updatedAt":"2026-12-25T11:23:22.651474Z"}
16	2026-12-25 11:23:22.758344+00	admin@example.org	user	policies	policy.created	advisories	01a2acf0-f6f2-75f1-a5ae-682b17026169	\N	{"id":"01a2acf0-f6f2-75f1-a5ae-682b17026169","name":"advisories","decision":"WARN","mode":"enforce","priority":10,"conditions":{"advisories":["CVE-2020-0001"]},"repositoryIds":[],"ecosystems":[],"onUnknown":"block","enabled":false,"description":"","managedBy":null,"createdAt":"2026-12-25T11:23:22.724538Z","updatedAt":"2026-12-25T11:23:22.724538Z"}
28	2026-12-25 11:23:24.186003+00	developer@example.com	user	registry-tokens	registry_token.revoked	laptop	01a2acf0-fc66-7748-8c86-dbd07cc76535	{"id":"01a2acf0-fc66-7748-8c86-dbd07cc76535","name":"laptop","automatic":false,"createdAt":"2026-12-25T11:23:24Z","expiresAt":"2027-01-24T11:23:24Z"}	\N
17	2026-12-25 11:23:22.885443+00	admin@example.org	user	policies	policy.created	cooldown	01a2acf0-f77a-70d2-9810-4b8d518cad75	\N	{"id":"01a2acf0-f77a-70d2-9810-4b8d518cad75","name":"cooldown","decision":"WARN","mode":"enforce","priority":10,"conditions":{"youngerThan":"3d"},"repositoryIds":[],"ecosystems":[],"onUnknown":"block","enabled":false,"description":"","managedBy":null,"createdAt":"2026-12-25T11:23:22.852277Z","updatedAt":"2026-12-25T11:23:22.852277Z"}
20	2026-12-25 11:23:23.197524+00	admin@example.org	user	policies	policy.created	licences	01a2acf0-f8ae-722b-8dc6-61565a9ea87a	\N	{"id":"01a2acf0-f8ae-722b-8dc6-61565a9ea87a","name":"licences","decision":"WARN","mode":"enforce","priority":10,"conditions":{"licenses":{"allow":["MIT"],"allowUndeclared":true}},"repositoryIds":[],"ecosystems":[],"onUnknown":"block","enabled":false,"description":"","managedBy":null,"createdAt":"2026-12-25T11:23:23.169470Z","updatedAt":"2026-12-25T11:23:23.169470Z"}
30	2026-12-25 11:23:24.341581+00	developer@example.com	user	waivers	waiver.requested	waived@6.6.6	01a2acf0-fd26-749a-bb34-325b92c867fd	\N	{"id":"01a2acf0-fd26-749a-bb34-325b92c867fd","ecosystem":"npm","packageName":"waived","version":"6.6.6","reason":"no fix yet","expiresAt":"9000-01-01T00:00:00Z","policyIds":[],"status":"pending","requester":"developer@example.com","requesterId":"01a2acf0-fb7a-7108-8e21-16d7b6d36b3b","decidedBy":null,"decidedAt":null,"decisionReason":null,"exceptionId":null,"createdAt":"2026-12-25T11:23:24.312096Z","updatedAt":"2026-12-25T11:23:24.312096Z"}
18	2026-12-25 11:23:22.996832+00	admin@example.org	user	policies	policy.created	unmaintained	01a2acf0-f7f3-711a-9242-17a789d2b095	\N	{"id":"01a2acf0-f7f3-711a-9242-17a789d2b095","name":"unmaintained","decision":"WARN","mode":"enforce","priority":10,"conditions":{"unmaintainedFor":"730d"},"repositoryIds":[],"ecosystems":[],"onUnknown":"block","enabled":false,"description":"","managedBy":null,"createdAt":"2026-12-25T11:23:22.972770Z","updatedAt":"2026-12-25T11:23:22.972770Z"}
23	2026-12-25 11:23:23.44415+00	admin@example.org	user	exceptions	exception.created	excepted@6.6.6	01a2acf0-f9b2-7138-8eca-016f307a3b82	\N	{"id":"01a2acf0-f9b2-7138-8eca-016f307a3b82","ecosystem":"npm","packageName":"excepted","version":"6.6.6","expiresAt":"9000-01-01T00:00:00Z","reason":"needed by a test","repositoryIds":[],"policyIds":[],"managedBy":null,"createdAt":"2026-12-25T11:23:23.441307Z","updatedAt":"2026-12-25T11:23:23.441307Z"}
27	2026-12-25 11:23:24.142025+00	developer@example.com	user	registry-tokens	registry_token.created	laptop	01a2acf0-fc66-7748-8c86-dbd07cc76535	\N	{"id":"01a2acf0-fc66-7748-8c86-dbd07cc76535","name":"laptop","automatic":false,"createdAt":"2026-12-25T11:23:24Z","expiresAt":"2027-01-24T11:23:24Z"}
36	2026-12-25 11:23:24.639328+00	admin@example.org	user	artifact-cache	artifact_cache.purged	all files	\N	\N	{"all":true}
19	2026-12-25 11:23:23.103644+00	admin@example.org	user	policies	policy.created	deprecated	01a2acf0-f856-7131-8115-579dd39ab315	\N	{"id":"01a2acf0-f856-7131-8115-579dd39ab315","name":"deprecated","decision":"WARN","mode":"enforce","priority":10,"conditions":{"deprecated":true},"repositoryIds":[],"ecosystems":[],"onUnknown":"block","enabled":false,"description":"","managedBy":null,"createdAt":"2026-12-25T11:23:23.090056Z","updatedAt":"2026-12-25T11:23:23.090056Z"}
21	2026-12-25 11:23:23.291127+00	admin@example.org	user	policies	policy.created	scripts	01a2acf0-f912-70e6-bb9b-b13e362e169c	\N	{"id":"01a2acf0-f912-70e6-bb9b-b13e362e169c","name":"scripts","decision":"WARN","mode":"enforce","priority":10,"conditions":{"installScripts":"added"},"repositoryIds":[],"ecosystems":[],"onUnknown":"block","enabled":false,"description":"","managedBy":null,"createdAt":"2026-12-25T11:23:23.260320Z","updatedAt":"2026-12-25T11:23:23.260320Z"}
22	2026-12-25 11:23:23.37831+00	admin@example.org	user	policies	policy.created	provenance	01a2acf0-f961-75e6-8570-1dc3bdc70986	\N	{"id":"01a2acf0-f961-75e6-8570-1dc3bdc70986","name":"provenance","decision":"WARN","mode":"enforce","priority":10,"conditions":{"provenanceLost":true},"repositoryIds":[],"ecosystems":[],"onUnknown":"block","enabled":false,"description":"","managedBy":null,"createdAt":"2026-12-25T11:23:23.353864Z","updatedAt":"2026-12-25T11:23:23.353864Z"}
24	2026-12-25 11:23:23.501431+00	admin@example.org	user	malware	malware.added	listed	01a2acf0-f9e1-7437-a4a7-8a0cc600f35a	\N	{"id":"01a2acf0-f9e1-7437-a4a7-8a0cc600f35a","source":"manual","advisoryId":null,"aliases":[],"ecosystem":"npm","packageName":"listed","version":null,"affected":{"ranges":[{}],"versions":[]},"reason":"steals keys","status":"active","override":null,"createdBy":"admin@example.org","createdAt":"2026-12-25T11:23:23.475058Z"}
25	2026-12-25 11:23:23.65569+00	admin@example.org	user	users	user.created	auditor@example.com	01a2acf0-fa86-763e-a721-98f55e1b8c4d	\N	{"id":"01a2acf0-fa86-763e-a721-98f55e1b8c4d","email":"auditor@example.com","role":"auditor","disabled":false,"invited":false,"createdAt":"2026-12-25T11:23:23.653301Z","updatedAt":"2026-12-25T11:23:23.653301Z"}
26	2026-12-25 11:23:23.89933+00	admin@example.org	user	users	user.created	developer@example.com	01a2acf0-fb7a-7108-8e21-16d7b6d36b3b	\N	{"id":"01a2acf0-fb7a-7108-8e21-16d7b6d36b3b","email":"developer@example.com","role":"developer","disabled":false,"invited":false,"createdAt":"2026-12-25T11:23:23.895835Z","updatedAt":"2026-12-25T11:23:23.895835Z"}
29	2026-12-25 11:23:24.289421+00	developer@example.com	user	waivers	waiver.requested	wanted@6.6.6	01a2acf0-fced-70c6-a606-3a6d1be84012	\N	{"id":"01a2acf0-fced-70c6-a606-3a6d1be84012","ecosystem":"npm","packageName":"wanted","version":"6.6.6","reason":"no fix yet","expiresAt":"9000-01-01T00:00:00Z","policyIds":[],"status":"pending","requester":"developer@example.com","requesterId":"01a2acf0-fb7a-7108-8e21-16d7b6d36b3b","decidedBy":null,"decidedAt":null,"decisionReason":null,"exceptionId":null,"createdAt":"2026-12-25T11:23:24.251249Z","updatedAt":"2026-12-25T11:23:24.251249Z"}
31	2026-12-25 11:23:24.377463+00	admin@example.org	user	exceptions	exception.created	waived@6.6.6	01a2acf0-fd4b-7703-9831-6a92e9baa011	\N	{"id":"01a2acf0-fd4b-7703-9831-6a92e9baa011","ecosystem":"npm","packageName":"waived","version":"6.6.6","expiresAt":"9000-01-01T00:00:00Z","reason":"no fix yet","repositoryIds":[],"policyIds":[],"managedBy":null,"createdAt":"2026-12-25T11:23:24.361282Z","updatedAt":"2026-12-25T11:23:24.361282Z"}
32	2026-12-25 11:23:24.388104+00	admin@example.org	user	waivers	waiver.approved	waived@6.6.6	01a2acf0-fd26-749a-bb34-325b92c867fd	{"id":"01a2acf0-fd26-749a-bb34-325b92c867fd","ecosystem":"npm","packageName":"waived","version":"6.6.6","reason":"no fix yet","expiresAt":"9000-01-01T00:00:00Z","policyIds":[],"status":"pending","requester":"developer@example.com","requesterId":"01a2acf0-fb7a-7108-8e21-16d7b6d36b3b","decidedBy":null,"decidedAt":null,"decisionReason":null,"exceptionId":null,"createdAt":"2026-12-25T11:23:24.312096Z","updatedAt":"2026-12-25T11:23:24.312096Z"}	{"id":"01a2acf0-fd26-749a-bb34-325b92c867fd","ecosystem":"npm","packageName":"waived","version":"6.6.6","reason":"no fix yet","expiresAt":"9000-01-01T00:00:00Z","policyIds":[],"status":"approved","requester":"developer@example.com","requesterId":"01a2acf0-fb7a-7108-8e21-16d7b6d36b3b","decidedBy":"admin@example.org","decidedAt":"2026-12-25T11:23:24.363642Z","decisionReason":null,"exceptionId":"01a2acf0-fd4b-7703-9831-6a92e9baa011","createdAt":"2026-12-25T11:23:24.312096Z","updatedAt":"2026-12-25T11:23:24.387041Z"}
33	2026-12-25 11:23:24.480361+00	admin@example.org	user	webhooks	webhook.created	http://registry.example/hook?…	01a2acf0-fdbf-714c-a46c-b2a7857519fc	\N	{"name":null,"url":"http://registry.example/hook?…","events":["download.blocked"],"format":"standard","enabled":true,"hasAuth":false}
34	2026-12-25 11:23:24.543552+00	admin@example.org	user	log-streaming	stream_destination.created	logs	01a2acf0-fdfe-76b7-a5ea-c1ceed593406	\N	{"name":"logs","type":"splunk","url":"http://registry.example/splunk","index":null,"events":["download.blocked"],"enabled":true,"hasAuth":true}
35	2026-12-25 11:23:24.588449+00	admin@example.org	user	artifact-cache	artifact_cache.settings_changed	artifact cache	\N	{"enabled":null,"maxSizeGb":null,"maxFiles":null,"maxAgeDays":null,"maxIdleDays":null,"maxFileMb":null}	{"enabled":null,"maxSizeGb":null,"maxFiles":1000,"maxAgeDays":null,"maxIdleDays":null,"maxFileMb":null}
37	2026-12-25 11:23:24.70148+00	admin@example.org	user	service-accounts	service_account.created	pipeline	01a2acf0-fe85-711b-b22e-e60659209ef7	\N	{"id":"01a2acf0-fe85-711b-b22e-e60659209ef7","name":"pipeline","createdBy":"admin@example.org","createdAt":"2026-12-25T11:23:24.674483Z","keyRotatedAt":null,"previousKeyExpiresAt":null}
39	2026-12-25 11:23:25.439946+00	admin@example.org	user	service-accounts	service_account.created	releases	01a2acf1-017c-7544-9dad-87c2a3893416	\N	{"id":"01a2acf1-017c-7544-9dad-87c2a3893416","name":"releases","createdBy":"admin@example.org","createdAt":"2026-12-25T11:23:25.433547Z","keyRotatedAt":null,"previousKeyExpiresAt":null}
38	2026-12-25 11:23:24.788297+00	pipeline	serviceAccount	ci-tokens	ci_token.minted	pipeline	01a2acf0-fef1-746a-b602-967f0ac0a87b	\N	{"id":"01a2acf0-fef1-746a-b602-967f0ac0a87b","name":"pipeline","serviceAccountId":"01a2acf0-fe85-711b-b22e-e60659209ef7","serviceAccount":"pipeline","metadata":{"repository":"acme/shop"},"createdAt":"2026-12-25T11:23:24Z","expiresAt":"2026-12-25T12:23:24Z"}
\.
COPY public.block_counts (hour, ecosystem, package_key, policy_name, package_name, blocks) FROM stdin;
2026-12-25 11:00:00+00	npm	@ours/ui	Namespace protection	@ours/ui	1
2026-12-25 11:00:00+00	npm	any	known-bad	any	1
2026-12-25 11:00:00+00	npm	listed	Malware list	listed	1
2026-12-25 11:00:00+00	npm	reported	Malware list	reported	1
2026-12-25 11:00:00+00	npm	vulnerable	exploited	vulnerable	1
\.
COPY public.cache_purges (number, request) FROM stdin;
1	{"all": true}
\.
COPY public.cache_settings (settings, managed_by, only_row) FROM stdin;
{"enabled": null, "maxFiles": 1000, "maxFileMb": null, "maxSizeGb": null, "maxAgeDays": null, "maxIdleDays": null}	\N	t
\.
COPY public.ci_tokens (id, service_account_id, name, metadata, created_at, expires_at) FROM stdin;
01a2acf0-fef1-746a-b602-967f0ac0a87b	01a2acf0-fe85-711b-b22e-e60659209ef7	pipeline	{"repository": "acme/shop"}	2026-12-25 11:23:24+00	2026-12-25 12:23:24+00
\.
COPY public.displaced_defaults (repository_id, id, spec) FROM stdin;
\.
COPY public.download_counts (hour, ecosystem, allowed, warned, blocked, undecided, would_block) FROM stdin;
2026-12-25 11:00:00+00	pypi	1	0	0	0	1
2026-12-25 11:00:00+00	go	1	0	0	0	1
2026-12-25 11:00:00+00	maven	1	0	0	0	1
2026-12-25 11:00:00+00	nuget	1	0	0	0	1
2026-12-25 11:00:00+00	cargo	1	0	0	0	1
2026-12-25 11:00:00+00	composer	1	0	0	0	1
2026-12-25 11:00:00+00	rubygems	1	0	0	0	1
2026-12-25 11:00:00+00	npm	3	0	5	0	1
\.
COPY public.exceptions (id, identity, label, spec, managed_by, created_at, updated_at) FROM stdin;
01a2acf0-f9b2-7138-8eca-016f307a3b82	\N	excepted@6.6.6	{"reason": "needed by a test", "version": "6.6.6", "ecosystem": "npm", "expiresAt": "9000-01-01T00:00:00Z", "policyIds": [], "packageName": "excepted", "repositoryIds": []}	\N	2026-12-25 11:23:23.441307+00	2026-12-25 11:23:23.441307+00
01a2acf0-fd4b-7703-9831-6a92e9baa011	\N	waived@6.6.6	{"reason": "no fix yet", "version": "6.6.6", "ecosystem": "npm", "expiresAt": "9000-01-01T00:00:00Z", "policyIds": [], "packageName": "waived", "repositoryIds": []}	\N	2026-12-25 11:23:24.361282+00	2026-12-25 11:23:24.361282+00
\.
COPY public.exploitation (feed, cves, probabilities) FROM stdin;
epss	{CVE-2020-0001}	{0.9}
kev	{CVE-2020-0001}	{}
\.
COPY public.feeds (feed, generation, source, validator, synced_at, read_whole_at, published_at, records, skipped, error, failed_at) FROM stdin;
epss	1	http://registry.example/epss.csv	\N	2026-12-25 11:23:21.280835+00	2026-12-25 11:23:21.241728+00	\N	1	0	\N	\N
kev	1	http://registry.example/kev.json	\N	2026-12-25 11:23:21.29531+00	2026-12-25 11:23:21.270454+00	\N	1	0	\N	\N
osv-npm	1	http://registry.example/osv	\N	2026-12-25 11:23:21.361241+00	2026-12-25 11:23:21.290693+00	2024-01-01 00:00:00+00	2	0	\N	\N
\.
COPY public.generations (topic, generation) FROM stdin;
feeds	3
malware	1
configuration	16
artifact-cache	2
sightings	1
revocations	6
\.
COPY public.installation (id, only_row) FROM stdin;
589b534a-29bb-492c-8400-435fcb6eff1a	t
\.
COPY public.job_runs (id, job_id, kind, attempt, replica, state, started_at, finished_at, result, error) FROM stdin;
4	1fc9b887-3710-4a1b-a2c1-f60e2b995e5b	retention	1	gateway	succeeded	2026-12-25 11:23:21.262806+00	2026-12-25 11:23:21.389849+00	{"jobsKeptFrom": null, "auditKeptFrom": null, "ledgerKeptFrom": null, "deliveriesKeptFrom": null}	\N
1	93e401ae-f2aa-4ef5-b6df-efc95937b8ca	epss-sync	1	gateway	succeeded	2026-12-25 11:23:21.189535+00	2026-12-25 11:23:21.413289+00	{"epss": {"method": "whole", "records": 1, "skipped": 0}}	\N
3	1b92d823-031d-4d52-aaab-8d08968928da	osv-sync	1	gateway	succeeded	2026-12-25 11:23:21.235747+00	2026-12-25 11:23:21.469454+00	{"osv-npm": {"method": "whole", "records": 2, "skipped": 0}}	\N
2	0d854e98-368f-4f66-82c0-efb13c9cd44d	kev-sync	1	gateway	succeeded	2026-12-25 11:23:21.203122+00	2026-12-25 11:23:21.469285+00	{"kev": {"method": "whole", "records": 1, "skipped": 0}}	\N
\.
COPY public.job_schedules (kind, queue, every_seconds, paused, next_run_at) FROM stdin;
retention	maintenance	21600	f	2026-12-25 17:23:21.161285+00
epss-sync	feeds	21600	f	2026-12-25 17:23:21.161285+00
kev-sync	feeds	3600	f	2026-12-25 12:23:21.161285+00
osv-sync	feeds	1800	f	2026-12-25 11:53:21.161285+00
\.
COPY public.jobs (id, kind, queue, arguments, state, requested_by, created_at, run_at, finished_at, attempts, run_id, lease_until, progress, result, error) FROM stdin;
1fc9b887-3710-4a1b-a2c1-f60e2b995e5b	retention	maintenance	{}	succeeded	schedule	2026-12-25 11:23:21.161285+00	2026-12-25 11:23:21.161285+00	2026-12-25 11:23:21.389849+00	1	\N	\N	\N	{"jobsKeptFrom": null, "auditKeptFrom": null, "ledgerKeptFrom": null, "deliveriesKeptFrom": null}	\N
93e401ae-f2aa-4ef5-b6df-efc95937b8ca	epss-sync	feeds	{}	succeeded	schedule	2026-12-25 11:23:21.161285+00	2026-12-25 11:23:21.161285+00	2026-12-25 11:23:21.413289+00	1	\N	\N	\N	{"epss": {"method": "whole", "records": 1, "skipped": 0}}	\N
1b92d823-031d-4d52-aaab-8d08968928da	osv-sync	feeds	{}	succeeded	schedule	2026-12-25 11:23:21.161285+00	2026-12-25 11:23:21.161285+00	2026-12-25 11:23:21.469454+00	1	\N	\N	\N	{"osv-npm": {"method": "whole", "records": 2, "skipped": 0}}	\N
0d854e98-368f-4f66-82c0-efb13c9cd44d	kev-sync	feeds	{}	succeeded	schedule	2026-12-25 11:23:21.161285+00	2026-12-25 11:23:21.161285+00	2026-12-25 11:23:21.469285+00	1	\N	\N	\N	{"kev": {"method": "whole", "records": 1, "skipped": 0}}	\N
\.
COPY public.ledger_20261221 (at, id, status, ecosystem, repository, remote, package_name, package_key, version, version_key, file, decision, feature, policy_id, policy_name, reasons, exception_id, monitored, actor, token_name, metadata) FROM stdin;
2026-12-25 11:23:24.831824+00	01a2acf0-ff1d-70fe-836d-82f9a116bdce	403	npm	default	default	@ours/ui	@ours/ui	1.0.0	1.0.0	ui-1.0.0.tgz	BLOCK	namespace	\N	Namespace protection	["@ours/ui is in the reserved namespace @ours/*, so it may come only from an internal repository"]	\N	\N	pipeline	pipeline	{"repository":"acme/shop"}
2026-12-25 11:23:24.866387+00	01a2acf0-ff41-7546-b0cd-54959c62cf94	403	npm	default	default	any	any	6.6.6	6.6.6	any-6.6.6.tgz	BLOCK	policy	01a2acf0-f673-7611-aaf3-e5e5ca72f386	known-bad	["the policy lists * >=6.6.6"]	\N	\N	pipeline	pipeline	{"repository":"acme/shop"}
2026-12-25 11:23:24.875004+00	01a2acf0-ff4a-75d8-8767-63998eceb697	403	npm	default	default	listed	listed	1.0.0	1.0.0	listed-1.0.0.tgz	BLOCK	malware	\N	Malware list	["known malware (01a2acf0-f9e1-7437-a4a7-8a0cc600f35a): steals keys"]	\N	\N	pipeline	pipeline	{"repository":"acme/shop"}
2026-12-25 11:23:24.8904+00	01a2acf0-ff59-70b3-b8cc-a8982b9f076a	403	npm	default	default	reported	reported	1.0.0	1.0.0	reported-1.0.0.tgz	BLOCK	malware	\N	Malware list	["known malware (MAL-2024-1): it contains malicious code"]	\N	\N	pipeline	pipeline	{"repository":"acme/shop"}
2026-12-25 11:23:24.902577+00	01a2acf0-ff65-720b-a81f-c31fa5c502d3	403	npm	default	default	vulnerable	vulnerable	1.0.0	1.0.0	vulnerable-1.0.0.tgz	BLOCK	policy	01a2acf0-f635-7329-b925-e081bbddd5c5	exploited	["GHSA-0000-0000-0001 (CVE-2020-0001) has CVSS 9.0 and has EPSS 0.9 and is known to be exploited"]	\N	\N	pipeline	pipeline	{"repository":"acme/shop"}
2026-12-25 11:23:24.957571+00	01a2acf0-ff71-7091-8add-54b6985ead9a	200	npm	default	default	@acme/widget	@acme/widget	1.0.0	1.0.0	widget-1.0.0.tgz	ALLOW	policy	\N	\N	\N	\N	[{"policyId":"01a2acf0-f6a6-7571-88ea-70890b14ffe3","policyName":"watch","decision":"BLOCK","reasons":["1.0.0 is a stable release"]}]	pipeline	pipeline	{"repository":"acme/shop"}
2026-12-25 11:23:24.995744+00	01a2acf0-ffa9-70c4-b297-dccc7d356f25	200	pypi	default	default	acme-widget	acme-widget	1.0.0	1	acme_widget-1.0.0-py3-none-any.whl	ALLOW	policy	\N	\N	\N	\N	[{"policyId":"01a2acf0-f6a6-7571-88ea-70890b14ffe3","policyName":"watch","decision":"BLOCK","reasons":["1.0.0 is a stable release"]}]	pipeline	pipeline	{"repository":"acme/shop"}
2026-12-25 11:23:25.025597+00	01a2acf0-ffd5-7469-8a35-257b1d5bc000	200	go	default	default	example.com/Acme/widget	example.com/Acme/widget	v1.0.0	v1.0.0	v1.0.0.zip	ALLOW	policy	\N	\N	\N	\N	[{"policyId":"01a2acf0-f6a6-7571-88ea-70890b14ffe3","policyName":"watch","decision":"BLOCK","reasons":["v1.0.0 is a stable release"]}]	pipeline	pipeline	{"repository":"acme/shop"}
2026-12-25 11:23:25.073048+00	01a2acf0-fffd-7600-80df-f425441d9dd3	200	maven	default	default	com.acme:widget	com.acme:widget	1.0.0	1	widget-1.0.0.jar	ALLOW	policy	\N	\N	\N	\N	[{"policyId":"01a2acf0-f6a6-7571-88ea-70890b14ffe3","policyName":"watch","decision":"BLOCK","reasons":["1.0.0 is a stable release"]}]	pipeline	pipeline	{"repository":"acme/shop"}
2026-12-25 11:23:25.133794+00	01a2acf1-001e-7633-b891-d64fb0db2074	200	cargo	default	default	acme-widget	acme-widget	1.0.0	1.0.0	acme-widget-1.0.0.crate	ALLOW	policy	\N	\N	\N	\N	[{"policyId":"01a2acf0-f6a6-7571-88ea-70890b14ffe3","policyName":"watch","decision":"BLOCK","reasons":["1.0.0 is a stable release"]}]	pipeline	pipeline	{"repository":"acme/shop"}
2026-12-25 11:23:25.171651+00	01a2acf1-0057-701e-9d79-606993ee634d	200	nuget	default	default	acme.widget	acme.widget	1.0.0	1.0.0	acme.widget.1.0.0.nupkg	ALLOW	policy	\N	\N	\N	\N	[{"policyId":"01a2acf0-f6a6-7571-88ea-70890b14ffe3","policyName":"watch","decision":"BLOCK","reasons":["1.0.0 is a stable release"]}]	pipeline	pipeline	{"repository":"acme/shop"}
2026-12-25 11:23:25.24579+00	01a2acf1-007f-7531-881a-37c29cca3d3f	200	composer	default	default	acme/widget	acme/widget	1.0.0	1	b7bb8725638af78e5ca7885fe72d05a1a3a5eb58.zip	ALLOW	policy	\N	\N	\N	\N	[{"policyId":"01a2acf0-f6a6-7571-88ea-70890b14ffe3","policyName":"watch","decision":"BLOCK","reasons":["1.0.0 is a stable release"]}]	pipeline	pipeline	{"repository":"acme/shop"}
2026-12-25 11:23:25.306616+00	01a2acf1-00da-772b-acf3-e4aa140e271d	200	rubygems	default	default	acme-widget	acme-widget	1.0.0	1	acme-widget-1.0.0.gem	ALLOW	policy	\N	\N	\N	\N	[{"policyId":"01a2acf0-f6a6-7571-88ea-70890b14ffe3","policyName":"watch","decision":"BLOCK","reasons":["1.0.0 is a stable release"]}]	pipeline	pipeline	{"repository":"acme/shop"}
2026-12-25 11:23:25.361623+00	01a2acf1-010e-75ab-90ca-5708831ff1ff	200	npm	default	default	excepted	excepted	6.6.6	6.6.6	excepted-6.6.6.tgz	ALLOW	policy	\N	\N	["allowed by exception 01a2acf0-f9b2-7138-8eca-016f307a3b82"]	01a2acf0-f9b2-7138-8eca-016f307a3b82	\N	pipeline	pipeline	{"repository":"acme/shop"}
2026-12-25 11:23:25.39893+00	01a2acf1-013e-7533-931f-e51ea636b004	200	npm	default	default	waived	waived	6.6.6	6.6.6	waived-6.6.6.tgz	ALLOW	policy	\N	\N	["allowed by exception 01a2acf0-fd4b-7703-9831-6a92e9baa011"]	01a2acf0-fd4b-7703-9831-6a92e9baa011	\N	pipeline	pipeline	{"repository":"acme/shop"}
\.
COPY public.malware_entries (id, ecosystem, package, package_key, version, version_key, affected, reason, created_by, created_at) FROM stdin;
01a2acf0-f9e1-7437-a4a7-8a0cc600f35a	npm	listed	listed	\N	*	{"ranges":[{}],"versions":[]}	steals keys	admin@example.org	2026-12-25 11:23:23.475058+00
\.
COPY public.malware_overrides (entry_id, record, ecosystem, package, affected, reason, created_by, created_at) FROM stdin;
\.
COPY public.manifest_source (only_row, gateway) FROM stdin;
\.
COPY public.monitor_matches (policy_id, key, day, ecosystem, package_key, version_key, repository, actor, project, package_name, version, reasons, downloads, first_seen_at, last_seen_at) FROM stdin;
01a2acf0-f6a6-7571-88ea-70890b14ffe3	m28PZct1Gvs4Y2A1BYaI5A	2026-12-25	npm	@acme/widget	1.0.0	default	pipeline	acme/shop	@acme/widget	1.0.0	["1.0.0 is a stable release"]	1	2026-12-25 11:23:24.957571+00	2026-12-25 11:23:24.957571+00
01a2acf0-f6a6-7571-88ea-70890b14ffe3	p8CNOvYkdKEVnpZw4y3Gkw	2026-12-25	pypi	acme-widget	1	default	pipeline	acme/shop	acme-widget	1.0.0	["1.0.0 is a stable release"]	1	2026-12-25 11:23:24.995744+00	2026-12-25 11:23:24.995744+00
01a2acf0-f6a6-7571-88ea-70890b14ffe3	3xZ0Fm/9Cv1vdPOpPMdzcg	2026-12-25	maven	com.acme:widget	1	default	pipeline	acme/shop	com.acme:widget	1.0.0	["1.0.0 is a stable release"]	1	2026-12-25 11:23:25.073049+00	2026-12-25 11:23:25.073049+00
01a2acf0-f6a6-7571-88ea-70890b14ffe3	WsdNbuItJCwcQuPvnSW+jA	2026-12-25	rubygems	acme-widget	1	default	pipeline	acme/shop	acme-widget	1.0.0	["1.0.0 is a stable release"]	1	2026-12-25 11:23:25.306617+00	2026-12-25 11:23:25.306617+00
01a2acf0-f6a6-7571-88ea-70890b14ffe3	ej90v8Hq4p0DrvCqQw+TOg	2026-12-25	cargo	acme-widget	1.0.0	default	pipeline	acme/shop	acme-widget	1.0.0	["1.0.0 is a stable release"]	1	2026-12-25 11:23:25.133794+00	2026-12-25 11:23:25.133794+00
01a2acf0-f6a6-7571-88ea-70890b14ffe3	oYhx5QZsf3jSVc4kwsctbA	2026-12-25	composer	acme/widget	1	default	pipeline	acme/shop	acme/widget	1.0.0	["1.0.0 is a stable release"]	1	2026-12-25 11:23:25.24579+00	2026-12-25 11:23:25.24579+00
01a2acf0-f6a6-7571-88ea-70890b14ffe3	pRgWNz8VPkj+0XyfCCbZ8w	2026-12-25	nuget	acme.widget	1.0.0	default	pipeline	acme/shop	acme.widget	1.0.0	["1.0.0 is a stable release"]	1	2026-12-25 11:23:25.171652+00	2026-12-25 11:23:25.171652+00
01a2acf0-f6a6-7571-88ea-70890b14ffe3	yCHtneIXA1IUHbNw02jtLA	2026-12-25	go	example.com/Acme/widget	v1.0.0	default	pipeline	acme/shop	example.com/Acme/widget	v1.0.0	["v1.0.0 is a stable release"]	1	2026-12-25 11:23:25.025597+00	2026-12-25 11:23:25.025597+00
\.
COPY public.namespaces (id, identity, label, spec, managed_by, created_at, updated_at) FROM stdin;
01a2acf0-f5e7-7212-8d9c-581fefaf9bab	npm/@ours/*	@ours/*	{"pattern": "@ours/*", "ecosystem": "npm"}	\N	2026-12-25 11:23:22.469959+00	2026-12-25 11:23:22.469959+00
\.
COPY public.osv_entries (id, ecosystem, package, package_key, entry_id, vulnerability, malware, published, affected, aliases, severity, summary) FROM stdin;
MAL-2024-1	npm	reported	reported	c46cb226-adc8-8df9-a49b-839b301007c8	f	t	2024-01-01 00:00:00+00	{"ranges":[],"versions":["1.0.0"]}	[]	{"basis":"label","tenths":90}	
GHSA-0000-0000-0001	npm	vulnerable	vulnerable	d0f6d4a9-f331-8b27-8b9b-e3df8ce72450	t	f	2024-01-01 00:00:00+00	{"ranges":[],"versions":["1.0.0"]}	["CVE-2020-0001"]	{"basis":"label","tenths":90}	
\.
COPY public.osv_records (id, ecosystem, modified, digest) FROM stdin;
MAL-2024-1	npm	2024-01-01 00:00:00+00	703231179141725937
GHSA-0000-0000-0001	npm	2024-01-01 00:00:00+00	-6756626243816550346
\.
COPY public.password_links (sha256, user_id, purpose, expires_at) FROM stdin;
\.
COPY public.policies (id, identity, label, spec, managed_by, created_at, updated_at) FROM stdin;
01a2acf0-f635-7329-b925-e081bbddd5c5	exploited	exploited	{"mode": "enforce", "name": "exploited", "enabled": true, "decision": "BLOCK", "priority": 10, "onUnknown": "block", "conditions": {"allOf": [{"cvssMin": 9.0}, {"epssMin": 0.5}, {"knownExploited": true}]}, "ecosystems": ["npm"], "description": "", "repositoryIds": []}	\N	2026-12-25 11:23:22.541899+00	2026-12-25 11:23:22.541899+00
01a2acf0-f673-7611-aaf3-e5e5ca72f386	known-bad	known-bad	{"mode": "enforce", "name": "known-bad", "enabled": true, "decision": "BLOCK", "priority": 10, "onUnknown": "block", "conditions": {"packages": [{"name": "*", "versions": ">=6.6.6"}]}, "ecosystems": [], "description": "", "repositoryIds": []}	\N	2026-12-25 11:23:22.600455+00	2026-12-25 11:23:22.600455+00
01a2acf0-f6a6-7571-88ea-70890b14ffe3	watch	watch	{"mode": "monitor", "name": "watch", "enabled": true, "decision": "BLOCK", "priority": 10, "onUnknown": "block", "conditions": {"releaseTypes": ["stable"]}, "ecosystems": [], "description": "", "repositoryIds": []}	\N	2026-12-25 11:23:22.651474+00	2026-12-25 11:23:22.651474+00
01a2acf0-f6f2-75f1-a5ae-682b17026169	advisories	advisories	{"mode": "enforce", "name": "advisories", "enabled": false, "decision": "WARN", "priority": 10, "onUnknown": "block", "conditions": {"advisories": ["CVE-2020-0001"]}, "ecosystems": [], "description": "", "repositoryIds": []}	\N	2026-12-25 11:23:22.724538+00	2026-12-25 11:23:22.724538+00
01a2acf0-f77a-70d2-9810-4b8d518cad75	cooldown	cooldown	{"mode": "enforce", "name": "cooldown", "enabled": false, "decision": "WARN", "priority": 10, "onUnknown": "block", "conditions": {"youngerThan": "3d"}, "ecosystems": [], "description": "", "repositoryIds": []}	\N	2026-12-25 11:23:22.852277+00	2026-12-25 11:23:22.852277+00
01a2acf0-f7f3-711a-9242-17a789d2b095	unmaintained	unmaintained	{"mode": "enforce", "name": "unmaintained", "enabled": false, "decision": "WARN", "priority": 10, "onUnknown": "block", "conditions": {"unmaintainedFor": "730d"}, "ecosystems": [], "description": "", "repositoryIds": []}	\N	2026-12-25 11:23:22.97277+00	2026-12-25 11:23:22.97277+00
01a2acf0-f856-7131-8115-579dd39ab315	deprecated	deprecated	{"mode": "enforce", "name": "deprecated", "enabled": false, "decision": "WARN", "priority": 10, "onUnknown": "block", "conditions": {"deprecated": true}, "ecosystems": [], "description": "", "repositoryIds": []}	\N	2026-12-25 11:23:23.090056+00	2026-12-25 11:23:23.090056+00
01a2acf0-f8ae-722b-8dc6-61565a9ea87a	licences	licences	{"mode": "enforce", "name": "licences", "enabled": false, "decision": "WARN", "priority": 10, "onUnknown": "block", "conditions": {"licenses": {"allow": ["MIT"], "allowUndeclared": true}}, "ecosystems": [], "description": "", "repositoryIds": []}	\N	2026-12-25 11:23:23.16947+00	2026-12-25 11:23:23.16947+00
01a2acf0-f912-70e6-bb9b-b13e362e169c	scripts	scripts	{"mode": "enforce", "name": "scripts", "enabled": false, "decision": "WARN", "priority": 10, "onUnknown": "block", "conditions": {"installScripts": "added"}, "ecosystems": [], "description": "", "repositoryIds": []}	\N	2026-12-25 11:23:23.26032+00	2026-12-25 11:23:23.26032+00
01a2acf0-f961-75e6-8570-1dc3bdc70986	provenance	provenance	{"mode": "enforce", "name": "provenance", "enabled": false, "decision": "WARN", "priority": 10, "onUnknown": "block", "conditions": {"provenanceLost": true}, "ecosystems": [], "description": "", "repositoryIds": []}	\N	2026-12-25 11:23:23.353864+00	2026-12-25 11:23:23.353864+00
\.
COPY public.receivers (id, kind, label, spec, has_auth, created_at, updated_at, lease, leased_until, retry_at, failures, last_error, last_success_at, delivered, dropped) FROM stdin;
01a2acf0-fdfe-76b7-a5ea-c1ceed593406	stream	logs	{"url": "http://registry.example/splunk", "name": "logs", "type": "splunk", "index": null, "events": ["download.blocked"], "enabled": true}	t	2026-12-25 11:23:24.537295+00	2026-12-25 11:23:24.537295+00	25bb0b99-ca80-4b04-8ecf-51f97622e856	2026-12-25 11:23:25.20934+00	2026-12-25 11:23:26.205791+00	1	answered 404 Not Found	\N	0	0
01a2acf0-fdbf-714c-a46c-b2a7857519fc	webhook	http://registry.example/hook?…	{"url": "http://registry.example/hook?…", "name": null, "events": ["download.blocked"], "format": "standard", "enabled": true}	f	2026-12-25 11:23:24.478009+00	2026-12-25 11:23:24.478009+00	25bb0b99-ca80-4b04-8ecf-51f97622e856	2026-12-25 11:23:25.295677+00	\N	0	\N	2026-12-25 11:23:25.233544+00	5	0
\.
COPY public.registry_tokens (id, user_id, token_epoch, name, automatic, created_at, expires_at) FROM stdin;
01a2acf0-f49c-7059-aeee-fd7a794e50c5	01a2acf0-f36a-71ef-99c5-5ef684951587	0	Sign-in	t	2026-12-25 11:23:22+00	2027-01-24 11:23:22+00
01a2acf0-fb0f-7460-85af-4f43ba21cb55	01a2acf0-fa86-763e-a721-98f55e1b8c4d	0	Sign-in	t	2026-12-25 11:23:23+00	2027-01-24 11:23:23+00
01a2acf0-fc45-7159-8f0a-cc1c451b98cb	01a2acf0-fb7a-7108-8e21-16d7b6d36b3b	0	Sign-in	t	2026-12-25 11:23:24+00	2027-01-24 11:23:24+00
\.
COPY public.repositories (id, identity, label, spec, managed_by, created_at, updated_at) FROM stdin;
01a2acf0-f387-774f-a911-792d3ed20baf	npm/default	npm/default	{"key": "default", "url": "http://registry.example/npm/", "type": "remote", "enabled": true, "members": [], "ecosystem": "npm", "visibility": "public", "directAccess": true, "blockedVersions": "steer", "trustAuthorDates": true}	\N	2026-12-25 11:23:21.831012+00	2026-12-25 11:23:21.831012+00
01a2acf0-f39d-70fc-8919-a50c2be2e479	pypi/default	pypi/default	{"key": "default", "url": "http://registry.example/pypi/simple/", "type": "remote", "enabled": true, "members": [], "ecosystem": "pypi", "visibility": "public", "directAccess": true, "blockedVersions": "steer", "trustAuthorDates": true}	\N	2026-12-25 11:23:21.831012+00	2026-12-25 11:23:21.831012+00
01a2acf0-f3af-733c-86f2-95d47ef03de2	go/default	go/default	{"key": "default", "url": "http://registry.example/go/", "type": "remote", "enabled": true, "members": [], "ecosystem": "go", "visibility": "public", "directAccess": true, "blockedVersions": "steer", "trustAuthorDates": true}	\N	2026-12-25 11:23:21.831012+00	2026-12-25 11:23:21.831012+00
01a2acf0-f3c6-7734-aa12-9b2ce4749049	maven/default	maven/default	{"key": "default", "url": "http://registry.example/maven/", "type": "remote", "enabled": true, "members": [], "ecosystem": "maven", "visibility": "public", "directAccess": true, "blockedVersions": "steer", "trustAuthorDates": true}	\N	2026-12-25 11:23:21.831012+00	2026-12-25 11:23:21.831012+00
01a2acf0-f3d9-7101-9319-1948ef6c00fa	nuget/default	nuget/default	{"key": "default", "url": "http://registry.example/nuget/v3/index.json", "type": "remote", "enabled": true, "members": [], "ecosystem": "nuget", "visibility": "public", "directAccess": true, "blockedVersions": "steer", "trustAuthorDates": true}	\N	2026-12-25 11:23:21.831012+00	2026-12-25 11:23:21.831012+00
01a2acf0-f3e0-706a-9818-c08f7c489502	cargo/default	cargo/default	{"key": "default", "url": "http://registry.example/cargo/", "type": "remote", "enabled": true, "members": [], "ecosystem": "cargo", "visibility": "public", "directAccess": true, "blockedVersions": "steer", "trustAuthorDates": true}	\N	2026-12-25 11:23:21.831012+00	2026-12-25 11:23:21.831012+00
01a2acf0-f3ed-75fd-906d-759b308ff0aa	composer/default	composer/default	{"key": "default", "url": "http://registry.example/composer/", "type": "remote", "enabled": true, "members": [], "ecosystem": "composer", "visibility": "public", "directAccess": true, "blockedVersions": "steer", "trustAuthorDates": true}	\N	2026-12-25 11:23:21.831012+00	2026-12-25 11:23:21.831012+00
01a2acf0-f3ef-7510-8061-c467fe8052dc	rubygems/default	rubygems/default	{"key": "default", "url": "http://registry.example/rubygems/", "type": "remote", "enabled": true, "members": [], "ecosystem": "rubygems", "visibility": "public", "directAccess": true, "blockedVersions": "steer", "trustAuthorDates": true}	\N	2026-12-25 11:23:21.831012+00	2026-12-25 11:23:21.831012+00
01a2acf0-f4c5-7472-a7b4-131fd9f29ed4	npm/ours	npm/ours	{"key": "ours", "url": "http://registry.example/internal/", "type": "remote", "enabled": true, "members": [], "ecosystem": "npm", "visibility": "internal", "directAccess": true, "blockedVersions": "steer", "trustAuthorDates": true}	\N	2026-12-25 11:23:22.16599+00	2026-12-25 11:23:22.16599+00
01a2acf0-f5b2-7691-acae-81c28ba80c58	npm/all	npm/all	{"key": "all", "url": null, "type": "virtual", "enabled": true, "members": ["ours", "default"], "ecosystem": "npm", "visibility": "public", "directAccess": true, "blockedVersions": "steer", "trustAuthorDates": true}	\N	2026-12-25 11:23:22.398298+00	2026-12-25 11:23:22.398298+00
\.
COPY public.revocations (id, until) FROM stdin;
01a2acf0-fc66-7748-8c86-dbd07cc76535	2027-01-24 11:23:24+00
\.
COPY public.secrets (owner, sealed) FROM stdin;
01a2acf0-f4c5-7472-a7b4-131fd9f29ed4	\\x016629b81147070ab4a7960a92b91496c3a99720a9459bc0f4e2a24d1b8f44d1950103c64fdde7fa52247232e0aea356d18c89262b66168c10d1a80f78ee89
01a2acf0-fdbf-714c-a46c-b2a7857519fc	\\x01c3410feacfe0850af61926cf861f99fa727a19078fd00fae7b3dd7187af69c636747bed8113b8117aa24856a6a6de08b45a5bbf49f61bd3d4d18939cc6fdb32c39f3c3ae50fa10bb10e5f475e2876614e0f4cd63de60912e7b237847529ebe6a23fca92993fd91a29f711833222147e1f3b1dccc3cfbefaf3fed03e4871b720720a6864fb009a654496484f6f7c6fd75627b4ff3127f5b56b3427e781fd9b90d1d2041effe2744
01a2acf0-fdfe-76b7-a5ea-c1ceed593406	\\x01fcff5ea14575dec7dbc1f20cfe82b26f6c6ac259dad6725a0ad888d9563ee90fd3cfb27a2ed7963bdf908f29982cc542e23c448a4b0450c85ac610c5892c7639bbc213d994991cfe2db653c75f50627584aa12c7918c40c1506f45602ee3ba0bcf2fc9b2d22a620e71c0a9b4aeb9717082f834c1c98f81db1c63c716a7
\.
COPY public.service_account_keys (sha256, service_account_id, expires_at) FROM stdin;
\\x720750004cd95f501cc2b830b9fdc787e3b78772b6c6a538757114deb14e5d0c	01a2acf0-fe85-711b-b22e-e60659209ef7	\N
\\xcb804d84993f397226ff227f4efc5e353090753b18795fbbb9461ab1002e2c60	01a2acf1-017c-7544-9dad-87c2a3893416	\N
\.
COPY public.service_accounts (id, name, created_by, created_at, key_rotated_at, previous_key_expires_at) FROM stdin;
01a2acf0-fe85-711b-b22e-e60659209ef7	pipeline	admin@example.org	2026-12-25 11:23:24.674483+00	\N	\N
01a2acf1-017c-7544-9dad-87c2a3893416	releases	admin@example.org	2026-12-25 11:23:25.433547+00	\N	\N
\.
COPY public.sightings (generation, registry, package_key, seen_at, versions) FROM stdin;
1	http://registry.example/composer/	acme/widget	2026-12-25 11:23:25.412885+00	{1.0.0}
\.
COPY public.stream_backlog (receiver_id, id, events, lines, queued_at) FROM stdin;
01a2acf0-fdfe-76b7-a5ea-c1ceed593406	1	5	{"id":"01a2acf0-ff1d-70fe-836d-82f9a116bdce","type":"download.blocked","timestamp":"2026-12-25T11:23:24.831824085Z","data":{"id":"01a2acf0-ff1d-70fe-836d-82f9a116bdce","at":"2026-12-25T11:23:24.831824085Z","ecosystem":"npm","repository":"default","remote":"default","packageName":"@ours/ui","version":"1.0.0","file":"ui-1.0.0.tgz","decision":"BLOCK","feature":"namespace","policyId":null,"policyName":"Namespace protection","reasons":["@ours/ui is in the reserved namespace @ours/*, so it may come only from an internal repository"],"exceptionId":null,"monitored":[],"status":403,"actor":"pipeline","tokenName":"pipeline","metadata":{"repository":"acme/shop"}}}\n{"id":"01a2acf0-ff41-7546-b0cd-54959c62cf94","type":"download.blocked","timestamp":"2026-12-25T11:23:24.866387880Z","data":{"id":"01a2acf0-ff41-7546-b0cd-54959c62cf94","at":"2026-12-25T11:23:24.866387880Z","ecosystem":"npm","repository":"default","remote":"default","packageName":"any","version":"6.6.6","file":"any-6.6.6.tgz","decision":"BLOCK","feature":"policy","policyId":"01a2acf0-f673-7611-aaf3-e5e5ca72f386","policyName":"known-bad","reasons":["the policy lists * >=6.6.6"],"exceptionId":null,"monitored":[],"status":403,"actor":"pipeline","tokenName":"pipeline","metadata":{"repository":"acme/shop"}}}\n{"id":"01a2acf0-ff4a-75d8-8767-63998eceb697","type":"download.blocked","timestamp":"2026-12-25T11:23:24.875004041Z","data":{"id":"01a2acf0-ff4a-75d8-8767-63998eceb697","at":"2026-12-25T11:23:24.875004041Z","ecosystem":"npm","repository":"default","remote":"default","packageName":"listed","version":"1.0.0","file":"listed-1.0.0.tgz","decision":"BLOCK","feature":"malware","policyId":null,"policyName":"Malware list","reasons":["known malware (01a2acf0-f9e1-7437-a4a7-8a0cc600f35a): steals keys"],"exceptionId":null,"monitored":[],"status":403,"actor":"pipeline","tokenName":"pipeline","metadata":{"repository":"acme/shop"}}}\n{"id":"01a2acf0-ff59-70b3-b8cc-a8982b9f076a","type":"download.blocked","timestamp":"2026-12-25T11:23:24.890400294Z","data":{"id":"01a2acf0-ff59-70b3-b8cc-a8982b9f076a","at":"2026-12-25T11:23:24.890400294Z","ecosystem":"npm","repository":"default","remote":"default","packageName":"reported","version":"1.0.0","file":"reported-1.0.0.tgz","decision":"BLOCK","feature":"malware","policyId":null,"policyName":"Malware list","reasons":["known malware (MAL-2024-1): it contains malicious code"],"exceptionId":null,"monitored":[],"status":403,"actor":"pipeline","tokenName":"pipeline","metadata":{"repository":"acme/shop"}}}\n{"id":"01a2acf0-ff65-720b-a81f-c31fa5c502d3","type":"download.blocked","timestamp":"2026-12-25T11:23:24.902577670Z","data":{"id":"01a2acf0-ff65-720b-a81f-c31fa5c502d3","at":"2026-12-25T11:23:24.902577670Z","ecosystem":"npm","repository":"default","remote":"default","packageName":"vulnerable","version":"1.0.0","file":"vulnerable-1.0.0.tgz","decision":"BLOCK","feature":"policy","policyId":"01a2acf0-f635-7329-b925-e081bbddd5c5","policyName":"exploited","reasons":["GHSA-0000-0000-0001 (CVE-2020-0001) has CVSS 9.0 and has EPSS 0.9 and is known to be exploited"],"exceptionId":null,"monitored":[],"status":403,"actor":"pipeline","tokenName":"pipeline","metadata":{"repository":"acme/shop"}}}	2026-12-25 11:23:25.058032+00
\.
COPY public.users (id, email, password_hash, role, disabled, token_epoch, created_at, updated_at, invited) FROM stdin;
01a2acf0-f36a-71ef-99c5-5ef684951587	admin@example.org	$argon2id$v=19$m=19456,t=2,p=1$B3+O6WXsrF6iHo0j7RSJKQ$68Ui0MqbOiKFv3nXss7h9UUa4app0L802iB38TFLkAM	security	f	0	2026-12-25 11:23:21.831012+00	2026-12-25 11:23:21.831012+00	f
01a2acf0-fa86-763e-a721-98f55e1b8c4d	auditor@example.com	$argon2id$v=19$m=19456,t=2,p=1$ESC6TC0lgZWgOLqNlp7HoQ$a4uDTUG7qa0NwbOhGuqVZ1oeyamfEDC0jkXJziOVRLE	auditor	f	0	2026-12-25 11:23:23.653301+00	2026-12-25 11:23:23.653301+00	f
01a2acf0-fb7a-7108-8e21-16d7b6d36b3b	developer@example.com	$argon2id$v=19$m=19456,t=2,p=1$JHSUn+bpSIl18zW8WEyMXA$FhM0iWZOLnRs9kI8eqnh2tgQel46ahUFpwe98Zx9g8M	developer	f	0	2026-12-25 11:23:23.895835+00	2026-12-25 11:23:23.895835+00	f
\.
COPY public.waiver_requests (id, requester_id, requester, spec, status, decided_by, decided_at, decision_reason, exception_id, created_at, updated_at) FROM stdin;
01a2acf0-fced-70c6-a606-3a6d1be84012	01a2acf0-fb7a-7108-8e21-16d7b6d36b3b	developer@example.com	{"reason": "no fix yet", "version": "6.6.6", "ecosystem": "npm", "expiresAt": "9000-01-01T00:00:00Z", "policyIds": [], "packageName": "wanted"}	pending	\N	\N	\N	\N	2026-12-25 11:23:24.251249+00	2026-12-25 11:23:24.251249+00
01a2acf0-fd26-749a-bb34-325b92c867fd	01a2acf0-fb7a-7108-8e21-16d7b6d36b3b	developer@example.com	{"reason": "no fix yet", "version": "6.6.6", "ecosystem": "npm", "expiresAt": "9000-01-01T00:00:00Z", "policyIds": [], "packageName": "waived"}	approved	admin@example.org	2026-12-25 11:23:24.363642+00	\N	01a2acf0-fd4b-7703-9831-6a92e9baa011	2026-12-25 11:23:24.312096+00	2026-12-25 11:23:24.387041+00
\.
COPY public.webhook_deliveries (id, receiver_id, type, event, state, failures, attempts, queued_at, next_attempt_at) FROM stdin;
01a2acf1-002e-7706-b4ac-945ee9e2b18e	01a2acf0-fdbf-714c-a46c-b2a7857519fc	download.blocked	{"id":"01a2acf0-ff1d-70fe-836d-82f9a116bdce","type":"download.blocked","timestamp":"2026-12-25T11:23:24.831824085Z","data":{"id":"01a2acf0-ff1d-70fe-836d-82f9a116bdce","at":"2026-12-25T11:23:24.831824085Z","ecosystem":"npm","repository":"default","remote":"default","packageName":"@ours/ui","version":"1.0.0","file":"ui-1.0.0.tgz","decision":"BLOCK","feature":"namespace","policyId":null,"policyName":"Namespace protection","reasons":["@ours/ui is in the reserved namespace @ours/*, so it may come only from an internal repository"],"exceptionId":null,"monitored":[],"status":403,"actor":"pipeline","tokenName":"pipeline","metadata":{"repository":"acme/shop"}}}	delivered	0	[{"at": "2026-12-25T11:23:25.197988274Z", "error": null, "status": 200, "delivered": true, "durationMs": 12}]	2026-12-25 11:23:25.058032+00	\N
01a2acf1-002f-717d-b319-703fdca2e37e	01a2acf0-fdbf-714c-a46c-b2a7857519fc	download.blocked	{"id":"01a2acf0-ff41-7546-b0cd-54959c62cf94","type":"download.blocked","timestamp":"2026-12-25T11:23:24.866387880Z","data":{"id":"01a2acf0-ff41-7546-b0cd-54959c62cf94","at":"2026-12-25T11:23:24.866387880Z","ecosystem":"npm","repository":"default","remote":"default","packageName":"any","version":"6.6.6","file":"any-6.6.6.tgz","decision":"BLOCK","feature":"policy","policyId":"01a2acf0-f673-7611-aaf3-e5e5ca72f386","policyName":"known-bad","reasons":["the policy lists * >=6.6.6"],"exceptionId":null,"monitored":[],"status":403,"actor":"pipeline","tokenName":"pipeline","metadata":{"repository":"acme/shop"}}}	delivered	0	[{"at": "2026-12-25T11:23:25.198549726Z", "error": null, "status": 200, "delivered": true, "durationMs": 31}]	2026-12-25 11:23:25.058032+00	\N
01a2acf1-002f-717d-b319-704004e17fa0	01a2acf0-fdbf-714c-a46c-b2a7857519fc	download.blocked	{"id":"01a2acf0-ff4a-75d8-8767-63998eceb697","type":"download.blocked","timestamp":"2026-12-25T11:23:24.875004041Z","data":{"id":"01a2acf0-ff4a-75d8-8767-63998eceb697","at":"2026-12-25T11:23:24.875004041Z","ecosystem":"npm","repository":"default","remote":"default","packageName":"listed","version":"1.0.0","file":"listed-1.0.0.tgz","decision":"BLOCK","feature":"malware","policyId":null,"policyName":"Malware list","reasons":["known malware (01a2acf0-f9e1-7437-a4a7-8a0cc600f35a): steals keys"],"exceptionId":null,"monitored":[],"status":403,"actor":"pipeline","tokenName":"pipeline","metadata":{"repository":"acme/shop"}}}	delivered	0	[{"at": "2026-12-25T11:23:25.198943917Z", "error": null, "status": 200, "delivered": true, "durationMs": 24}]	2026-12-25 11:23:25.058032+00	\N
01a2acf1-002f-717d-b319-7041ff5ca4eb	01a2acf0-fdbf-714c-a46c-b2a7857519fc	download.blocked	{"id":"01a2acf0-ff59-70b3-b8cc-a8982b9f076a","type":"download.blocked","timestamp":"2026-12-25T11:23:24.890400294Z","data":{"id":"01a2acf0-ff59-70b3-b8cc-a8982b9f076a","at":"2026-12-25T11:23:24.890400294Z","ecosystem":"npm","repository":"default","remote":"default","packageName":"reported","version":"1.0.0","file":"reported-1.0.0.tgz","decision":"BLOCK","feature":"malware","policyId":null,"policyName":"Malware list","reasons":["known malware (MAL-2024-1): it contains malicious code"],"exceptionId":null,"monitored":[],"status":403,"actor":"pipeline","tokenName":"pipeline","metadata":{"repository":"acme/shop"}}}	delivered	0	[{"at": "2026-12-25T11:23:25.199286831Z", "error": null, "status": 200, "delivered": true, "durationMs": 23}]	2026-12-25 11:23:25.058032+00	\N
01a2acf1-002f-717d-b319-70426b19bda8	01a2acf0-fdbf-714c-a46c-b2a7857519fc	download.blocked	{"id":"01a2acf0-ff65-720b-a81f-c31fa5c502d3","type":"download.blocked","timestamp":"2026-12-25T11:23:24.902577670Z","data":{"id":"01a2acf0-ff65-720b-a81f-c31fa5c502d3","at":"2026-12-25T11:23:24.902577670Z","ecosystem":"npm","repository":"default","remote":"default","packageName":"vulnerable","version":"1.0.0","file":"vulnerable-1.0.0.tgz","decision":"BLOCK","feature":"policy","policyId":"01a2acf0-f635-7329-b925-e081bbddd5c5","policyName":"exploited","reasons":["GHSA-0000-0000-0001 (CVE-2020-0001) has CVSS 9.0 and has EPSS 0.9 and is known to be exploited"],"exceptionId":null,"monitored":[],"status":403,"actor":"pipeline","tokenName":"pipeline","metadata":{"repository":"acme/shop"}}}	delivered	0	[{"at": "2026-12-25T11:23:25.199639139Z", "error": null, "status": 200, "delivered": true, "durationMs": 15}]	2026-12-25 11:23:25.058032+00	\N
\.
SELECT pg_catalog.setval('public.audit_events_id_seq', 39, true);
SELECT pg_catalog.setval('public.job_runs_id_seq', 4, true);
SELECT pg_catalog.setval('public.stream_backlog_id_seq', 1, true);
ALTER TABLE ONLY public._sqlx_migrations
    ADD CONSTRAINT _sqlx_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.announced_blocks
    ADD CONSTRAINT announced_blocks_pkey PRIMARY KEY (fingerprint);
ALTER TABLE ONLY public.audit_events
    ADD CONSTRAINT audit_events_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.block_counts
    ADD CONSTRAINT block_counts_pkey PRIMARY KEY (hour, ecosystem, package_key, policy_name);
ALTER TABLE ONLY public.cache_purges
    ADD CONSTRAINT cache_purges_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.cache_settings
    ADD CONSTRAINT cache_settings_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.ci_tokens
    ADD CONSTRAINT ci_tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.displaced_defaults
    ADD CONSTRAINT displaced_defaults_pkey PRIMARY KEY (repository_id);
ALTER TABLE ONLY public.download_counts
    ADD CONSTRAINT download_counts_pkey PRIMARY KEY (hour, ecosystem);
ALTER TABLE ONLY public.exceptions
    ADD CONSTRAINT exceptions_identity_key UNIQUE (identity);
ALTER TABLE ONLY public.exceptions
    ADD CONSTRAINT exceptions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.exploitation
    ADD CONSTRAINT exploitation_pkey PRIMARY KEY (feed);
ALTER TABLE ONLY public.feeds
    ADD CONSTRAINT feeds_pkey PRIMARY KEY (feed);
ALTER TABLE ONLY public.generations
    ADD CONSTRAINT generations_pkey PRIMARY KEY (topic);
ALTER TABLE ONLY public.installation
    ADD CONSTRAINT installation_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.job_runs
    ADD CONSTRAINT job_runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.job_schedules
    ADD CONSTRAINT job_schedules_pkey PRIMARY KEY (kind);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.ledger
    ADD CONSTRAINT ledger_pkey PRIMARY KEY (at, id);
ALTER TABLE ONLY public.ledger_20261221
    ADD CONSTRAINT ledger_20261221_pkey PRIMARY KEY (at, id);
ALTER TABLE ONLY public.malware_entries
    ADD CONSTRAINT malware_entries_ecosystem_package_key_version_key_key UNIQUE (ecosystem, package_key, version_key);
ALTER TABLE ONLY public.malware_entries
    ADD CONSTRAINT malware_entries_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.malware_overrides
    ADD CONSTRAINT malware_overrides_pkey PRIMARY KEY (entry_id);
ALTER TABLE ONLY public.manifest_source
    ADD CONSTRAINT manifest_source_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.monitor_matches
    ADD CONSTRAINT monitor_matches_pkey PRIMARY KEY (policy_id, key, day);
ALTER TABLE ONLY public.namespaces
    ADD CONSTRAINT namespaces_identity_key UNIQUE (identity);
ALTER TABLE ONLY public.namespaces
    ADD CONSTRAINT namespaces_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.osv_records
    ADD CONSTRAINT osv_records_pkey PRIMARY KEY (id, ecosystem);
ALTER TABLE ONLY public.password_links
    ADD CONSTRAINT password_links_pkey PRIMARY KEY (sha256);
ALTER TABLE ONLY public.policies
    ADD CONSTRAINT policies_identity_key UNIQUE (identity);
ALTER TABLE ONLY public.policies
    ADD CONSTRAINT policies_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.receivers
    ADD CONSTRAINT receivers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.registry_tokens
    ADD CONSTRAINT registry_tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.repositories
    ADD CONSTRAINT repositories_identity_key UNIQUE (identity);
ALTER TABLE ONLY public.repositories
    ADD CONSTRAINT repositories_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.revocations
    ADD CONSTRAINT revocations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.secrets
    ADD CONSTRAINT secrets_pkey PRIMARY KEY (owner);
ALTER TABLE ONLY public.service_account_keys
    ADD CONSTRAINT service_account_keys_pkey PRIMARY KEY (sha256);
ALTER TABLE ONLY public.service_accounts
    ADD CONSTRAINT service_accounts_name_key UNIQUE (name);
ALTER TABLE ONLY public.service_accounts
    ADD CONSTRAINT service_accounts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.stream_backlog
    ADD CONSTRAINT stream_backlog_pkey PRIMARY KEY (receiver_id, id);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_email_key UNIQUE (email);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.waiver_requests
    ADD CONSTRAINT waiver_requests_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.webhook_deliveries
    ADD CONSTRAINT webhook_deliveries_pkey PRIMARY KEY (id);
CREATE INDEX audit_events_at_idx ON public.audit_events USING btree (at);
CREATE INDEX audit_events_feature_id_idx ON public.audit_events USING btree (feature, id);
CREATE INDEX audit_events_lower_id_idx ON public.audit_events USING btree (lower(actor), id);
CREATE INDEX audit_events_target_id_id_idx ON public.audit_events USING btree (target_id, id);
CREATE INDEX audit_events_target_id_idx ON public.audit_events USING btree (target, id);
CREATE INDEX audit_events_type_id_idx ON public.audit_events USING btree (type, id);
CREATE INDEX ci_tokens_expires_at_idx ON public.ci_tokens USING btree (expires_at);
CREATE INDEX ci_tokens_service_account_id_idx ON public.ci_tokens USING btree (service_account_id);
CREATE INDEX job_runs_job_id_idx ON public.job_runs USING btree (job_id);
CREATE INDEX jobs_created_at_idx ON public.jobs USING btree (created_at);
CREATE UNIQUE INDEX jobs_live ON public.jobs USING btree (kind) WHERE (state = ANY (ARRAY['queued'::text, 'running'::text]));
CREATE INDEX ledger_at_id_idx ON ONLY public.ledger USING btree (at, id) WHERE (decision <> 'ALLOW'::text);
CREATE INDEX ledger_20261221_at_id_idx ON public.ledger_20261221 USING btree (at, id) WHERE (decision <> 'ALLOW'::text);
CREATE INDEX ledger_lower_at_idx ON ONLY public.ledger USING btree (lower(actor), at);
CREATE INDEX ledger_20261221_lower_at_idx ON public.ledger_20261221 USING btree (lower(actor), at);
CREATE INDEX ledger_package_key_at_idx ON ONLY public.ledger USING btree (package_key, at);
CREATE INDEX ledger_20261221_package_key_at_idx ON public.ledger_20261221 USING btree (package_key, at);
CREATE INDEX monitor_matches_day_idx ON public.monitor_matches USING btree (day);
CREATE INDEX osv_entries_entry_id_idx ON public.osv_entries USING btree (entry_id) WHERE malware;
CREATE INDEX osv_entries_id_idx ON public.osv_entries USING btree (id);
CREATE INDEX password_links_user_id_idx ON public.password_links USING btree (user_id);
CREATE INDEX registry_tokens_user_id_expires_at_idx ON public.registry_tokens USING btree (user_id, expires_at);
CREATE INDEX service_account_keys_service_account_id_idx ON public.service_account_keys USING btree (service_account_id);
CREATE INDEX sightings_generation_idx ON public.sightings USING btree (generation);
CREATE INDEX waiver_requests_requester_id_status_idx ON public.waiver_requests USING btree (requester_id, status);
CREATE INDEX waiver_requests_status_id_idx ON public.waiver_requests USING btree (status, id);
CREATE INDEX webhook_deliveries_receiver_id_id_idx ON public.webhook_deliveries USING btree (receiver_id, id);
CREATE INDEX webhook_deliveries_receiver_id_next_attempt_at_id_idx ON public.webhook_deliveries USING btree (receiver_id, next_attempt_at, id) WHERE (state = 'pending'::text);
ALTER INDEX public.ledger_at_id_idx ATTACH PARTITION public.ledger_20261221_at_id_idx;
ALTER INDEX public.ledger_lower_at_idx ATTACH PARTITION public.ledger_20261221_lower_at_idx;
ALTER INDEX public.ledger_package_key_at_idx ATTACH PARTITION public.ledger_20261221_package_key_at_idx;
ALTER INDEX public.ledger_pkey ATTACH PARTITION public.ledger_20261221_pkey;
ALTER TABLE ONLY public.ci_tokens
    ADD CONSTRAINT ci_tokens_service_account_id_fkey FOREIGN KEY (service_account_id) REFERENCES public.service_accounts(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.displaced_defaults
    ADD CONSTRAINT displaced_defaults_repository_id_fkey FOREIGN KEY (repository_id) REFERENCES public.repositories(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.password_links
    ADD CONSTRAINT password_links_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.registry_tokens
    ADD CONSTRAINT registry_tokens_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.service_account_keys
    ADD CONSTRAINT service_account_keys_service_account_id_fkey FOREIGN KEY (service_account_id) REFERENCES public.service_accounts(id) ON DELETE CASCADE;
