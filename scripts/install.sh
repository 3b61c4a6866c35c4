# Sourced by the other scripts. Each function installs what is missing, and does nothing otherwise.
# shellcheck shell=bash

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
export AWS_EC2_METADATA_DISABLED=true DO_NOT_TRACK=1
export PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
cache=${XDG_CACHE_HOME:-$HOME/.cache}/tutti
programs=${CARGO_TARGET_DIR:-$PWD/target}

say() { printf '\n== %s\n' "$*" >&2; }
die() { printf '%s\n' "$*" >&2; exit 1; }
has() { command -v "$1" >/dev/null; }

# Debian's and Ubuntu's packages. Elsewhere it can only name them.
packages() {
  if ! has apt-get; then
    say "This is not Debian or Ubuntu. If a step fails, install your system's equivalents of: $*"
    return
  fi
  local missing=() name root=env
  for name in "$@"; do
    dpkg-query -W -f '${Status}' "$name" 2>/dev/null | grep -q 'ok installed' || missing+=("$name")
  done
  ((${#missing[@]})) || return 0
  if [ "$(id -u)" != 0 ]; then
    has sudo || die "Ask an administrator to run: apt-get install ${missing[*]}"
    root=sudo
  fi
  say "Installing ${missing[*]}"
  $root apt-get update -qq
  $root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Programs from conda-forge, in the cache folder, for what the system has too old or not at all.
conda_packages() {
  local folder=$cache/$1
  shift
  [ -e "$folder/complete" ] && return
  local micromamba
  if ! micromamba=$(command -v micromamba); then
    micromamba=$cache/micromamba/bin/micromamba
    if [ ! -x "$micromamba" ]; then
      [ "$(uname -s)" = Linux ] || die "Install these first: $*"
      packages curl ca-certificates bzip2
      mkdir -p "$cache/micromamba"
      curl -fsSL "https://micro.mamba.pm/api/micromamba/linux-$(uname -m | sed s/x86_64/64/)/latest" | tar -xj -C "$cache/micromamba" bin/micromamba
    fi
  fi
  say "Installing $* into $folder"
  rm -rf "$folder"
  "$micromamba" create -q -y -p "$folder" -c conda-forge --override-channels "$@"
  touch "$folder/complete"
}

# Whether version $1 is at least $2.
at_least() { [ "$(printf '%s\n' "$2" "$1" | sort -t . -k 1,1n -k 2,2n -k 3,3n | head -n 1)" = "$2" ]; }

toolchains() {
  local rust
  rust=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
  if ! at_least "$(rustc -V 2>/dev/null | cut -d' ' -f2)" "$rust"; then
    conda_packages "rust-$rust" "rust=$rust"
    PATH=$cache/rust-$rust/bin:$PATH
    # Its own linker would not find the system's WebKit.
    export "CARGO_TARGET_$(uname -m | tr '[:lower:]' '[:upper:]')_UNKNOWN_LINUX_GNU_LINKER=cc"
  fi
  if ! has npm || ! at_least "$(node -v 2>/dev/null | tr -d v)" 20.19; then
    conda_packages node nodejs=22
    PATH=$cache/node/bin:$PATH
  fi
}

build_tools() {
  packages build-essential pkg-config ca-certificates libwebkit2gtk-4.1-dev librsvg2-dev libdbus-1-dev libssl-dev zlib1g-dev default-jdk-headless
  toolchains
  if ! cmp -s package-lock.json node_modules/.installed-lock; then
    say "Installing the editor's packages"
    npm ci --no-audit --no-fund
    cp package-lock.json node_modules/.installed-lock
  fi
}

# The desktop program embeds the editor, and is rebuilt whenever that is. So this builds only after a change.
build_editor() {
  if [ ! -e ui/dist/index.html ] || [ -n "$(find ui icons package-lock.json -newer ui/dist/index.html -type f -not -path 'ui/dist/*' -print -quit)" ]; then
    say "Building the editor"
    npm run --silent build
    touch ui/dist/index.html
  fi
}

browser() {
  # Ubuntu's chromium is a snap, which cannot run everywhere, so there the browser comes from Playwright.
  if grep -qsx 'ID=debian' /etc/os-release; then
    packages chromium-headless-shell
  elif has chromium || ! grep -qs '^ID=ubuntu' /etc/os-release; then
    has chromium || packages chromium
  elif [ ! -x "$cache/browser/chromium" ]; then
    npx playwright-core install --with-deps chromium
    mkdir -p "$cache/browser"
    ln -sf "$(node -p 'require("playwright-core").chromium.executablePath()')" "$cache/browser/chromium"
  fi
  PATH=$PATH:$cache/browser
}

test_servers() {
  packages postgresql pgbouncer mariadb-server python3 openssl dbus gnome-keyring openssh-server openssh-client libnss-wrapper procps git
  # ClickHouse's makers publish the whole server as this library.
  local version=26.7.3-stable.1 processor
  processor=$(uname -m | sed 's/x86_64/x64/; s/aarch64/arm64/')
  export TUTTI_CHDB=$cache/chdb-$version/libchdb.so
  if [ ! -e "$TUTTI_CHDB" ]; then
    say "Installing ClickHouse $version into $cache"
    local download=$cache/chdb-download
    rm -rf "$download" && mkdir -p "$download"
    (cd "$download" && npm pack --silent "@chdb/lib-linux-$processor-gnu@$version" && tar xzf ./*.tgz)
    mv "$download/package" "$(dirname "$TUTTI_CHDB")"
    rm -rf "$download"
  fi
  conda_packages mysql mysql-server=8.4
  conda_packages powershell powershell
  export TUTTI_MYSQL=$cache/mysql/bin/mysqld TUTTI_POWERSHELL=$cache/powershell/bin/pwsh POWERSHELL_TELEMETRY_OPTOUT=1
  other_sources
  web_apis
  real_dbt
  file_stores
  stand_ins
  spark
}

other_sources() {
  packages libh2-java libpostgresql-jdbc-java libmariadb-java
  conda_packages mongodb mongodb
  export TUTTI_MONGOD=$cache/mongodb/bin/mongod
}

# Real web APIs to read, and an OAuth 2 provider.
web_apis() {
  packages python3-venv
  local wanted=(datasette==0.65.7 json-server@0.17.4 oauth2-mock-server@8.2.3)
  export TUTTI_WEB_APIS=$cache/web-apis
  if ! grep -qsx "${wanted[*]}" "$TUTTI_WEB_APIS/installed"; then
    say "Installing ${wanted[*]} into $cache"
    python3 -m venv --clear "$TUTTI_WEB_APIS"
    "$TUTTI_WEB_APIS/bin/python" -m pip install --quiet --disable-pip-version-check "${wanted[0]}"
    npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$TUTTI_WEB_APIS" "${wanted[@]:1}"
    echo "${wanted[*]}" >"$TUTTI_WEB_APIS/installed"
  fi
}

# It builds the project that is imported, and the one that is exported.
real_dbt() {
  packages python3-venv
  local wanted=(dbt-core==1.11.17 dbt-duckdb==1.12.0 duckdb==1.5.5)
  export TUTTI_DBT=$cache/dbt/bin/dbt
  if ! grep -qsx "${wanted[*]}" "$cache/dbt/installed"; then
    say "Installing ${wanted[*]} into $cache"
    python3 -m venv --clear "$cache/dbt"
    "$cache/dbt/bin/python" -m pip install --quiet --disable-pip-version-check "${wanted[@]}"
    echo "${wanted[*]}" >"$cache/dbt/installed"
  fi
}

# Spark's makers publish the whole of it, with its Connect server, as PySpark.
spark() {
  packages python3-venv
  local folder=$cache/spark version=4.3.0
  export TUTTI_SPARK=$folder/bin
  if ! grep -qsx "$version" "$folder/installed"; then
    say "Installing Spark $version into $cache"
    python3 -m venv --clear "$folder"
    "$TUTTI_SPARK/python" -m pip install --quiet --disable-pip-version-check "pyspark[connect]==$version"
    echo "$version" >"$folder/installed"
  fi
}

# What stands in for Redshift and Snowflake runs in Python.
stand_ins() {
  packages python3-venv
  local folder=$cache/stand-ins wanted=tests/servers/stand_ins/requirements.txt
  export TUTTI_PYTHON=$folder/bin/python
  if ! cmp -s "$wanted" "$folder/installed"; then
    say "Installing the stand-ins' packages into $cache"
    python3 -m venv --clear "$folder"
    "$TUTTI_PYTHON" -m pip install --quiet --disable-pip-version-check -r "$wanted"
    cp "$wanted" "$folder/installed"
  fi
  # Tutti's files must stay readable by this one.
  export TUTTI_OLD_DUCKDB=$cache/duckdb-1.5.5
  [ -e "$TUTTI_OLD_DUCKDB" ] || "$TUTTI_PYTHON" -m pip install --quiet --disable-pip-version-check --no-warn-conflicts --target "$TUTTI_OLD_DUCKDB" duckdb==1.5.5
}

file_stores() {
  packages curl
  conda_packages minio minio-server
  # The secret is MinIO's password and Azurite's account key, so it is base64.
  export TUTTI_MINIO=$cache/minio/bin/minio TUTTI_STORE_SECRET=b25seSBmb3IgdGhlIHRlc3Rz
  export TUTTI_AZURITE=$cache/azurite-3.37.0/node_modules/.bin/azurite-blob
  if [ ! -e "$TUTTI_AZURITE" ]; then
    say "Installing Azurite into $cache"
    npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$cache/azurite-3.37.0" azurite@3.37.0
  fi
}
