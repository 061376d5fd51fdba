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
CREATE FUNCTION public.may_use_password(user_id uuid) RETURNS boolean
    LANGUAGE sql STABLE
    AS $$
    SELECT password_sign_in OR break_glass_user_id IS NOT DISTINCT FROM user_id
    FROM signin_settings
$$;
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
CREATE TABLE public.exposure_alerts (
    id uuid NOT NULL,
    detected_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    finding json NOT NULL,
    acknowledged_at timestamp with time zone,
    acknowledged_by text,
    note text
);
CREATE TABLE public.exposure_watches (
    release_id bigint NOT NULL,
    threat text NOT NULL,
    served_until timestamp with time zone,
    reported bigint[] DEFAULT '{}'::bigint[] NOT NULL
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
    metadata json,
    release_id bigint NOT NULL,
    facet_id bigint NOT NULL,
    consumer_id bigint NOT NULL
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
    metadata json,
    release_id bigint NOT NULL,
    facet_id bigint NOT NULL,
    consumer_id bigint NOT NULL
);
CREATE TABLE public.ledger_facets (
    id bigint NOT NULL,
    ecosystem text NOT NULL,
    repository text NOT NULL,
    remote text,
    decision text NOT NULL,
    feature text NOT NULL,
    actor text NOT NULL COLLATE pg_catalog."C",
    project text,
    served boolean NOT NULL,
    descriptor boolean NOT NULL
);
CREATE TABLE public.ledger_releases (
    package_key text NOT NULL COLLATE pg_catalog."C",
    ecosystem text NOT NULL COLLATE pg_catalog."C",
    version_key text NOT NULL COLLATE pg_catalog."C",
    id bigint NOT NULL,
    package_name text NOT NULL,
    version text NOT NULL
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
    dropped bigint DEFAULT 0 NOT NULL,
    overflowed bigint DEFAULT 0 NOT NULL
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
CREATE TABLE public.saml_assertions (
    id_sha256 bytea NOT NULL,
    ticket_sha256 bytea,
    vouched jsonb NOT NULL,
    received_at timestamp with time zone DEFAULT now() NOT NULL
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
CREATE TABLE public.signin_settings (
    only_row boolean DEFAULT true NOT NULL,
    allowed_domains text[] DEFAULT '{}'::text[] NOT NULL,
    password_sign_in boolean DEFAULT true NOT NULL,
    break_glass_user_id uuid,
    CONSTRAINT signin_settings_only_row_check CHECK (only_row)
);
CREATE TABLE public.sso_identities (
    provider_id uuid NOT NULL,
    subject text NOT NULL,
    user_id uuid NOT NULL,
    email text NOT NULL,
    linked_at timestamp with time zone DEFAULT now() NOT NULL,
    last_sign_in_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.sso_providers (
    id uuid NOT NULL,
    spec jsonb NOT NULL,
    key text GENERATED ALWAYS AS ((spec ->> 'key'::text)) STORED,
    enabled boolean GENERATED ALWAYS AS (((spec -> 'enabled'::text))::boolean) STORED,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL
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
CREATE TABLE public.trust_rules (
    id uuid NOT NULL,
    service_account_id uuid NOT NULL,
    name text NOT NULL,
    issuer text NOT NULL,
    audience text NOT NULL,
    claims jsonb NOT NULL,
    jwks jsonb,
    enabled boolean NOT NULL,
    created_by text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL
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
    exception_ids uuid[] DEFAULT '{}'::uuid[] NOT NULL,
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
1	changes	2026-12-25 12:19:59.069376+00	t	\\x1643d96963aa32f00034c5676b5746083d839dd1c32fe8387262f88e45ed68870a5955f0c930676a5f3f4427c73243bd	62067733
2	accounts	2026-12-25 12:19:59.069376+00	t	\\x49904f7aad04ed996e35f4bf7209520d9ffab00cf960a683027f2f700b2d5f9e90fade8d3f906615f800aafd23e9d506	82841357
3	configuration	2026-12-25 12:19:59.069376+00	t	\\x7f585163ba900fa4de78953da004fa9c8af70c4b6363e56e00008d38e9711904da254fe2b460bccc40dd45dab23a5110	64323625
4	ledger	2026-12-25 12:19:59.069376+00	t	\\xf854c734928a40bd5779fcdf00ec1466646d1c4aa0e7fbb07f04fbb08a14ecce91bfd9aa20de12e9f261f09a6eda1924	37492630
10	jobs	2026-12-25 12:19:59.069376+00	t	\\x4c0de79af4cd18b3f1e3805b78e5e8992fe4c5ce2230c38e91503833b5b198c88b44ffbfe4d7162cd233e2da22b4b184	72799603
11	threats	2026-12-25 12:19:59.069376+00	t	\\xcd1d9f25179f786267de81ac4c4fa6b16c58b1b30a4b52bd7c6deb0f277ae0132a569630a5f2af039344ec1ebe2449e8	76192309
20	artifact cache	2026-12-25 12:19:59.069376+00	t	\\x6834be99fdc6474da103cc04aa3e2fcf29da7720ffeb8e3db80355d2aedcaf86e7a634bbcaea04e33b50ff45f927bf71	54733998
30	manifest source	2026-12-25 12:19:59.069376+00	t	\\xc16a568c4bcc4080574bb0caae750c97417d9356b3c19ee5ff9c3d3a4506d022883053747cb9ed56ba3bc4cf11be78e1	36007273
40	rollups	2026-12-25 12:19:59.069376+00	t	\\x1c4dceb56f6ea805bc82fff73315216a3391d94f586b9e28bd400ddeec774e8370ee31be68b9a3d03f2becebd5cb64f6	43905824
41	waiver requests	2026-12-25 12:19:59.069376+00	t	\\xea9605cdf999a8cb1ec5ba6f9933394879d44e894acfcd9b6ffcc4131d50bfaafb948a940c81960b939b19659337295b	18587187
50	sightings	2026-12-25 12:19:59.069376+00	t	\\xc32ba8316658f7f1eb74ba898269928f8c81019daeb24655720c08ea572ebe500f27468a4c8b74fc80cbb5b1cf716637	29213387
60	deliveries	2026-12-25 12:19:59.069376+00	t	\\xadad1fe9a655cf298a5f6f8d5c6633a9e8a2dbbb8f51cc1a952bffd528a4b9764cd3859e8eb48078a2f328d10588e77f	78129212
70	people	2026-12-25 12:19:59.069376+00	t	\\x81fddcf9a01d9b5155c97ca19800e3ddeddf5401ef6b7f90888777ca2f3608211663e36ebb50bf9eaa510d26a6912f46	54931234
80	single sign on	2026-12-25 12:19:59.069376+00	t	\\xe374855ca300530e296ababdf77f9f78f6e319dec7e34bb4985ea591a101fd2557699fb5190fcddb98a9d3aca76698ce	89154632
81	delivery bounds	2026-12-25 12:19:59.069376+00	t	\\xd69be09eb2a6cd4a1b1e3368f22ed62cb86c8bf6be9386d461c06750c0ea8889cb21ed7afc3e276c10f6d6b83277719d	12001423
90	ledger catalogue	2026-12-25 12:19:59.069376+00	t	\\x4b2375ef9533ff37f9fa18062bbf3c2d62b76f83f79ca146a68470bfd51151d229c0bcd9a2b6d816cf01318f165f38bf	39606478
91	exposure	2026-12-25 12:19:59.069376+00	t	\\x8380769716f2facff75494be9f18c13116488e7d7963301821fc119482d6d46d4719fa68b1e4d99785dd8e22bcb90b65	29646717
100	trust rules	2026-12-25 12:19:59.069376+00	t	\\x47dc4cc8c748931950319e5bf9cf14dc5321c2f252ea98d3a51955d148b2c571b4a1252fdff95c0b050869a679c3de84	22571940
110	waivers for many	2026-12-25 12:19:59.069376+00	t	\\xa0f7bb1cd0d4a058a786794fd4c8f258bc099c6ec475f112d88c52208bcf798e21473c7f0e4c32e861f4073d77f142ff	24499930
\.
COPY public.announced_blocks (fingerprint, at) FROM stdin;
\\x08886d5c8e1c6732e18c6fc49f7bd3198c233dc61543f225cbacdf5a627a912f	2026-12-25 12:20:12.155273+00
\\x40cc1baaaa9c6264a8381a52f553e64b08093dd1fee770079e5df64620ea880b	2026-12-25 12:20:12.107307+00
\\x59abe2d09498d60ed0120bfd90136af7484a93393d864db377f44a2b1fec9a2f	2026-12-25 12:20:12.195598+00
\\xcb7dbcf9cfb68ad432ea7a1e973b33e5d00299942a53688df8342902dc14c3db	2026-12-25 12:20:12.218655+00
\\xf094bfe299c439bf85212acc09df6413a7f6553f9a2fe72c07870de39c38ec8f	2026-12-25 12:20:12.127831+00
\.
COPY public.audit_events (id, at, actor, actor_kind, feature, type, target, target_id, before, after) FROM stdin;
1	2026-12-25 12:20:03.805567+00	system	system	users	user.created	admin@example.org	01a2ad24-dc3e-76d0-88cf-c3c974c7255a	\N	{"id":"01a2ad24-dc3e-76d0-88cf-c3c974c7255a","email":"admin@example.org","role":"security","disabled":false,"invited":false,"createdAt":"2026-12-25T12:20:03.762149Z","updatedAt":"2026-12-25T12:20:03.762149Z"}
2	2026-12-25 12:20:03.841843+00	system	system	repositories	repository.created	npm/default	01a2ad24-dc75-7362-83d7-aa9918ae71a4	\N	{"id":"01a2ad24-dc75-7362-83d7-aa9918ae71a4","key":"default","ecosystem":"npm","type":"remote","url":"http://registry.example/npm/","visibility":"public","members":[],"blockedVersions":"steer","directAccess":true,"trustAuthorDates":true,"enabled":true,"hasAuth":false,"managedBy":null,"createdAt":"2026-12-25T12:20:03.762149Z","updatedAt":"2026-12-25T12:20:03.762149Z"}
3	2026-12-25 12:20:03.890877+00	system	system	repositories	repository.created	pypi/default	01a2ad24-dca5-7339-a217-4cc67ce82af6	\N	{"id":"01a2ad24-dca5-7339-a217-4cc67ce82af6","key":"default","ecosystem":"pypi","type":"remote","url":"http://registry.example/pypi/simple/","visibility":"public","members":[],"blockedVersions":"steer","directAccess":true,"trustAuthorDates":true,"enabled":true,"hasAuth":false,"managedBy":null,"createdAt":"2026-12-25T12:20:03.762149Z","updatedAt":"2026-12-25T12:20:03.762149Z"}
4	2026-12-25 12:20:03.932977+00	system	system	repositories	repository.created	go/default	01a2ad24-dcd2-7071-b712-534adb2988a6	\N	{"id":"01a2ad24-dcd2-7071-b712-534adb2988a6","key":"default","ecosystem":"go","type":"remote","url":"http://registry.example/go/","visibility":"public","members":[],"blockedVersions":"steer","directAccess":true,"trustAuthorDates":true,"enabled":true,"hasAuth":false,"managedBy":null,"createdAt":"2026-12-25T12:20:03.762149Z","updatedAt":"2026-12-25T12:20:03.762149Z"}
5	2026-12-25 12:20:03.986925+00	system	system	repositories	repository.created	maven/default	01a2ad24-dcf5-71a8-b573-12510f834fcf	\N	{"id":"01a2ad24-dcf5-71a8-b573-12510f834fcf","key":"default","ecosystem":"maven","type":"remote","url":"http://registry.example/maven/","visibility":"public","members":[],"blockedVersions":"steer","directAccess":true,"trustAuthorDates":true,"enabled":true,"hasAuth":false,"managedBy":null,"createdAt":"2026-12-25T12:20:03.762149Z","updatedAt":"2026-12-25T12:20:03.762149Z"}
6	2026-12-25 12:20:04.018948+00	system	system	repositories	repository.created	nuget/default	01a2ad24-dd2d-71ae-b022-5f2ac0d6c3b4	\N	{"id":"01a2ad24-dd2d-71ae-b022-5f2ac0d6c3b4","key":"default","ecosystem":"nuget","type":"remote","url":"http://registry.example/nuget/v3/index.json","visibility":"public","members":[],"blockedVersions":"steer","directAccess":true,"trustAuthorDates":true,"enabled":true,"hasAuth":false,"managedBy":null,"createdAt":"2026-12-25T12:20:03.762149Z","updatedAt":"2026-12-25T12:20:03.762149Z"}
7	2026-12-25 12:20:04.065547+00	system	system	repositories	repository.created	cargo/default	01a2ad24-dd56-768a-94a0-dd009b9a743f	\N	{"id":"01a2ad24-dd56-768a-94a0-dd009b9a743f","key":"default","ecosystem":"cargo","type":"remote","url":"http://registry.example/cargo/","visibility":"public","members":[],"blockedVersions":"steer","directAccess":true,"trustAuthorDates":true,"enabled":true,"hasAuth":false,"managedBy":null,"createdAt":"2026-12-25T12:20:03.762149Z","updatedAt":"2026-12-25T12:20:03.762149Z"}
8	2026-12-25 12:20:04.105838+00	system	system	repositories	repository.created	composer/default	01a2ad24-dd81-70e9-9bcc-bad7c9d79bff	\N	{"id":"01a2ad24-dd81-70e9-9bcc-bad7c9d79bff","key":"default","ecosystem":"composer","type":"remote","url":"http://registry.example/composer/","visibility":"public","members":[],"blockedVersions":"steer","directAccess":true,"trustAuthorDates":true,"enabled":true,"hasAuth":false,"managedBy":null,"createdAt":"2026-12-25T12:20:03.762149Z","updatedAt":"2026-12-25T12:20:03.762149Z"}
9	2026-12-25 12:20:04.147881+00	system	system	repositories	repository.created	rubygems/default	01a2ad24-dda5-7176-a2a9-2960f8be688a	\N	{"id":"01a2ad24-dda5-7176-a2a9-2960f8be688a","key":"default","ecosystem":"rubygems","type":"remote","url":"http://registry.example/rubygems/","visibility":"public","members":[],"blockedVersions":"steer","directAccess":true,"trustAuthorDates":true,"enabled":true,"hasAuth":false,"managedBy":null,"createdAt":"2026-12-25T12:20:03.762149Z","updatedAt":"2026-12-25T12:20:03.762149Z"}
10	2026-12-25 12:20:05.224063+00	admin@example.org	user	repositories	repository.created	npm/ours	01a2ad24-e081-71d7-b3e2-7cc920d1f703	\N	{"id":"01a2ad24-e081-71d7-b3e2-7cc920d1f703","key":"ours","ecosystem":"npm","type":"remote","url":"http://registry.example/internal/","visibility":"internal","members":[],"blockedVersions":"steer","directAccess":true,"trustAuthorDates":true,"enabled":true,"hasAuth":true,"managedBy":null,"createdAt":"2026-12-25T12:20:04.797521Z","updatedAt":"2026-12-25T12:20:04.797521Z"}
11	2026-12-25 12:20:05.493477+00	admin@example.org	user	repositories	repository.created	npm/all	01a2ad24-e2d2-7219-887d-b2aaeb10b7a0	\N	{"id":"01a2ad24-e2d2-7219-887d-b2aaeb10b7a0","key":"all","ecosystem":"npm","type":"virtual","url":null,"visibility":"public","members":["ours","default"],"blockedVersions":"steer","directAccess":true,"trustAuthorDates":true,"enabled":true,"hasAuth":false,"managedBy":null,"createdAt":"2026-12-25T12:20:05.418798Z","updatedAt":"2026-12-25T12:20:05.418798Z"}
12	2026-12-25 12:20:05.699273+00	admin@example.org	user	namespaces	namespace.created	@ours/*	01a2ad24-e3ae-7223-9280-b7a74afadc2b	\N	{"id":"01a2ad24-e3ae-7223-9280-b7a74afadc2b","ecosystem":"npm","pattern":"@ours/*","managedBy":null,"createdAt":"2026-12-25T12:20:05.631461Z","updatedAt":"2026-12-25T12:20:05.631461Z"}
13	2026-12-25 12:20:05.968144+00	admin@example.org	user	policies	policy.created	exploited	01a2ad24-e49d-7592-a976-045a9fb2b604	\N	{"id":"01a2ad24-e49d-7592-a976-045a9fb2b604","name":"exploited","decision":"BLOCK","mode":"enforce","priority":10,"conditions":{"allOf":[{"cvssMin":9.0},{"epssMin":0.5},{"knownExploited":true}]},"repositoryIds":[],"ecosystems":["npm"],"onUnknown":"block","enabled":true,"description":"","managedBy":null,"createdAt":"2026-12-25T12:20:05.873638Z","updatedAt":"2026-12-25T12:20:05.873638Z"}
14	2026-12-25 12:20:06.213828+00	admin@example.org	user	policies	policy.created	known-bad	01a2ad24-e5ab-7402-944a-fabe545f8f59	\N	{"id":"01a2ad24-e5ab-7402-944a-fabe545f8f59","name":"known-bad","decision":"BLOCK","mode":"enforce","priority":10,"conditions":{"packages":[{"name":"*","versions":">=6.6.6"}]},"repositoryIds":[],"ecosystems":[],"onUnknown":"block","enabled":true,"description":"","managedBy":null,"createdAt":"2026-12-25T12:20:06.165969Z","updatedAt":"2026-12-25T12:20:06.165969Z"}
15	2026-12-25 12:20:06.418856+00	admin@example.org	user	policies	policy.created	watch	01a2ad24-e680-7537-80f7-7877812d1021	\N	{"id":"01a2ad24-e680-7537-80f7-7877812d1021","name":"watch","decision":"BLOCK","mode":"monitor","priority":10,"conditions":{"releaseTypes":["stable"]},"repositoryIds":[],"ecosystems":[],"onUnknown":"block","enabled":true,"description":"","managedBy":null,"createdAt":"2026-12-25T12:20:06.386522Z","updatedAt":"2026-12-25T12:20:06.386522Z"}
16	2026-12-25 12:20:06.621436+00	admin@example.org	user	policies	policy.created	advisories	01a2ad24-e750-7111-8a14-439921db97ec	\N	{"id":"01a2ad24-e750-7111-8a14-439921db97ec","name":"advisories","decision":"WARN","mode":"enforce","priority":10,"conditions":{"advisories":["CVE-2020-0001"]},"repositoryIds":[],"ecosystems":[],"onUnknown":"block","enabled":false,"description":"","managedBy":null,"createdAt":"2026-12-25T12:20:06.585250Z","updatedAt":"2026-12-25T12:20:06.585250Z"}
23	2026-12-25 12:20:07.900635+00	admin@example.org	user	exceptions	exception.created	excepted@6.6.6	01a2ad24-ec57-74f1-9a00-925ca54feff4	\N	{"id":"01a2ad24-ec57-74f1-9a00-925ca54feff4","ecosystem":"npm","packageName":"excepted","version":"6.6.6","expiresAt":"9000-01-01T00:00:00Z","reason":"needed by a test","repositoryIds":[],"policyIds":[],"managedBy":null,"createdAt":"2026-12-25T12:20:07.889569Z","updatedAt":"2026-12-25T12:20:07.889569Z"}
17	2026-12-25 12:20:06.798258+00	admin@example.org	user	policies	policy.created	cooldown	01a2ad24-e802-7712-99dc-c3750f4eb11c	\N	{"id":"01a2ad24-e802-7712-99dc-c3750f4eb11c","name":"cooldown","decision":"WARN","mode":"enforce","priority":10,"conditions":{"youngerThan":"3d"},"repositoryIds":[],"ecosystems":[],"onUnknown":"block","enabled":false,"description":"","managedBy":null,"createdAt":"2026-12-25T12:20:06.779420Z","updatedAt":"2026-12-25T12:20:06.779420Z"}
19	2026-12-25 12:20:07.161242+00	admin@example.org	user	policies	policy.created	deprecated	01a2ad24-e96d-76c3-876b-a80cf7d495fe	\N	{"id":"01a2ad24-e96d-76c3-876b-a80cf7d495fe","name":"deprecated","decision":"WARN","mode":"enforce","priority":10,"conditions":{"deprecated":true},"repositoryIds":[],"ecosystems":[],"onUnknown":"block","enabled":false,"description":"","managedBy":null,"createdAt":"2026-12-25T12:20:07.140835Z","updatedAt":"2026-12-25T12:20:07.140835Z"}
22	2026-12-25 12:20:07.769361+00	admin@example.org	user	policies	policy.created	provenance	01a2ad24-ebbf-70fe-89f5-2aa89f5ee084	\N	{"id":"01a2ad24-ebbf-70fe-89f5-2aa89f5ee084","name":"provenance","decision":"WARN","mode":"enforce","priority":10,"conditions":{"provenanceLost":true},"repositoryIds":[],"ecosystems":[],"onUnknown":"block","enabled":false,"description":"","managedBy":null,"createdAt":"2026-12-25T12:20:07.726756Z","updatedAt":"2026-12-25T12:20:07.726756Z"}
24	2026-12-25 12:20:08.147929+00	admin@example.org	user	malware	malware.added	listed	01a2ad24-ed33-75a1-b5ca-a47330e19df9	\N	{"id":"01a2ad24-ed33-75a1-b5ca-a47330e19df9","source":"manual","advisoryId":null,"aliases":[],"ecosystem":"npm","packageName":"listed","version":null,"affected":{"ranges":[{}],"versions":[]},"reason":"steals keys","status":"active","override":null,"createdBy":"admin@example.org","createdAt":"2026-12-25T12:20:08.112118Z"}
28	2026-12-25 12:20:10.200466+00	developer@example.com	user	registry-tokens	registry_token.revoked	laptop	01a2ad24-f4cd-746c-b482-b402880cb737	{"id":"01a2ad24-f4cd-746c-b482-b402880cb737","name":"laptop","automatic":false,"createdAt":"2026-12-25T12:20:10Z","expiresAt":"2027-01-24T12:20:10Z"}	\N
33	2026-12-25 12:20:10.968795+00	admin@example.org	user	single-sign-on	sso_provider.created	staff	01a2ad24-f808-716a-8749-41b6daf13980	\N	{"key":"staff","name":"Staff","type":"oidc","enabled":true,"allowedDomains":["example.com"],"createUsers":true,"linkExistingUsers":false,"groupsClaim":"groups","groupRoles":[],"defaultRole":"developer","oidc":{"issuer":"https://registry.example/issuer","clientId":"gateway","scopes":["email"],"emailVerifiedClaim":"email_verified"},"saml":null,"hasClientSecret":true}
36	2026-12-25 12:20:11.257421+00	admin@example.org	user	webhooks	webhook.created	http://registry.example/…	01a2ad24-f967-73fd-81d6-2a00cf979bcd	\N	{"name":null,"url":"http://registry.example/…","events":["download.blocked"],"format":"standard","enabled":true,"queueLimit":1000000,"hasAuth":false}
42	2026-12-25 12:20:13.95799+00	admin@example.org	user	malware	malware.added	turned	01a2ad25-03d3-7273-b562-1567c354785c	\N	{"id":"01a2ad25-03d3-7273-b562-1567c354785c","source":"manual","advisoryId":null,"aliases":[],"ecosystem":"npm","packageName":"turned","version":null,"affected":{"ranges":[{}],"versions":[]},"reason":"a worm","status":"active","override":null,"createdBy":"admin@example.org","createdAt":"2026-12-25T12:20:13.901110Z"}
18	2026-12-25 12:20:06.988869+00	admin@example.org	user	policies	policy.created	unmaintained	01a2ad24-e8c5-746d-88ab-31ca46c8eb6c	\N	{"id":"01a2ad24-e8c5-746d-88ab-31ca46c8eb6c","name":"unmaintained","decision":"WARN","mode":"enforce","priority":10,"conditions":{"unmaintainedFor":"730d"},"repositoryIds":[],"ecosystems":[],"onUnknown":"block","enabled":false,"description":"","managedBy":null,"createdAt":"2026-12-25T12:20:06.954927Z","updatedAt":"2026-12-25T12:20:06.954927Z"}
20	2026-12-25 12:20:07.356567+00	admin@example.org	user	policies	policy.created	licences	01a2ad24-ea28-7601-8f94-52302bc85ac5	\N	{"id":"01a2ad24-ea28-7601-8f94-52302bc85ac5","name":"licences","decision":"WARN","mode":"enforce","priority":10,"conditions":{"licenses":{"allow":["MIT"],"allowUndeclared":true}},"repositoryIds":[],"ecosystems":[],"onUnknown":"block","enabled":false,"description":"","managedBy":null,"createdAt":"2026-12-25T12:20:07.321521Z","updatedAt":"2026-12-25T12:20:07.321521Z"}
26	2026-12-25 12:20:09.439461+00	admin@example.org	user	users	user.created	developer@example.com	01a2ad24-f233-7003-bef8-1b95671b51eb	\N	{"id":"01a2ad24-f233-7003-bef8-1b95671b51eb","email":"developer@example.com","role":"developer","disabled":false,"invited":false,"createdAt":"2026-12-25T12:20:09.377248Z","updatedAt":"2026-12-25T12:20:09.377248Z"}
34	2026-12-25 12:20:11.053442+00	admin@example.org	user	service-accounts	service_account.created	keyless	01a2ad24-f89a-7263-8701-b73a90bfc3e6	\N	{"id":"01a2ad24-f89a-7263-8701-b73a90bfc3e6","name":"keyless","createdBy":"admin@example.org","createdAt":"2026-12-25T12:20:11.027170Z","keyRotatedAt":null,"previousKeyExpiresAt":null}
37	2026-12-25 12:20:11.358311+00	admin@example.org	user	log-streaming	stream_destination.created	logs	01a2ad24-f9dd-708c-b325-7423d7c53386	\N	{"name":"logs","type":"splunk","url":"http://registry.example/…","index":null,"events":["download.blocked"],"enabled":true,"queueLimit":1000000,"hasAuth":true}
39	2026-12-25 12:20:11.677445+00	admin@example.org	user	artifact-cache	artifact_cache.purged	all files	\N	\N	{"all":true}
40	2026-12-25 12:20:11.867015+00	admin@example.org	user	service-accounts	service_account.created	pipeline	01a2ad24-fbd7-7503-917e-4a3fe9c8dec2	\N	{"id":"01a2ad24-fbd7-7503-917e-4a3fe9c8dec2","name":"pipeline","createdBy":"admin@example.org","createdAt":"2026-12-25T12:20:11.844106Z","keyRotatedAt":null,"previousKeyExpiresAt":null}
21	2026-12-25 12:20:07.534627+00	admin@example.org	user	policies	policy.created	scripts	01a2ad24-eae0-731f-84a8-bb4aa19db449	\N	{"id":"01a2ad24-eae0-731f-84a8-bb4aa19db449","name":"scripts","decision":"WARN","mode":"enforce","priority":10,"conditions":{"installScripts":"added"},"repositoryIds":[],"ecosystems":[],"onUnknown":"block","enabled":false,"description":"","managedBy":null,"createdAt":"2026-12-25T12:20:07.499414Z","updatedAt":"2026-12-25T12:20:07.499414Z"}
43	2026-12-25 12:20:14.32988+00	system	system	exposure	exposure.detected	turned	01a2ad25-0559-72fc-8267-225999c1c83a	\N	{"id":"01a2ad25-0559-72fc-8267-225999c1c83a","detectedAt":"2026-12-25T12:20:14.310483Z","cause":"malware","advisory":"01a2ad25-03d3-7273-b562-1567c354785c","summary":"a worm","ecosystem":"npm","packageName":"turned","versions":["1.0.0"],"actors":["admin@example.org"],"consumers":[{"ecosystem":"npm","packageName":"turned","version":"1.0.0","actor":"admin@example.org","tokenName":null,"metadata":null,"count":1,"firstAt":"2026-12-25T12:20:13.677164Z","lastAt":"2026-12-25T12:20:13.677164Z"}],"consumersTotal":1,"acknowledgedAt":null,"acknowledgedBy":null,"note":null}
25	2026-12-25 12:20:08.561488+00	admin@example.org	user	users	user.created	auditor@example.com	01a2ad24-eebd-77b0-b432-87da8d526ca8	\N	{"id":"01a2ad24-eebd-77b0-b432-87da8d526ca8","email":"auditor@example.com","role":"auditor","disabled":false,"invited":false,"createdAt":"2026-12-25T12:20:08.498089Z","updatedAt":"2026-12-25T12:20:08.498089Z"}
27	2026-12-25 12:20:10.083692+00	developer@example.com	user	registry-tokens	registry_token.created	laptop	01a2ad24-f4cd-746c-b482-b402880cb737	\N	{"id":"01a2ad24-f4cd-746c-b482-b402880cb737","name":"laptop","automatic":false,"createdAt":"2026-12-25T12:20:10Z","expiresAt":"2027-01-24T12:20:10Z"}
31	2026-12-25 12:20:10.658913+00	admin@example.org	user	exceptions	exception.created	waived@6.6.6	01a2ad24-f712-7065-83bf-bcb0b744b325	\N	{"id":"01a2ad24-f712-7065-83bf-bcb0b744b325","ecosystem":"npm","packageName":"waived","version":"6.6.6","expiresAt":"9000-01-01T00:00:00Z","reason":"no fix yet","repositoryIds":[],"policyIds":[],"managedBy":null,"createdAt":"2026-12-25T12:20:10.621242Z","updatedAt":"2026-12-25T12:20:10.621242Z"}
32	2026-12-25 12:20:10.702172+00	admin@example.org	user	waivers	waiver.approved	waived@6.6.6	01a2ad24-f6a0-767e-a4b8-e01f2c04f4bb	{"id":"01a2ad24-f6a0-767e-a4b8-e01f2c04f4bb","ecosystem":"npm","packageName":"waived","version":"6.6.6","alsoCovers":[],"reason":"no fix yet","expiresAt":"9000-01-01T00:00:00Z","policyIds":[],"status":"pending","requester":"developer@example.com","requesterId":"01a2ad24-f233-7003-bef8-1b95671b51eb","decidedBy":null,"decidedAt":null,"decisionReason":null,"exceptionId":null,"exceptionIds":[],"createdAt":"2026-12-25T12:20:10.526971Z","updatedAt":"2026-12-25T12:20:10.526971Z"}	{"id":"01a2ad24-f6a0-767e-a4b8-e01f2c04f4bb","ecosystem":"npm","packageName":"waived","version":"6.6.6","alsoCovers":[],"reason":"no fix yet","expiresAt":"9000-01-01T00:00:00Z","policyIds":[],"status":"approved","requester":"developer@example.com","requesterId":"01a2ad24-f233-7003-bef8-1b95671b51eb","decidedBy":"admin@example.org","decidedAt":"2026-12-25T12:20:10.641986Z","decisionReason":null,"exceptionId":"01a2ad24-f712-7065-83bf-bcb0b744b325","exceptionIds":["01a2ad24-f712-7065-83bf-bcb0b744b325"],"createdAt":"2026-12-25T12:20:10.526971Z","updatedAt":"2026-12-25T12:20:10.685815Z"}
41	2026-12-25 12:20:12.000365+00	pipeline	serviceAccount	ci-tokens	ci_token.minted	pipeline	01a2ad24-fc4a-7277-854d-082790b9c061	\N	{"id":"01a2ad24-fc4a-7277-854d-082790b9c061","name":"pipeline","serviceAccountId":"01a2ad24-fbd7-7503-917e-4a3fe9c8dec2","serviceAccount":"pipeline","metadata":{"repository":"acme/shop"},"createdAt":"2026-12-25T12:20:11Z","expiresAt":"2026-12-25T13:20:11Z"}
29	2026-12-25 12:20:10.454361+00	developer@example.com	user	waivers	waiver.requested	wanted@6.6.6	01a2ad24-f625-70dc-a136-0cc3d413982e	\N	{"id":"01a2ad24-f625-70dc-a136-0cc3d413982e","ecosystem":"npm","packageName":"wanted","version":"6.6.6","alsoCovers":[],"reason":"no fix yet","expiresAt":"9000-01-01T00:00:00Z","policyIds":[],"status":"pending","requester":"developer@example.com","requesterId":"01a2ad24-f233-7003-bef8-1b95671b51eb","decidedBy":null,"decidedAt":null,"decisionReason":null,"exceptionId":null,"exceptionIds":[],"createdAt":"2026-12-25T12:20:10.369826Z","updatedAt":"2026-12-25T12:20:10.369826Z"}
38	2026-12-25 12:20:11.502073+00	admin@example.org	user	artifact-cache	artifact_cache.settings_changed	artifact cache	\N	{"enabled":null,"maxSizeGb":null,"maxFiles":null,"maxAgeDays":null,"maxIdleDays":null,"maxFileMb":null}	{"enabled":null,"maxSizeGb":null,"maxFiles":1000,"maxAgeDays":null,"maxIdleDays":null,"maxFileMb":null}
44	2026-12-25 12:20:14.511762+00	admin@example.org	user	service-accounts	service_account.created	releases	01a2ad25-0625-7084-ba77-5dbcb45b07da	\N	{"id":"01a2ad25-0625-7084-ba77-5dbcb45b07da","name":"releases","createdBy":"admin@example.org","createdAt":"2026-12-25T12:20:14.489702Z","keyRotatedAt":null,"previousKeyExpiresAt":null}
30	2026-12-25 12:20:10.554919+00	developer@example.com	user	waivers	waiver.requested	waived@6.6.6	01a2ad24-f6a0-767e-a4b8-e01f2c04f4bb	\N	{"id":"01a2ad24-f6a0-767e-a4b8-e01f2c04f4bb","ecosystem":"npm","packageName":"waived","version":"6.6.6","alsoCovers":[],"reason":"no fix yet","expiresAt":"9000-01-01T00:00:00Z","policyIds":[],"status":"pending","requester":"developer@example.com","requesterId":"01a2ad24-f233-7003-bef8-1b95671b51eb","decidedBy":null,"decidedAt":null,"decisionReason":null,"exceptionId":null,"exceptionIds":[],"createdAt":"2026-12-25T12:20:10.526971Z","updatedAt":"2026-12-25T12:20:10.526971Z"}
35	2026-12-25 12:20:11.150543+00	admin@example.org	user	trust-rules	trust_rule.created	shop	01a2ad24-f8ee-75cf-88ab-b6604d8851df	\N	{"id":"01a2ad24-f8ee-75cf-88ab-b6604d8851df","name":"shop","serviceAccountId":"01a2ad24-f89a-7263-8701-b73a90bfc3e6","issuer":"https://registry.example/issuer","audience":"https://gateway.example","claims":{"repository":"acme/shop"},"jwks":null,"enabled":true,"serviceAccount":"keyless","createdBy":"admin@example.org","createdAt":"2026-12-25T12:20:11.112029Z","updatedAt":"2026-12-25T12:20:11.112029Z"}
\.
COPY public.block_counts (hour, ecosystem, package_key, policy_name, package_name, blocks) FROM stdin;
2026-12-25 12:00:00+00	npm	@ours/ui	Namespace protection	@ours/ui	1
2026-12-25 12:00:00+00	npm	any	known-bad	any	1
2026-12-25 12:00:00+00	npm	listed	Malware list	listed	1
2026-12-25 12:00:00+00	npm	reported	Malware list	reported	1
2026-12-25 12:00:00+00	npm	vulnerable	exploited	vulnerable	1
\.
COPY public.cache_purges (number, request) FROM stdin;
1	{"all": true}
\.
COPY public.cache_settings (settings, managed_by, only_row) FROM stdin;
{"enabled": null, "maxFiles": 1000, "maxFileMb": null, "maxSizeGb": null, "maxAgeDays": null, "maxIdleDays": null}	\N	t
\.
COPY public.ci_tokens (id, service_account_id, name, metadata, created_at, expires_at) FROM stdin;
01a2ad24-fc4a-7277-854d-082790b9c061	01a2ad24-fbd7-7503-917e-4a3fe9c8dec2	pipeline	{"repository": "acme/shop"}	2026-12-25 12:20:11+00	2026-12-25 13:20:11+00
\.
COPY public.displaced_defaults (repository_id, id, spec) FROM stdin;
\.
COPY public.download_counts (hour, ecosystem, allowed, warned, blocked, undecided, would_block) FROM stdin;
2026-12-25 12:00:00+00	pypi	1	0	0	0	1
2026-12-25 12:00:00+00	go	1	0	0	0	1
2026-12-25 12:00:00+00	maven	1	0	0	0	1
2026-12-25 12:00:00+00	cargo	1	0	0	0	1
2026-12-25 12:00:00+00	nuget	1	0	0	0	1
2026-12-25 12:00:00+00	composer	1	0	0	0	1
2026-12-25 12:00:00+00	rubygems	1	0	0	0	1
2026-12-25 12:00:00+00	npm	4	0	5	0	2
\.
COPY public.exceptions (id, identity, label, spec, managed_by, created_at, updated_at) FROM stdin;
01a2ad24-ec57-74f1-9a00-925ca54feff4	\N	excepted@6.6.6	{"reason": "needed by a test", "version": "6.6.6", "ecosystem": "npm", "expiresAt": "9000-01-01T00:00:00Z", "policyIds": [], "packageName": "excepted", "repositoryIds": []}	\N	2026-12-25 12:20:07.889569+00	2026-12-25 12:20:07.889569+00
01a2ad24-f712-7065-83bf-bcb0b744b325	\N	waived@6.6.6	{"reason": "no fix yet", "version": "6.6.6", "ecosystem": "npm", "expiresAt": "9000-01-01T00:00:00Z", "policyIds": [], "packageName": "waived", "repositoryIds": []}	\N	2026-12-25 12:20:10.621242+00	2026-12-25 12:20:10.621242+00
\.
COPY public.exploitation (feed, cves, probabilities) FROM stdin;
epss	{CVE-2020-0001}	{0.9}
kev	{CVE-2020-0001}	{}
\.
COPY public.exposure_alerts (id, detected_at, finding, acknowledged_at, acknowledged_by, note) FROM stdin;
01a2ad25-0559-72fc-8267-225999c1c83a	2026-12-25 12:20:14.310483+00	{"cause": "malware", "actors": ["admin@example.org"], "summary": "a worm", "advisory": "01a2ad25-03d3-7273-b562-1567c354785c", "versions": ["1.0.0"], "consumers": [{"actor": "admin@example.org", "count": 1, "lastAt": "2026-12-25T12:20:13.677164Z", "firstAt": "2026-12-25T12:20:13.677164Z", "version": "1.0.0", "metadata": null, "ecosystem": "npm", "tokenName": null, "packageName": "turned"}], "ecosystem": "npm", "packageName": "turned", "consumersTotal": 1}	\N	\N	\N
\.
COPY public.exposure_watches (release_id, threat, served_until, reported) FROM stdin;
-8274007320839587380	malware	\N	{}
-8274020396626779353	malware	\N	{7787845453009313042}
-8274040527036358896	malware	\N	{}
-8274117862907485573	CVE-2020-0001	2026-12-25 12:20:14.084058+00	{}
\.
COPY public.feeds (feed, generation, source, validator, synced_at, read_whole_at, published_at, records, skipped, error, failed_at) FROM stdin;
kev	1	http://registry.example/kev.json	\N	2026-12-25 12:20:02.05238+00	2026-12-25 12:20:01.934217+00	\N	1	0	\N	\N
epss	1	http://registry.example/epss.csv	\N	2026-12-25 12:20:02.065821+00	2026-12-25 12:20:01.897908+00	\N	1	0	\N	\N
osv-npm	1	http://registry.example/osv	\N	2026-12-25 12:20:02.17356+00	2026-12-25 12:20:02.003925+00	2024-01-01 00:00:00+00	2	0	\N	\N
\.
COPY public.generations (topic, generation) FROM stdin;
feeds	3
configuration	16
artifact-cache	2
sightings	1
malware	2
revocations	7
\.
COPY public.installation (id, only_row) FROM stdin;
43f4c9fe-4279-43e2-b02b-fd816cc87ae3	t
\.
COPY public.job_runs (id, job_id, kind, attempt, replica, state, started_at, finished_at, result, error) FROM stdin;
4	b742d07a-118a-4319-a144-696e1365ab3b	retention	1	gateway	succeeded	2026-12-25 12:20:01.762487+00	2026-12-25 12:20:02.064183+00	{"jobsKeptFrom": null, "auditKeptFrom": null, "ledgerKeptFrom": null, "deliveriesKeptFrom": null}	\N
2	30e82ba3-4c60-45ad-8afb-5adfc91d015c	kev-sync	1	gateway	succeeded	2026-12-25 12:20:01.59898+00	2026-12-25 12:20:02.195562+00	{"kev": {"method": "whole", "records": 1, "skipped": 0}}	\N
1	3c2443fb-1ecc-4a51-850d-a018c2b33e76	epss-sync	1	gateway	succeeded	2026-12-25 12:20:01.53061+00	2026-12-25 12:20:02.305642+00	{"epss": {"method": "whole", "records": 1, "skipped": 0}}	\N
3	9b89c32e-7394-47b3-a28e-997189065f9d	osv-sync	1	gateway	succeeded	2026-12-25 12:20:01.684369+00	2026-12-25 12:20:02.446177+00	{"osv-npm": {"method": "whole", "records": 2, "skipped": 0}}	\N
\.
COPY public.job_schedules (kind, queue, every_seconds, paused, next_run_at) FROM stdin;
retention	maintenance	21600	f	2026-12-25 18:20:01.454883+00
epss-sync	feeds	21600	f	2026-12-25 18:20:01.454883+00
kev-sync	feeds	3600	f	2026-12-25 13:20:01.454883+00
osv-sync	feeds	1800	f	2026-12-25 12:50:01.454883+00
\.
COPY public.jobs (id, kind, queue, arguments, state, requested_by, created_at, run_at, finished_at, attempts, run_id, lease_until, progress, result, error) FROM stdin;
b742d07a-118a-4319-a144-696e1365ab3b	retention	maintenance	{}	succeeded	schedule	2026-12-25 12:20:01.454883+00	2026-12-25 12:20:01.454883+00	2026-12-25 12:20:02.064183+00	1	\N	\N	\N	{"jobsKeptFrom": null, "auditKeptFrom": null, "ledgerKeptFrom": null, "deliveriesKeptFrom": null}	\N
30e82ba3-4c60-45ad-8afb-5adfc91d015c	kev-sync	feeds	{}	succeeded	schedule	2026-12-25 12:20:01.454883+00	2026-12-25 12:20:01.454883+00	2026-12-25 12:20:02.195562+00	1	\N	\N	\N	{"kev": {"method": "whole", "records": 1, "skipped": 0}}	\N
3c2443fb-1ecc-4a51-850d-a018c2b33e76	epss-sync	feeds	{}	succeeded	schedule	2026-12-25 12:20:01.454883+00	2026-12-25 12:20:01.454883+00	2026-12-25 12:20:02.305642+00	1	\N	\N	\N	{"epss": {"method": "whole", "records": 1, "skipped": 0}}	\N
9b89c32e-7394-47b3-a28e-997189065f9d	osv-sync	feeds	{}	succeeded	schedule	2026-12-25 12:20:01.454883+00	2026-12-25 12:20:01.454883+00	2026-12-25 12:20:02.446177+00	1	\N	\N	\N	{"osv-npm": {"method": "whole", "records": 2, "skipped": 0}}	\N
\.
COPY public.ledger_20261221 (at, id, status, ecosystem, repository, remote, package_name, package_key, version, version_key, file, decision, feature, policy_id, policy_name, reasons, exception_id, monitored, actor, token_name, metadata, release_id, facet_id, consumer_id) FROM stdin;
2026-12-25 12:20:12.107307+00	01a2ad24-fcbe-707f-bb59-0eaf3c81eb41	403	npm	default	default	@ours/ui	@ours/ui	1.0.0	1.0.0	ui-1.0.0.tgz	BLOCK	namespace	\N	Namespace protection	["@ours/ui is in the reserved namespace @ours/*, so it may come only from an internal repository"]	\N	\N	pipeline	pipeline	{"repository":"acme/shop"}	-8274001325550869248	8292748442351150548	8985273026006477400
2026-12-25 12:20:12.127831+00	01a2ad24-fcdf-702e-a71c-c705d2a39b40	403	npm	default	default	any	any	6.6.6	6.6.6	any-6.6.6.tgz	BLOCK	policy	01a2ad24-e5ab-7402-944a-fabe545f8f59	known-bad	["the policy lists * >=6.6.6"]	\N	\N	pipeline	pipeline	{"repository":"acme/shop"}	6959266022990938905	-5216860572550512756	8985273026006477400
2026-12-25 12:20:12.155273+00	01a2ad24-fcfa-778c-bc78-df8ac008ce90	403	npm	default	default	listed	listed	1.0.0	1.0.0	listed-1.0.0.tgz	BLOCK	malware	\N	Malware list	["known malware (01a2ad24-ed33-75a1-b5ca-a47330e19df9): steals keys"]	\N	\N	pipeline	pipeline	{"repository":"acme/shop"}	-8274007320839587380	2496197726380571072	8985273026006477400
2026-12-25 12:20:12.195598+00	01a2ad24-fd22-7318-82b3-a1a43e7c964d	403	npm	default	default	reported	reported	1.0.0	1.0.0	reported-1.0.0.tgz	BLOCK	malware	\N	Malware list	["known malware (MAL-2024-1): it contains malicious code"]	\N	\N	pipeline	pipeline	{"repository":"acme/shop"}	-8274040527036358896	2496197726380571072	8985273026006477400
2026-12-25 12:20:12.218655+00	01a2ad24-fd3a-7078-990d-a0b93f691e32	403	npm	default	default	vulnerable	vulnerable	1.0.0	1.0.0	vulnerable-1.0.0.tgz	BLOCK	policy	01a2ad24-e49d-7592-a976-045a9fb2b604	exploited	["GHSA-0000-0000-0001 (CVE-2020-0001) has CVSS 9.0 and has EPSS 0.9 and is known to be exploited"]	\N	\N	pipeline	pipeline	{"repository":"acme/shop"}	-8274117862907485573	-5216860572550512756	8985273026006477400
2026-12-25 12:20:12.316603+00	01a2ad24-fd5a-7203-886f-f1517dd80344	200	npm	default	default	@acme/widget	@acme/widget	1.0.0	1.0.0	widget-1.0.0.tgz	ALLOW	policy	\N	\N	\N	\N	[{"policyId":"01a2ad24-e680-7537-80f7-7877812d1021","policyName":"watch","decision":"BLOCK","reasons":["1.0.0 is a stable release"]}]	pipeline	pipeline	{"repository":"acme/shop"}	-8274004614681617862	8582928240629970566	8985273026006477400
2026-12-25 12:20:12.41585+00	01a2ad24-fdb3-767b-9a69-5cf06fe356e2	200	pypi	default	default	acme-widget	acme-widget	1.0.0	1	acme_widget-1.0.0-py3-none-any.whl	ALLOW	policy	\N	\N	\N	\N	[{"policyId":"01a2ad24-e680-7537-80f7-7877812d1021","policyName":"watch","decision":"BLOCK","reasons":["1.0.0 is a stable release"]}]	pipeline	pipeline	{"repository":"acme/shop"}	3138241269078924145	-6099650827262205302	8985273026006477400
2026-12-25 12:20:12.523633+00	01a2ad24-fe1f-72a1-8f8c-b9d6c540c51e	200	go	default	default	example.com/Acme/widget	example.com/Acme/widget	v1.0.0	v1.0.0	v1.0.0.zip	ALLOW	policy	\N	\N	\N	\N	[{"policyId":"01a2ad24-e680-7537-80f7-7877812d1021","policyName":"watch","decision":"BLOCK","reasons":["v1.0.0 is a stable release"]}]	pipeline	pipeline	{"repository":"acme/shop"}	-8446148310866108025	-7693907432207576218	8985273026006477400
2026-12-25 12:20:12.567204+00	01a2ad24-fe84-742e-81b1-27e3518a5297	200	maven	default	default	com.acme:widget	com.acme:widget	1.0.0	1	widget-1.0.0.jar	ALLOW	policy	\N	\N	\N	\N	[{"policyId":"01a2ad24-e680-7537-80f7-7877812d1021","policyName":"watch","decision":"BLOCK","reasons":["1.0.0 is a stable release"]}]	pipeline	pipeline	{"repository":"acme/shop"}	3138185303437526344	-4407463661201047398	8985273026006477400
2026-12-25 12:20:12.654642+00	01a2ad24-fea3-77ca-bdd6-29d650293da5	200	cargo	default	default	acme-widget	acme-widget	1.0.0	1.0.0	acme-widget-1.0.0.crate	ALLOW	policy	\N	\N	\N	\N	[{"policyId":"01a2ad24-e680-7537-80f7-7877812d1021","policyName":"watch","decision":"BLOCK","reasons":["1.0.0 is a stable release"]}]	pipeline	pipeline	{"repository":"acme/shop"}	-8274022250266236707	3599231680698965842	8985273026006477400
2026-12-25 12:20:12.783558+00	01a2ad24-ff0c-7472-85ef-45f893b3bf1e	200	nuget	default	default	acme.widget	acme.widget	1.0.0	1.0.0	acme.widget.1.0.0.nupkg	ALLOW	policy	\N	\N	\N	\N	[{"policyId":"01a2ad24-e680-7537-80f7-7877812d1021","policyName":"watch","decision":"BLOCK","reasons":["1.0.0 is a stable release"]}]	pipeline	pipeline	{"repository":"acme/shop"}	-8273987126616396387	-1328726807311056762	8985273026006477400
2026-12-25 12:20:13.017714+00	01a2ad24-ff98-71ad-8350-95d5b4a7fa09	200	composer	default	default	acme/widget	acme/widget	1.0.0	1	b7bb8725638af78e5ca7885fe72d05a1a3a5eb58.zip	ALLOW	policy	\N	\N	\N	\N	[{"policyId":"01a2ad24-e680-7537-80f7-7877812d1021","policyName":"watch","decision":"BLOCK","reasons":["1.0.0 is a stable release"]}]	pipeline	pipeline	{"repository":"acme/shop"}	3138337869210859534	4153588070375859806	8985273026006477400
2026-12-25 12:20:13.209899+00	01a2ad25-0093-7437-9800-9542edc5c43a	200	rubygems	default	default	acme-widget	acme-widget	1.0.0	1	acme-widget-1.0.0.gem	ALLOW	policy	\N	\N	\N	\N	[{"policyId":"01a2ad24-e680-7537-80f7-7877812d1021","policyName":"watch","decision":"BLOCK","reasons":["1.0.0 is a stable release"]}]	pipeline	pipeline	{"repository":"acme/shop"}	3138414944496582651	-2239939198369718506	8985273026006477400
2026-12-25 12:20:13.361081+00	01a2ad25-0164-74ca-a5a3-196ec01f2c07	200	npm	default	default	excepted	excepted	6.6.6	6.6.6	excepted-6.6.6.tgz	ALLOW	policy	\N	\N	["allowed by exception 01a2ad24-ec57-74f1-9a00-925ca54feff4"]	01a2ad24-ec57-74f1-9a00-925ca54feff4	\N	pipeline	pipeline	{"repository":"acme/shop"}	6959259983286603110	8582928240629970566	8985273026006477400
2026-12-25 12:20:13.473859+00	01a2ad25-01f0-7368-9c89-39b7d11d9917	200	npm	default	default	waived	waived	6.6.6	6.6.6	waived-6.6.6.tgz	ALLOW	policy	\N	\N	["allowed by exception 01a2ad24-f712-7065-83bf-bcb0b744b325"]	01a2ad24-f712-7065-83bf-bcb0b744b325	\N	pipeline	pipeline	{"repository":"acme/shop"}	6959419516421951377	8582928240629970566	8985273026006477400
2026-12-25 12:20:13.677164+00	01a2ad25-027f-73df-bf7d-70c8569331d3	200	npm	default	default	turned	turned	1.0.0	1.0.0	turned-1.0.0.tgz	ALLOW	policy	\N	\N	\N	\N	[{"policyId":"01a2ad24-e680-7537-80f7-7877812d1021","policyName":"watch","decision":"BLOCK","reasons":["1.0.0 is a stable release"]}]	admin@example.org	\N	\N	-8274020396626779353	7902206403499846602	7787845453009313042
\.
COPY public.ledger_facets (id, ecosystem, repository, remote, decision, feature, actor, project, served, descriptor) FROM stdin;
-5216860572550512756	npm	default	default	BLOCK	policy	pipeline	acme/shop	f	f
2496197726380571072	npm	default	default	BLOCK	malware	pipeline	acme/shop	f	f
8292748442351150548	npm	default	default	BLOCK	namespace	pipeline	acme/shop	f	f
-7693907432207576218	go	default	default	ALLOW	policy	pipeline	acme/shop	t	f
-6099650827262205302	pypi	default	default	ALLOW	policy	pipeline	acme/shop	t	f
-4407463661201047398	maven	default	default	ALLOW	policy	pipeline	acme/shop	t	f
3599231680698965842	cargo	default	default	ALLOW	policy	pipeline	acme/shop	t	f
8582928240629970566	npm	default	default	ALLOW	policy	pipeline	acme/shop	t	f
-1328726807311056762	nuget	default	default	ALLOW	policy	pipeline	acme/shop	t	f
4153588070375859806	composer	default	default	ALLOW	policy	pipeline	acme/shop	t	f
-2239939198369718506	rubygems	default	default	ALLOW	policy	pipeline	acme/shop	t	f
7902206403499846602	npm	default	default	ALLOW	policy	admin@example.org	\N	t	f
\.
COPY public.ledger_releases (package_key, ecosystem, version_key, id, package_name, version) FROM stdin;
@ours/ui	npm	1.0.0	-8274001325550869248	@ours/ui	1.0.0
any	npm	6.6.6	6959266022990938905	any	6.6.6
listed	npm	1.0.0	-8274007320839587380	listed	1.0.0
reported	npm	1.0.0	-8274040527036358896	reported	1.0.0
vulnerable	npm	1.0.0	-8274117862907485573	vulnerable	1.0.0
@acme/widget	npm	1.0.0	-8274004614681617862	@acme/widget	1.0.0
acme-widget	cargo	1.0.0	-8274022250266236707	acme-widget	1.0.0
acme-widget	pypi	1	3138241269078924145	acme-widget	1.0.0
com.acme:widget	maven	1	3138185303437526344	com.acme:widget	1.0.0
example.com/Acme/widget	go	v1.0.0	-8446148310866108025	example.com/Acme/widget	v1.0.0
acme.widget	nuget	1.0.0	-8273987126616396387	acme.widget	1.0.0
acme/widget	composer	1	3138337869210859534	acme/widget	1.0.0
acme-widget	rubygems	1	3138414944496582651	acme-widget	1.0.0
excepted	npm	6.6.6	6959259983286603110	excepted	6.6.6
waived	npm	6.6.6	6959419516421951377	waived	6.6.6
turned	npm	1.0.0	-8274020396626779353	turned	1.0.0
\.
COPY public.malware_entries (id, ecosystem, package, package_key, version, version_key, affected, reason, created_by, created_at) FROM stdin;
01a2ad24-ed33-75a1-b5ca-a47330e19df9	npm	listed	listed	\N	*	{"ranges":[{}],"versions":[]}	steals keys	admin@example.org	2026-12-25 12:20:08.112118+00
01a2ad25-03d3-7273-b562-1567c354785c	npm	turned	turned	\N	*	{"ranges":[{}],"versions":[]}	a worm	admin@example.org	2026-12-25 12:20:13.90111+00
\.
COPY public.malware_overrides (entry_id, record, ecosystem, package, affected, reason, created_by, created_at) FROM stdin;
\.
COPY public.manifest_source (only_row, gateway) FROM stdin;
\.
COPY public.monitor_matches (policy_id, key, day, ecosystem, package_key, version_key, repository, actor, project, package_name, version, reasons, downloads, first_seen_at, last_seen_at) FROM stdin;
01a2ad24-e680-7537-80f7-7877812d1021	3xZ0Fm/9Cv1vdPOpPMdzcg	2026-12-25	maven	com.acme:widget	1	default	pipeline	acme/shop	com.acme:widget	1.0.0	["1.0.0 is a stable release"]	1	2026-12-25 12:20:12.567204+00	2026-12-25 12:20:12.567204+00
01a2ad24-e680-7537-80f7-7877812d1021	ej90v8Hq4p0DrvCqQw+TOg	2026-12-25	cargo	acme-widget	1.0.0	default	pipeline	acme/shop	acme-widget	1.0.0	["1.0.0 is a stable release"]	1	2026-12-25 12:20:12.654642+00	2026-12-25 12:20:12.654642+00
01a2ad24-e680-7537-80f7-7877812d1021	m28PZct1Gvs4Y2A1BYaI5A	2026-12-25	npm	@acme/widget	1.0.0	default	pipeline	acme/shop	@acme/widget	1.0.0	["1.0.0 is a stable release"]	1	2026-12-25 12:20:12.316603+00	2026-12-25 12:20:12.316603+00
01a2ad24-e680-7537-80f7-7877812d1021	p8CNOvYkdKEVnpZw4y3Gkw	2026-12-25	pypi	acme-widget	1	default	pipeline	acme/shop	acme-widget	1.0.0	["1.0.0 is a stable release"]	1	2026-12-25 12:20:12.41585+00	2026-12-25 12:20:12.41585+00
01a2ad24-e680-7537-80f7-7877812d1021	yCHtneIXA1IUHbNw02jtLA	2026-12-25	go	example.com/Acme/widget	v1.0.0	default	pipeline	acme/shop	example.com/Acme/widget	v1.0.0	["v1.0.0 is a stable release"]	1	2026-12-25 12:20:12.523634+00	2026-12-25 12:20:12.523634+00
01a2ad24-e680-7537-80f7-7877812d1021	oYhx5QZsf3jSVc4kwsctbA	2026-12-25	composer	acme/widget	1	default	pipeline	acme/shop	acme/widget	1.0.0	["1.0.0 is a stable release"]	1	2026-12-25 12:20:13.017715+00	2026-12-25 12:20:13.017715+00
01a2ad24-e680-7537-80f7-7877812d1021	pRgWNz8VPkj+0XyfCCbZ8w	2026-12-25	nuget	acme.widget	1.0.0	default	pipeline	acme/shop	acme.widget	1.0.0	["1.0.0 is a stable release"]	1	2026-12-25 12:20:12.783558+00	2026-12-25 12:20:12.783558+00
01a2ad24-e680-7537-80f7-7877812d1021	WsdNbuItJCwcQuPvnSW+jA	2026-12-25	rubygems	acme-widget	1	default	pipeline	acme/shop	acme-widget	1.0.0	["1.0.0 is a stable release"]	1	2026-12-25 12:20:13.209899+00	2026-12-25 12:20:13.209899+00
01a2ad24-e680-7537-80f7-7877812d1021	+9y+Up2isU+3NElyZkLRjQ	2026-12-25	npm	turned	1.0.0	default	admin@example.org	\N	turned	1.0.0	["1.0.0 is a stable release"]	1	2026-12-25 12:20:13.677164+00	2026-12-25 12:20:13.677164+00
\.
COPY public.namespaces (id, identity, label, spec, managed_by, created_at, updated_at) FROM stdin;
01a2ad24-e3ae-7223-9280-b7a74afadc2b	npm/@ours/*	@ours/*	{"pattern": "@ours/*", "ecosystem": "npm"}	\N	2026-12-25 12:20:05.631461+00	2026-12-25 12:20:05.631461+00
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
01a2ad24-e49d-7592-a976-045a9fb2b604	exploited	exploited	{"mode": "enforce", "name": "exploited", "enabled": true, "decision": "BLOCK", "priority": 10, "onUnknown": "block", "conditions": {"allOf": [{"cvssMin": 9.0}, {"epssMin": 0.5}, {"knownExploited": true}]}, "ecosystems": ["npm"], "description": "", "repositoryIds": []}	\N	2026-12-25 12:20:05.873638+00	2026-12-25 12:20:05.873638+00
01a2ad24-e5ab-7402-944a-fabe545f8f59	known-bad	known-bad	{"mode": "enforce", "name": "known-bad", "enabled": true, "decision": "BLOCK", "priority": 10, "onUnknown": "block", "conditions": {"packages": [{"name": "*", "versions": ">=6.6.6"}]}, "ecosystems": [], "description": "", "repositoryIds": []}	\N	2026-12-25 12:20:06.165969+00	2026-12-25 12:20:06.165969+00
01a2ad24-e680-7537-80f7-7877812d1021	watch	watch	{"mode": "monitor", "name": "watch", "enabled": true, "decision": "BLOCK", "priority": 10, "onUnknown": "block", "conditions": {"releaseTypes": ["stable"]}, "ecosystems": [], "description": "", "repositoryIds": []}	\N	2026-12-25 12:20:06.386522+00	2026-12-25 12:20:06.386522+00
01a2ad24-e750-7111-8a14-439921db97ec	advisories	advisories	{"mode": "enforce", "name": "advisories", "enabled": false, "decision": "WARN", "priority": 10, "onUnknown": "block", "conditions": {"advisories": ["CVE-2020-0001"]}, "ecosystems": [], "description": "", "repositoryIds": []}	\N	2026-12-25 12:20:06.58525+00	2026-12-25 12:20:06.58525+00
01a2ad24-e802-7712-99dc-c3750f4eb11c	cooldown	cooldown	{"mode": "enforce", "name": "cooldown", "enabled": false, "decision": "WARN", "priority": 10, "onUnknown": "block", "conditions": {"youngerThan": "3d"}, "ecosystems": [], "description": "", "repositoryIds": []}	\N	2026-12-25 12:20:06.77942+00	2026-12-25 12:20:06.77942+00
01a2ad24-e8c5-746d-88ab-31ca46c8eb6c	unmaintained	unmaintained	{"mode": "enforce", "name": "unmaintained", "enabled": false, "decision": "WARN", "priority": 10, "onUnknown": "block", "conditions": {"unmaintainedFor": "730d"}, "ecosystems": [], "description": "", "repositoryIds": []}	\N	2026-12-25 12:20:06.954927+00	2026-12-25 12:20:06.954927+00
01a2ad24-e96d-76c3-876b-a80cf7d495fe	deprecated	deprecated	{"mode": "enforce", "name": "deprecated", "enabled": false, "decision": "WARN", "priority": 10, "onUnknown": "block", "conditions": {"deprecated": true}, "ecosystems": [], "description": "", "repositoryIds": []}	\N	2026-12-25 12:20:07.140835+00	2026-12-25 12:20:07.140835+00
01a2ad24-ea28-7601-8f94-52302bc85ac5	licences	licences	{"mode": "enforce", "name": "licences", "enabled": false, "decision": "WARN", "priority": 10, "onUnknown": "block", "conditions": {"licenses": {"allow": ["MIT"], "allowUndeclared": true}}, "ecosystems": [], "description": "", "repositoryIds": []}	\N	2026-12-25 12:20:07.321521+00	2026-12-25 12:20:07.321521+00
01a2ad24-eae0-731f-84a8-bb4aa19db449	scripts	scripts	{"mode": "enforce", "name": "scripts", "enabled": false, "decision": "WARN", "priority": 10, "onUnknown": "block", "conditions": {"installScripts": "added"}, "ecosystems": [], "description": "", "repositoryIds": []}	\N	2026-12-25 12:20:07.499414+00	2026-12-25 12:20:07.499414+00
01a2ad24-ebbf-70fe-89f5-2aa89f5ee084	provenance	provenance	{"mode": "enforce", "name": "provenance", "enabled": false, "decision": "WARN", "priority": 10, "onUnknown": "block", "conditions": {"provenanceLost": true}, "ecosystems": [], "description": "", "repositoryIds": []}	\N	2026-12-25 12:20:07.726756+00	2026-12-25 12:20:07.726756+00
\.
COPY public.receivers (id, kind, label, spec, has_auth, created_at, updated_at, lease, leased_until, retry_at, failures, last_error, last_success_at, delivered, dropped, overflowed) FROM stdin;
01a2ad24-f967-73fd-81d6-2a00cf979bcd	webhook	http://registry.example/…	{"url": "http://registry.example/…", "name": null, "events": ["download.blocked"], "format": "standard", "enabled": true, "queueLimit": 1000000}	f	2026-12-25 12:20:11.223626+00	2026-12-25 12:20:11.223626+00	fde99791-57b2-4551-9850-429e0b3e83ba	2026-12-25 12:20:13.390546+00	\N	0	\N	2026-12-25 12:20:13.175385+00	5	0	0
01a2ad24-f9dd-708c-b325-7423d7c53386	stream	logs	{"url": "http://registry.example/…", "name": "logs", "type": "splunk", "index": null, "events": ["download.blocked"], "enabled": true, "queueLimit": 1000000}	t	2026-12-25 12:20:11.340542+00	2026-12-25 12:20:11.340542+00	267ecbb9-b62b-482d-9db0-fc626538d85e	2026-12-25 12:20:15.269281+00	2026-12-25 12:20:17.25975+00	2	answered 404 Not Found	\N	0	0	0
\.
COPY public.registry_tokens (id, user_id, token_epoch, name, automatic, created_at, expires_at) FROM stdin;
01a2ad24-dffa-7425-97d6-7907d1dc7c7e	01a2ad24-dc3e-76d0-88cf-c3c974c7255a	0	Sign-in	t	2026-12-25 12:20:04+00	2027-01-24 12:20:04+00
01a2ad24-f0db-7507-b69b-c87d68071035	01a2ad24-eebd-77b0-b432-87da8d526ca8	0	Sign-in	t	2026-12-25 12:20:09+00	2027-01-24 12:20:09+00
01a2ad24-f45c-736d-bce8-8c469f05914d	01a2ad24-f233-7003-bef8-1b95671b51eb	0	Sign-in	t	2026-12-25 12:20:09+00	2027-01-24 12:20:09+00
\.
COPY public.repositories (id, identity, label, spec, managed_by, created_at, updated_at) FROM stdin;
01a2ad24-dc75-7362-83d7-aa9918ae71a4	npm/default	npm/default	{"key": "default", "url": "http://registry.example/npm/", "type": "remote", "enabled": true, "members": [], "ecosystem": "npm", "visibility": "public", "directAccess": true, "blockedVersions": "steer", "trustAuthorDates": true}	\N	2026-12-25 12:20:03.762149+00	2026-12-25 12:20:03.762149+00
01a2ad24-dca5-7339-a217-4cc67ce82af6	pypi/default	pypi/default	{"key": "default", "url": "http://registry.example/pypi/simple/", "type": "remote", "enabled": true, "members": [], "ecosystem": "pypi", "visibility": "public", "directAccess": true, "blockedVersions": "steer", "trustAuthorDates": true}	\N	2026-12-25 12:20:03.762149+00	2026-12-25 12:20:03.762149+00
01a2ad24-dcd2-7071-b712-534adb2988a6	go/default	go/default	{"key": "default", "url": "http://registry.example/go/", "type": "remote", "enabled": true, "members": [], "ecosystem": "go", "visibility": "public", "directAccess": true, "blockedVersions": "steer", "trustAuthorDates": true}	\N	2026-12-25 12:20:03.762149+00	2026-12-25 12:20:03.762149+00
01a2ad24-dcf5-71a8-b573-12510f834fcf	maven/default	maven/default	{"key": "default", "url": "http://registry.example/maven/", "type": "remote", "enabled": true, "members": [], "ecosystem": "maven", "visibility": "public", "directAccess": true, "blockedVersions": "steer", "trustAuthorDates": true}	\N	2026-12-25 12:20:03.762149+00	2026-12-25 12:20:03.762149+00
01a2ad24-dd2d-71ae-b022-5f2ac0d6c3b4	nuget/default	nuget/default	{"key": "default", "url": "http://registry.example/nuget/v3/index.json", "type": "remote", "enabled": true, "members": [], "ecosystem": "nuget", "visibility": "public", "directAccess": true, "blockedVersions": "steer", "trustAuthorDates": true}	\N	2026-12-25 12:20:03.762149+00	2026-12-25 12:20:03.762149+00
01a2ad24-dd56-768a-94a0-dd009b9a743f	cargo/default	cargo/default	{"key": "default", "url": "http://registry.example/cargo/", "type": "remote", "enabled": true, "members": [], "ecosystem": "cargo", "visibility": "public", "directAccess": true, "blockedVersions": "steer", "trustAuthorDates": true}	\N	2026-12-25 12:20:03.762149+00	2026-12-25 12:20:03.762149+00
01a2ad24-dd81-70e9-9bcc-bad7c9d79bff	composer/default	composer/default	{"key": "default", "url": "http://registry.example/composer/", "type": "remote", "enabled": true, "members": [], "ecosystem": "composer", "visibility": "public", "directAccess": true, "blockedVersions": "steer", "trustAuthorDates": true}	\N	2026-12-25 12:20:03.762149+00	2026-12-25 12:20:03.762149+00
01a2ad24-dda5-7176-a2a9-2960f8be688a	rubygems/default	rubygems/default	{"key": "default", "url": "http://registry.example/rubygems/", "type": "remote", "enabled": true, "members": [], "ecosystem": "rubygems", "visibility": "public", "directAccess": true, "blockedVersions": "steer", "trustAuthorDates": true}	\N	2026-12-25 12:20:03.762149+00	2026-12-25 12:20:03.762149+00
01a2ad24-e081-71d7-b3e2-7cc920d1f703	npm/ours	npm/ours	{"key": "ours", "url": "http://registry.example/internal/", "type": "remote", "enabled": true, "members": [], "ecosystem": "npm", "visibility": "internal", "directAccess": true, "blockedVersions": "steer", "trustAuthorDates": true}	\N	2026-12-25 12:20:04.797521+00	2026-12-25 12:20:04.797521+00
01a2ad24-e2d2-7219-887d-b2aaeb10b7a0	npm/all	npm/all	{"key": "all", "url": null, "type": "virtual", "enabled": true, "members": ["ours", "default"], "ecosystem": "npm", "visibility": "public", "directAccess": true, "blockedVersions": "steer", "trustAuthorDates": true}	\N	2026-12-25 12:20:05.418798+00	2026-12-25 12:20:05.418798+00
\.
COPY public.revocations (id, until) FROM stdin;
01a2ad24-f4cd-746c-b482-b402880cb737	2027-01-24 12:20:10+00
\.
COPY public.saml_assertions (id_sha256, ticket_sha256, vouched, received_at) FROM stdin;
\.
COPY public.secrets (owner, sealed) FROM stdin;
01a2ad24-e081-71d7-b3e2-7cc920d1f703	\\x01af23519a3a70aeb7cb3c0ee798fd9956f58a07d90150c700065a8200fb358f271fe6b1896abc8e00f991c5e9244fbceed6a7414ba90fb5d4f688f676b2bd
01a2ad24-f808-716a-8749-41b6daf13980	\\x01913da73abdffd710e34b7a74e787be0be8a22e42f19a05e649d8091576a01b7a7e1ddf57
01a2ad24-f967-73fd-81d6-2a00cf979bcd	\\x01279e3099a3b56e4fb3891384a44674dfbbc3e38db86aff710d2dc6f6d41765198b41e133a6e845fee6216c95b1f7140ffac8c2e0156500e521d01754c24ba2824bbd5a0debf6ede5c1a1e5bbfb6e5e6e5996137930f271bcd00f890688b1734b905c263c894c1a764c742e2d40ca4c7eee57592f0989b789a33d6ba00e5df5b47aa62d916ff3a6a6dcf2a551cd7c35a6a408b3cfcfcde0380e249b216eb468b82f3d3cc1916ad2
01a2ad24-f9dd-708c-b325-7423d7c53386	\\x018fb999f0ea430ed979d17a378050997cf2c94244c2f71a31c27ca8b49ebf1d4d08fd69eee58ed3633ba0774bc993eb097f9f51545d0d4071c9cb22d228e657f1eab56467c344b28690afdb88d52e309fd79c7d44c70350e6780c1d2ca2e160320cb98c82fb6a26a70578ab596d3bd18ba336f29292d819a342040645f4
\.
COPY public.service_account_keys (sha256, service_account_id, expires_at) FROM stdin;
\\xfb27052fb92cf2efa0396acaca5de9c15fd39f4a00b683c6557b3ddb96f66a7a	01a2ad24-f89a-7263-8701-b73a90bfc3e6	\N
\\x4add7a5b49a563e52b4e83d537d4fdbb3c9a735ec4f90d9f77dbadb2fa8f3a09	01a2ad24-fbd7-7503-917e-4a3fe9c8dec2	\N
\\x7d6ed43a263c4280655e8a6ef441e26bffe0f11ccd826f7889c0e0ea9fa2be25	01a2ad25-0625-7084-ba77-5dbcb45b07da	\N
\.
COPY public.service_accounts (id, name, created_by, created_at, key_rotated_at, previous_key_expires_at) FROM stdin;
01a2ad24-f89a-7263-8701-b73a90bfc3e6	keyless	admin@example.org	2026-12-25 12:20:11.02717+00	\N	\N
01a2ad24-fbd7-7503-917e-4a3fe9c8dec2	pipeline	admin@example.org	2026-12-25 12:20:11.844106+00	\N	\N
01a2ad25-0625-7084-ba77-5dbcb45b07da	releases	admin@example.org	2026-12-25 12:20:14.489702+00	\N	\N
\.
COPY public.sightings (generation, registry, package_key, seen_at, versions) FROM stdin;
1	http://registry.example/composer/	acme/widget	2026-12-25 12:20:13.513366+00	{1.0.0}
\.
COPY public.signin_settings (only_row, allowed_domains, password_sign_in, break_glass_user_id) FROM stdin;
t	{}	t	\N
\.
COPY public.sso_identities (provider_id, subject, user_id, email, linked_at, last_sign_in_at) FROM stdin;
\.
COPY public.sso_providers (id, spec, created_at, updated_at) FROM stdin;
01a2ad24-f808-716a-8749-41b6daf13980	{"key": "staff", "name": "Staff", "oidc": {"issuer": "https://registry.example/issuer", "scopes": ["email"], "clientId": "gateway", "emailVerifiedClaim": "email_verified"}, "saml": null, "type": "oidc", "enabled": true, "groupRoles": [], "createUsers": true, "defaultRole": "developer", "groupsClaim": "groups", "allowedDomains": ["example.com"], "linkExistingUsers": false}	2026-12-25 12:20:10.875257+00	2026-12-25 12:20:10.875257+00
\.
COPY public.stream_backlog (receiver_id, id, events, lines, queued_at) FROM stdin;
01a2ad24-f9dd-708c-b325-7423d7c53386	1	5	{"id":"01a2ad24-fcbe-707f-bb59-0eaf3c81eb41","type":"download.blocked","timestamp":"2026-12-25T12:20:12.107307989Z","data":{"id":"01a2ad24-fcbe-707f-bb59-0eaf3c81eb41","at":"2026-12-25T12:20:12.107307989Z","ecosystem":"npm","repository":"default","remote":"default","packageName":"@ours/ui","version":"1.0.0","file":"ui-1.0.0.tgz","decision":"BLOCK","feature":"namespace","policyId":null,"policyName":"Namespace protection","reasons":["@ours/ui is in the reserved namespace @ours/*, so it may come only from an internal repository"],"exceptionId":null,"monitored":[],"status":403,"actor":"pipeline","tokenName":"pipeline","metadata":{"repository":"acme/shop"}}}\n{"id":"01a2ad24-fcdf-702e-a71c-c705d2a39b40","type":"download.blocked","timestamp":"2026-12-25T12:20:12.127831859Z","data":{"id":"01a2ad24-fcdf-702e-a71c-c705d2a39b40","at":"2026-12-25T12:20:12.127831859Z","ecosystem":"npm","repository":"default","remote":"default","packageName":"any","version":"6.6.6","file":"any-6.6.6.tgz","decision":"BLOCK","feature":"policy","policyId":"01a2ad24-e5ab-7402-944a-fabe545f8f59","policyName":"known-bad","reasons":["the policy lists * >=6.6.6"],"exceptionId":null,"monitored":[],"status":403,"actor":"pipeline","tokenName":"pipeline","metadata":{"repository":"acme/shop"}}}\n{"id":"01a2ad24-fcfa-778c-bc78-df8ac008ce90","type":"download.blocked","timestamp":"2026-12-25T12:20:12.155273910Z","data":{"id":"01a2ad24-fcfa-778c-bc78-df8ac008ce90","at":"2026-12-25T12:20:12.155273910Z","ecosystem":"npm","repository":"default","remote":"default","packageName":"listed","version":"1.0.0","file":"listed-1.0.0.tgz","decision":"BLOCK","feature":"malware","policyId":null,"policyName":"Malware list","reasons":["known malware (01a2ad24-ed33-75a1-b5ca-a47330e19df9): steals keys"],"exceptionId":null,"monitored":[],"status":403,"actor":"pipeline","tokenName":"pipeline","metadata":{"repository":"acme/shop"}}}\n{"id":"01a2ad24-fd22-7318-82b3-a1a43e7c964d","type":"download.blocked","timestamp":"2026-12-25T12:20:12.195598706Z","data":{"id":"01a2ad24-fd22-7318-82b3-a1a43e7c964d","at":"2026-12-25T12:20:12.195598706Z","ecosystem":"npm","repository":"default","remote":"default","packageName":"reported","version":"1.0.0","file":"reported-1.0.0.tgz","decision":"BLOCK","feature":"malware","policyId":null,"policyName":"Malware list","reasons":["known malware (MAL-2024-1): it contains malicious code"],"exceptionId":null,"monitored":[],"status":403,"actor":"pipeline","tokenName":"pipeline","metadata":{"repository":"acme/shop"}}}\n{"id":"01a2ad24-fd3a-7078-990d-a0b93f691e32","type":"download.blocked","timestamp":"2026-12-25T12:20:12.218655523Z","data":{"id":"01a2ad24-fd3a-7078-990d-a0b93f691e32","at":"2026-12-25T12:20:12.218655523Z","ecosystem":"npm","repository":"default","remote":"default","packageName":"vulnerable","version":"1.0.0","file":"vulnerable-1.0.0.tgz","decision":"BLOCK","feature":"policy","policyId":"01a2ad24-e49d-7592-a976-045a9fb2b604","policyName":"exploited","reasons":["GHSA-0000-0000-0001 (CVE-2020-0001) has CVSS 9.0 and has EPSS 0.9 and is known to be exploited"],"exceptionId":null,"monitored":[],"status":403,"actor":"pipeline","tokenName":"pipeline","metadata":{"repository":"acme/shop"}}}	2026-12-25 12:20:12.364919+00
\.
COPY public.trust_rules (id, service_account_id, name, issuer, audience, claims, jwks, enabled, created_by, created_at, updated_at) FROM stdin;
01a2ad24-f8ee-75cf-88ab-b6604d8851df	01a2ad24-f89a-7263-8701-b73a90bfc3e6	shop	https://registry.example/issuer	https://gateway.example	{"repository": "acme/shop"}	\N	t	admin@example.org	2026-12-25 12:20:11.112029+00	2026-12-25 12:20:11.112029+00
\.
COPY public.users (id, email, password_hash, role, disabled, token_epoch, created_at, updated_at, invited) FROM stdin;
01a2ad24-dc3e-76d0-88cf-c3c974c7255a	admin@example.org	$argon2id$v=19$m=19456,t=2,p=1$qNLVUyufFvdnkoj7OhlY6Q$ZX6GFhH+1xVympC7H17ilfAywPBJGXn+U5ruZZsohVA	security	f	0	2026-12-25 12:20:03.762149+00	2026-12-25 12:20:03.762149+00	f
01a2ad24-eebd-77b0-b432-87da8d526ca8	auditor@example.com	$argon2id$v=19$m=19456,t=2,p=1$1RnjN6htOoolkTl71fcxew$gfPJNx361y2E/xcEwXZO9np9cbrkyk1oStU+cLZeNiw	auditor	f	0	2026-12-25 12:20:08.498089+00	2026-12-25 12:20:08.498089+00	f
01a2ad24-f233-7003-bef8-1b95671b51eb	developer@example.com	$argon2id$v=19$m=19456,t=2,p=1$DwFXEEA2uWTpavKwwPNBOg$vR8u4WDRltNTsoS6X3zt8L1n/Bv5Rf30b9PkAhwzbyw	developer	f	0	2026-12-25 12:20:09.377248+00	2026-12-25 12:20:09.377248+00	f
\.
COPY public.waiver_requests (id, requester_id, requester, spec, status, decided_by, decided_at, decision_reason, exception_id, created_at, updated_at, exception_ids) FROM stdin;
01a2ad24-f625-70dc-a136-0cc3d413982e	01a2ad24-f233-7003-bef8-1b95671b51eb	developer@example.com	{"reason": "no fix yet", "version": "6.6.6", "ecosystem": "npm", "expiresAt": "9000-01-01T00:00:00Z", "policyIds": [], "alsoCovers": [], "packageName": "wanted"}	pending	\N	\N	\N	\N	2026-12-25 12:20:10.369826+00	2026-12-25 12:20:10.369826+00	{}
01a2ad24-f6a0-767e-a4b8-e01f2c04f4bb	01a2ad24-f233-7003-bef8-1b95671b51eb	developer@example.com	{"reason": "no fix yet", "version": "6.6.6", "ecosystem": "npm", "expiresAt": "9000-01-01T00:00:00Z", "policyIds": [], "alsoCovers": [], "packageName": "waived"}	approved	admin@example.org	2026-12-25 12:20:10.641986+00	\N	01a2ad24-f712-7065-83bf-bcb0b744b325	2026-12-25 12:20:10.526971+00	2026-12-25 12:20:10.685815+00	{01a2ad24-f712-7065-83bf-bcb0b744b325}
\.
COPY public.webhook_deliveries (id, receiver_id, type, event, state, failures, attempts, queued_at, next_attempt_at) FROM stdin;
01a2ad24-fe8a-739e-a50d-2cf9a5eb88a7	01a2ad24-f967-73fd-81d6-2a00cf979bcd	download.blocked	{"id":"01a2ad24-fcbe-707f-bb59-0eaf3c81eb41","type":"download.blocked","timestamp":"2026-12-25T12:20:12.107307989Z","data":{"id":"01a2ad24-fcbe-707f-bb59-0eaf3c81eb41","at":"2026-12-25T12:20:12.107307989Z","ecosystem":"npm","repository":"default","remote":"default","packageName":"@ours/ui","version":"1.0.0","file":"ui-1.0.0.tgz","decision":"BLOCK","feature":"namespace","policyId":null,"policyName":"Namespace protection","reasons":["@ours/ui is in the reserved namespace @ours/*, so it may come only from an internal repository"],"exceptionId":null,"monitored":[],"status":403,"actor":"pipeline","tokenName":"pipeline","metadata":{"repository":"acme/shop"}}}	delivered	0	[{"at": "2026-12-25T12:20:13.055106066Z", "error": null, "status": 200, "delivered": true, "durationMs": 112}]	2026-12-25 12:20:12.364919+00	\N
01a2ad24-fe8a-739e-a50d-2cfadff76084	01a2ad24-f967-73fd-81d6-2a00cf979bcd	download.blocked	{"id":"01a2ad24-fcdf-702e-a71c-c705d2a39b40","type":"download.blocked","timestamp":"2026-12-25T12:20:12.127831859Z","data":{"id":"01a2ad24-fcdf-702e-a71c-c705d2a39b40","at":"2026-12-25T12:20:12.127831859Z","ecosystem":"npm","repository":"default","remote":"default","packageName":"any","version":"6.6.6","file":"any-6.6.6.tgz","decision":"BLOCK","feature":"policy","policyId":"01a2ad24-e5ab-7402-944a-fabe545f8f59","policyName":"known-bad","reasons":["the policy lists * >=6.6.6"],"exceptionId":null,"monitored":[],"status":403,"actor":"pipeline","tokenName":"pipeline","metadata":{"repository":"acme/shop"}}}	delivered	0	[{"at": "2026-12-25T12:20:13.089852759Z", "error": null, "status": 200, "delivered": true, "durationMs": 78}]	2026-12-25 12:20:12.364919+00	\N
01a2ad24-fe8a-739e-a50d-2cfbc4293d24	01a2ad24-f967-73fd-81d6-2a00cf979bcd	download.blocked	{"id":"01a2ad24-fcfa-778c-bc78-df8ac008ce90","type":"download.blocked","timestamp":"2026-12-25T12:20:12.155273910Z","data":{"id":"01a2ad24-fcfa-778c-bc78-df8ac008ce90","at":"2026-12-25T12:20:12.155273910Z","ecosystem":"npm","repository":"default","remote":"default","packageName":"listed","version":"1.0.0","file":"listed-1.0.0.tgz","decision":"BLOCK","feature":"malware","policyId":null,"policyName":"Malware list","reasons":["known malware (01a2ad24-ed33-75a1-b5ca-a47330e19df9): steals keys"],"exceptionId":null,"monitored":[],"status":403,"actor":"pipeline","tokenName":"pipeline","metadata":{"repository":"acme/shop"}}}	delivered	0	[{"at": "2026-12-25T12:20:13.090829944Z", "error": null, "status": 200, "delivered": true, "durationMs": 76}]	2026-12-25 12:20:12.364919+00	\N
01a2ad24-fe8a-739e-a50d-2cfc6a352c02	01a2ad24-f967-73fd-81d6-2a00cf979bcd	download.blocked	{"id":"01a2ad24-fd22-7318-82b3-a1a43e7c964d","type":"download.blocked","timestamp":"2026-12-25T12:20:12.195598706Z","data":{"id":"01a2ad24-fd22-7318-82b3-a1a43e7c964d","at":"2026-12-25T12:20:12.195598706Z","ecosystem":"npm","repository":"default","remote":"default","packageName":"reported","version":"1.0.0","file":"reported-1.0.0.tgz","decision":"BLOCK","feature":"malware","policyId":null,"policyName":"Malware list","reasons":["known malware (MAL-2024-1): it contains malicious code"],"exceptionId":null,"monitored":[],"status":403,"actor":"pipeline","tokenName":"pipeline","metadata":{"repository":"acme/shop"}}}	delivered	0	[{"at": "2026-12-25T12:20:13.110877229Z", "error": null, "status": 200, "delivered": true, "durationMs": 57}]	2026-12-25 12:20:12.364919+00	\N
01a2ad24-fe8a-739e-a50d-2cfd562066bd	01a2ad24-f967-73fd-81d6-2a00cf979bcd	download.blocked	{"id":"01a2ad24-fd3a-7078-990d-a0b93f691e32","type":"download.blocked","timestamp":"2026-12-25T12:20:12.218655523Z","data":{"id":"01a2ad24-fd3a-7078-990d-a0b93f691e32","at":"2026-12-25T12:20:12.218655523Z","ecosystem":"npm","repository":"default","remote":"default","packageName":"vulnerable","version":"1.0.0","file":"vulnerable-1.0.0.tgz","decision":"BLOCK","feature":"policy","policyId":"01a2ad24-e49d-7592-a976-045a9fb2b604","policyName":"exploited","reasons":["GHSA-0000-0000-0001 (CVE-2020-0001) has CVSS 9.0 and has EPSS 0.9 and is known to be exploited"],"exceptionId":null,"monitored":[],"status":403,"actor":"pipeline","tokenName":"pipeline","metadata":{"repository":"acme/shop"}}}	delivered	0	[{"at": "2026-12-25T12:20:13.127828352Z", "error": null, "status": 200, "delivered": true, "durationMs": 40}]	2026-12-25 12:20:12.364919+00	\N
\.
SELECT pg_catalog.setval('public.audit_events_id_seq', 44, true);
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
ALTER TABLE ONLY public.exposure_alerts
    ADD CONSTRAINT exposure_alerts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.exposure_watches
    ADD CONSTRAINT exposure_watches_pkey PRIMARY KEY (release_id, threat);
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
ALTER TABLE ONLY public.ledger_facets
    ADD CONSTRAINT ledger_facets_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.ledger_releases
    ADD CONSTRAINT ledger_releases_pkey PRIMARY KEY (package_key, ecosystem, version_key);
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
ALTER TABLE ONLY public.saml_assertions
    ADD CONSTRAINT saml_assertions_pkey PRIMARY KEY (id_sha256);
ALTER TABLE ONLY public.saml_assertions
    ADD CONSTRAINT saml_assertions_ticket_sha256_key UNIQUE (ticket_sha256);
ALTER TABLE ONLY public.secrets
    ADD CONSTRAINT secrets_pkey PRIMARY KEY (owner);
ALTER TABLE ONLY public.service_account_keys
    ADD CONSTRAINT service_account_keys_pkey PRIMARY KEY (sha256);
ALTER TABLE ONLY public.service_accounts
    ADD CONSTRAINT service_accounts_name_key UNIQUE (name);
ALTER TABLE ONLY public.service_accounts
    ADD CONSTRAINT service_accounts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.signin_settings
    ADD CONSTRAINT signin_settings_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.sso_identities
    ADD CONSTRAINT sso_identities_pkey PRIMARY KEY (provider_id, subject);
ALTER TABLE ONLY public.sso_identities
    ADD CONSTRAINT sso_identities_user_id_provider_id_key UNIQUE (user_id, provider_id);
ALTER TABLE ONLY public.sso_providers
    ADD CONSTRAINT sso_providers_key_key UNIQUE (key);
ALTER TABLE ONLY public.sso_providers
    ADD CONSTRAINT sso_providers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.stream_backlog
    ADD CONSTRAINT stream_backlog_pkey PRIMARY KEY (receiver_id, id);
ALTER TABLE ONLY public.trust_rules
    ADD CONSTRAINT trust_rules_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.trust_rules
    ADD CONSTRAINT trust_rules_service_account_id_name_key UNIQUE (service_account_id, name);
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
CREATE INDEX exposure_alerts_id_idx ON public.exposure_alerts USING btree (id) WHERE (acknowledged_at IS NULL);
CREATE INDEX job_runs_job_id_idx ON public.job_runs USING btree (job_id);
CREATE INDEX jobs_created_at_idx ON public.jobs USING btree (created_at);
CREATE UNIQUE INDEX jobs_live ON public.jobs USING btree (kind) WHERE (state = ANY (ARRAY['queued'::text, 'running'::text]));
CREATE INDEX ledger_facet_id_at_idx ON ONLY public.ledger USING btree (facet_id, at);
CREATE INDEX ledger_20261221_facet_id_at_idx ON public.ledger_20261221 USING btree (facet_id, at);
CREATE INDEX ledger_release_id_at_facet_id_consumer_id_idx ON ONLY public.ledger USING btree (release_id, at) INCLUDE (facet_id, consumer_id);
CREATE INDEX ledger_20261221_release_id_at_facet_id_consumer_id_idx ON public.ledger_20261221 USING btree (release_id, at) INCLUDE (facet_id, consumer_id);
CREATE INDEX ledger_releases_version_key_idx ON public.ledger_releases USING btree (version_key);
CREATE INDEX monitor_matches_day_idx ON public.monitor_matches USING btree (day);
CREATE INDEX osv_entries_entry_id_idx ON public.osv_entries USING btree (entry_id) WHERE malware;
CREATE INDEX osv_entries_id_idx ON public.osv_entries USING btree (id);
CREATE INDEX password_links_user_id_idx ON public.password_links USING btree (user_id);
CREATE INDEX registry_tokens_user_id_expires_at_idx ON public.registry_tokens USING btree (user_id, expires_at);
CREATE INDEX saml_assertions_received_at_idx ON public.saml_assertions USING btree (received_at);
CREATE INDEX service_account_keys_service_account_id_idx ON public.service_account_keys USING btree (service_account_id);
CREATE INDEX sightings_generation_idx ON public.sightings USING btree (generation);
CREATE INDEX trust_rules_issuer_idx ON public.trust_rules USING btree (issuer);
CREATE INDEX waiver_requests_requester_id_status_idx ON public.waiver_requests USING btree (requester_id, status);
CREATE INDEX waiver_requests_status_id_idx ON public.waiver_requests USING btree (status, id);
CREATE INDEX webhook_deliveries_receiver_id_id_idx ON public.webhook_deliveries USING btree (receiver_id, id);
CREATE INDEX webhook_deliveries_receiver_id_next_attempt_at_id_idx ON public.webhook_deliveries USING btree (receiver_id, next_attempt_at, id) WHERE (state = 'pending'::text);
ALTER INDEX public.ledger_facet_id_at_idx ATTACH PARTITION public.ledger_20261221_facet_id_at_idx;
ALTER INDEX public.ledger_pkey ATTACH PARTITION public.ledger_20261221_pkey;
ALTER INDEX public.ledger_release_id_at_facet_id_consumer_id_idx ATTACH PARTITION public.ledger_20261221_release_id_at_facet_id_consumer_id_idx;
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
ALTER TABLE ONLY public.signin_settings
    ADD CONSTRAINT signin_settings_break_glass_user_id_fkey FOREIGN KEY (break_glass_user_id) REFERENCES public.users(id) ON DELETE SET NULL;
ALTER TABLE ONLY public.sso_identities
    ADD CONSTRAINT sso_identities_provider_id_fkey FOREIGN KEY (provider_id) REFERENCES public.sso_providers(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.sso_identities
    ADD CONSTRAINT sso_identities_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.trust_rules
    ADD CONSTRAINT trust_rules_service_account_id_fkey FOREIGN KEY (service_account_id) REFERENCES public.service_accounts(id) ON DELETE CASCADE;
