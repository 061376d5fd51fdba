# shellcheck shell=bash
# What the test suites run besides our own code. A tool that fails to install does not stop
# the run: the tests that need it report themselves as skipped.

CONSOLE=gateway/console

install_rust_linters() {
    cargo fmt --version >/dev/null 2>&1 || rustup component add rustfmt
    cargo clippy --version >/dev/null 2>&1 || rustup component add clippy
}

install_test_runner() {
    have cargo-nextest && return
    have micromamba && into_tools conda cargo-nextest cargo-nextest=bin/cargo-nextest && return
    say "Building cargo-nextest into $TOOLS. A prebuilt one saves ten minutes: https://nexte.st"
    cargo install --locked --root "$TOOLS" cargo-nextest
}

need_python() {
    python3 -c 'import ensurepip' 2>/dev/null || debian python3 python3-venv
}

install_servers() {
    from_debian redis-server redis-server
    from_debian pgbouncer pgbouncer
    debian rsyslog rsyslog-gnutls libfaketime
    (need_postgres)
    need_python
    into_tools pypi aiosmtpd==1.4.6 aiosmtpd=bin/aiosmtpd
    into_tools pypi standardwebhooks==1.1.0 python-standardwebhooks=bin/python3
    into_tools pypi 'cyclonedx-python-lib[json-validation]==11.12.0 spdx-tools==0.8.5 lib4sbom==0.10.4' \
        python-sbom=bin/python3
    from_debian xmlsec1 xmlsec1
    into_tools pypi pysaml2==7.5.5 python-pysaml2=bin/python3
    into_tools pypi 'scim2-tester[httpx2]==0.6.5 scim2-client==0.14.1 scim2-models==0.12.4' python-scim2-tester=bin/python3
    from_debian npm nodejs npm
    into_tools npm oidc-provider@8.8.1 oidc-provider.json=node_modules/oidc-provider/package.json
}

install_clients() {
    from_debian npm nodejs npm
    into_tools npm npm@10.9.4 npm-10=node_modules/.bin/npm
    into_tools npm corepack@0.34.6 corepack=node_modules/.bin/corepack
    into_tools npm pnpm@10.34.10 pnpm=node_modules/.bin/pnpm
    into_tools npm yarn@1.22.22 yarn=node_modules/.bin/yarn
    into_tools npm @yarnpkg/cli-dist@4.18.1 yarn-berry=node_modules/.bin/yarn
    into_tools npm bun@1.5.0 bun=node_modules/.bin/bun

    need_python
    into_tools pypi pip==26.3.1 pip=bin/pip python3=bin/python3
    into_tools pypi uv==0.13.15 uv=bin/uv
    into_tools pypi poetry==2.5.3 poetry=bin/poetry

    into_tools conda go-nocgo=1.26.3 go=bin/go

    # With the plugin from Debian, Maven resolves dependencies without downloading a plugin.
    debian maven default-jdk-headless libmaven-dependency-plugin-java junit4
    into_tools conda maven=3.9.16 mvn-3.9=bin/mvn
    into_tools conda gradle=9.3.1 gradle=bin/gradle

    into_tools conda dotnet-sdk=10.0.401 dotnet=lib/dotnet/dotnet

    from_debian composer composer php-curl php-zip unzip

    from_debian bundle ruby ruby-bundler
    into_tools conda ruby=4.0.6 gem-4=bin/gem bundle-4=bin/bundle

    into_tools conda traefik traefik=bin/traefik
}

install_console_tools() {
    local mark=$CONSOLE/node_modules/.complete
    cmp -s "$CONSOLE/package-lock.json" "$mark" && return
    has_recent_node || return
    say "Installing the console's packages"
    npm ci --prefix "$CONSOLE" --include=dev --ignore-scripts --loglevel=error &&
        cp "$CONSOLE/package-lock.json" "$mark"
}

install_cluster_tools() {
    local programs=(kubectl kube-{apiserver,controller-manager,scheduler,proxy} kubelet) links=() name
    for name in "${programs[@]}" etcd helm coredns; do links+=("$name=bin/$name"); done
    into_tools conda 'kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd kubernetes-helm coredns' \
        "${links[@]}"
    into_tools conda nginx nginx=sbin/nginx
    debian openssl curl
    # Only root can run a node, and a cluster of the user's own needs none.
    if [[ $EUID -eq 0 && -z ${E2E_KUBECONFIG:-} ]]; then
        from_debian containerd containerd runc
        debian containernetworking-plugins nftables catatonit iproute2 procps
    fi
}
